"""How each parameter crosses from C to an entry point and back."""

from dataclasses import dataclass, field

from .c_syntax import type_of
from .kinds import Family
from .model import Call, Direction, Parameter


@dataclass
class Crossing:
    """The C++ for one parameter. A value that the wrapper derives is named after it, with an underscore."""

    argument: str
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)


def crossing(call: Call, parameter: Parameter) -> Crossing:
    if parameter.described_by:
        return _data(parameter)
    if parameter.is_array:
        return _array(call, parameter)
    if parameter.kind.family is Family.MEMORY or parameter.kind.name in ("capacity", "text_length"):
        return Crossing(parameter.name)
    if parameter.direction is Direction.IN:
        return _input(call, parameter)
    if parameter.kind.family is Family.STATUS and parameter.direction is Direction.OUT:
        return Crossing(parameter.name)
    result = _output(call, parameter)
    if parameter not in call.declared:
        result.after.clear()
    elif "optional" not in parameter.qualifiers and not _has_capacity(call, parameter):
        result.before.insert(0, _not_null(parameter.name))
    elif parameter.kind.family is not Family.STRING:
        result.after = [f"if ({parameter.name} != nullptr) {line}" for line in result.after]
    if parameter.condition:
        result.after = [f"if (*{parameter.condition}) {line}" for line in result.after]
    return result


def _not_null(name: str) -> str:
    return f'WEFT_TRY(check::pointer({name}, "{name}"));'


def _checked(name: str, function: str, *arguments: str, reference: bool = False) -> Crossing:
    value = f'WEFT_TRY(check::{function}({", ".join(arguments)}, "{name}"))'
    return Crossing(f"{name}_", [f"auto& {name}_ = *{value};" if reference else f"const auto {name}_ = {value};"])


def _data(parameter: Parameter) -> Crossing:
    names = (parameter.name, *parameter.described_by)
    quoted = ", ".join(f'"{name}"' for name in names)
    raw = f"RawBuffer{{{', '.join(names)}, {parameter.name}_names}}"
    before = [f"static constexpr BufferNames {parameter.name}_names{{{quoted}}};"]
    if "raw" in parameter.qualifiers:
        return Crossing(raw, before)
    return Crossing(f"{parameter.name}_", [*before, f"const Buffer {parameter.name}_ = WEFT_TRY({raw}.check());"])


def _array(call: Call, parameter: Parameter) -> Crossing:
    name, kind, length = parameter.name, parameter.kind, parameter.length
    view = "Integers" if kind.large_type else "std::span"
    if parameter not in call.declared:
        return Crossing("{}")
    if not length or kind.family is Family.STATUS:
        return Crossing(f"Integers({name})" if kind.large_type else name)
    before = [f'WEFT_TRY(check::array({name}, {length}, "{name}"));']
    if kind.family is Family.OBJECT and "raw" not in parameter.qualifiers:
        objects = _checked(name, "objects", kind.table, f"std::span({name}, {length})")
        return Crossing(objects.argument, before + objects.before)
    return Crossing(f"{view}({name}, {length})", before)


def _input(call: Call, parameter: Parameter) -> Crossing:
    name, kind = parameter.name, parameter.kind
    if "raw" in parameter.qualifiers or parameter not in call.declared:
        return Crossing(name)
    if "committed" in parameter.qualifiers:
        return _checked(name, "committed", name, reference=True)
    if kind.family is Family.OBJECT and "optional" in parameter.qualifiers:
        return _checked(name, "object_or_null", kind.table, name)
    if kind.family is Family.OBJECT:
        return _checked(name, "object", kind.table, name, reference=True)
    if kind.family is Family.STATUS:
        return Crossing(f"*{name}", [_not_null(name)])
    if kind.family is Family.CALLBACK:
        return Crossing(f"adapt({name})", [] if "optional" in parameter.qualifiers else [_not_null(name)])
    if kind.name == "logical":
        return Crossing(f"{name} != 0")
    if kind.needs_peers:
        assert call.scope is not None
        return _checked(name, kind.check, name, f"{call.scope.name}_")
    if kind.check:
        return _checked(name, kind.check, name, reference=kind.name == "hints")
    return Crossing(name)


def _output(call: Call, parameter: Parameter) -> Crossing:
    name, kind, direction = parameter.name, parameter.kind, parameter.direction
    if kind.family is Family.STRING:
        return _string_output(call, parameter)
    if kind.family is Family.OBJECT and "raw" not in parameter.qualifiers:
        return _object_output(parameter)
    target = f"*static_cast<void**>({name})" if kind.family is Family.POINTER else f"*{name}"
    narrows = bool(kind.large_type) and type_of(kind, call.large) == "int"
    if direction is not Direction.RESULT and not narrows and "optional" not in parameter.qualifiers:
        return Crossing(target)
    value = f"{name}_"
    if narrows and "or_undefined" in parameter.qualifiers:
        value = f"int_or_undefined({value})"
    elif narrows:
        value = f'WEFT_TRY(check::fits_int({value}, "{name}"))'
    elif kind.family is Family.TOKEN and direction is Direction.RESULT:
        value = f"from_handle<{kind.type}>({value})"
    initial = f" = {name} != nullptr ? {target} : 0" if direction is Direction.INOUT else "{}"
    local = _local(parameter, f"{'Count' if narrows else type_of(kind, call.large)} {name}_{initial};")
    return Crossing(f"{name}_", local, [f"{target} = {value};"])


def _local(parameter: Parameter, declaration: str) -> list[str]:
    """The variable of a result is declared by the call of the entry point."""
    return [] if parameter.direction is Direction.RESULT else [declaration]


def _object_output(parameter: Parameter) -> Crossing:
    name, kind = parameter.name, parameter.kind
    if parameter.direction in (Direction.OUT, Direction.RESULT):
        local = _local(parameter, f"Ref<decltype({kind.table})::Element> {name}_;")
        return Crossing(f"{name}_", local, [f"WEFT_TRY(publish({kind.table}, {name}_.get(), *{name}));"])
    result = _checked(name, "object", kind.table, f"*{name}", reference=True)
    if parameter.direction is Direction.FREED:
        result.after = [f"withdraw({kind.table}, {name}_, *{name});"]
    return result


def _has_capacity(call: Call, parameter: Parameter) -> bool:
    return any(other.name == parameter.length and other.kind.name == "capacity" for other in call.parameters)


def _string_output(call: Call, parameter: Parameter) -> Crossing:
    name, length = parameter.name, parameter.length or ""
    before = _local(parameter, f"std::string {name}_;")
    if _has_capacity(call, parameter):
        if "optional" not in parameter.qualifiers:
            before += [_not_null(length), f'WEFT_TRY(check::array({name}, *{length}, "{name}"));']
        before.append(f'if ({length} != nullptr) WEFT_TRY(check::natural(*{length}, "{length}"));')
        return Crossing(f"{name}_", before, [f"store_and_measure({name}_, {name}, {length});"])
    store = f"store({name}_, {name}, {length if length.startswith('MPI_') else f'Count{{{length}}} + 1'});"
    for other in call.parameters:
        if other.kind.name == "text_length":
            before.append(_not_null(other.name))
            store = f"*{other.name} = {store}"
    return Crossing(f"{name}_", before, [store])
