"""Writes the C functions of the standard ABI, around the kernel's entry points."""

from .c_arguments import crossing
from .c_syntax import signature
from .call_point import detour, is_watchable, watched_body
from .kinds import Family
from .model import Call, Direction, Form, Parameter

_NOTICE = "// Generated from schemas/api/{}.api by tools/bindings."


def wrappers(topic: str, calls: list[Call]) -> str:
    headers = {"kernel/api/c/wrapper.hpp", "kernel/hook/call.hpp", f"kernel/api/mpi/{topic}.hpp"}
    if any(call.shortcut for call in calls):
        headers |= {f"kernel/api/mpi/{topic}_shortcuts.hpp", "kernel/diagnosis/frame_name.hpp"}
    for parameter in (parameter for call in calls for parameter in call.parameters):
        if parameter.kind.family is Family.CALLBACK:
            headers.add("kernel/api/c/callbacks.hpp")
        elif parameter.kind.header and "raw" not in parameter.qualifiers:
            headers.add(parameter.kind.header)
    lines = [_NOTICE.format(topic), *(f'#include "{header}"' for header in sorted(headers))]
    lines += ["", "using namespace weft;", "using namespace weft::c;"]
    for call in calls:
        lines += ["", f"WEFT_WRAPPER({call.symbol});"]
        body = _plain_body(call) if call.returns else guarded_body(call)
        if is_watchable(call):
            checking = f"checked_{call.name}" if call.shortcut else f"weft_{call.symbol}"
            lines += ["", f"static {signature(call, checking)};"] * call.shortcut
            head = "[[gnu::cold, gnu::noinline]] static " + signature(call, f"watched_{call.name}")
            lines += _function(head, watched_body(call, checking))
            body = [detour(call), *body]
        if call.shortcut:
            # A function of its own, so that the shortcut keeps its values in registers.
            body = [f"WEFT_NAME_FRAME({call.symbol});", *body]
            lines += _function("[[gnu::noinline]] static " + signature(call, f"checked_{call.name}"), body)
            names = ", ".join(parameter.name for parameter in call.declared)
            body = [f"return mpi::shortcut::{call.entry_point}({names}) ? MPI_SUCCESS : checked_{call.name}({names});"]
        lines += _function(signature(call, f"weft_{call.symbol}"), body)
        lines.append(f"WEFT_WEAK_ALIAS({call.symbol});")
    return "\n".join(lines) + "\n"


def _function(head: str, body: list[str]) -> list[str]:
    return ["", head + " {", *(f"  {line}" for line in body), "}"]


def _plain_body(call: Call) -> list[str]:
    assert call.returns is not None
    value = f"mpi::{call.entry_point}({', '.join(parameter.name for parameter in call.parameters)})"
    if call.returns.family in (Family.OBJECT, Family.TOKEN):
        value = f"from_handle<{call.returns.type}>({value})"
    return [f"return {value};"]


def guarded_body(call: Call) -> list[str]:
    crossings = {parameter: crossing(call, parameter) for parameter in call.parameters}
    folded = {name for parameter in call.parameters for name in _folded_into(parameter)}
    passed = [p for p in call.parameters if p.name not in folded and p.kind.name != "text_length"]
    result = next((p for p in passed if p.direction is Direction.RESULT), None)
    arguments = [crossings[parameter].argument for parameter in passed if parameter is not result]
    if call.form is not None:
        hints = f", &{arguments.pop()}" if call.form is Form.PERSISTENT else ""
        arguments.append(f"Form{{Form::{call.form.value}{hints}}}")
    if call.tells_large:
        arguments.append(str(call.large).lower())

    # Ranks are checked against the scope, and arrays against their lengths.
    in_order = sorted(call.parameters, key=lambda p: (p is not call.scope, p.length is not None))
    lines = [
        f"[[maybe_unused]] {line}" if parameter.name in folded else line
        for parameter in in_order
        for line in crossings[parameter].before
    ]
    if result and result.kind.name == "comm":
        # Programs that ignore the code of a failed call test for the null handle.
        lines.insert(0, f"if ({result.name} != nullptr) *{result.name} = MPI_COMM_NULL;")
    invocation = f"WEFT_TRY(mpi::{call.entry_point}({', '.join(arguments)}));"
    lines.append(f"const auto {result.name}_ = {invocation}" if result else invocation)
    lines += [line for parameter in call.parameters for line in crossings[parameter].after]
    opening = f'return guarded("{call.symbol}", {_scope(call)}, [&]() WEFT_INLINE -> Result<> {{'
    return [opening, *(f"  {line}" for line in lines), "  return {};", "});"]


def _folded_into(parameter: Parameter) -> tuple[str, ...]:
    """The parameters that the entry point sees only as a part of this one."""
    if parameter.length and parameter.kind.family is not Family.STATUS:
        return (parameter.length,)
    return parameter.described_by


def _scope(call: Call) -> str:
    scope = call.scope
    if call.name.startswith("T_"):
        return "ToolScope{}"
    if call.name in ("File_open", "File_delete", "Register_datarep"):
        return "MPI_FILE_NULL"
    if scope is None:
        return "NoScope{}"
    return scope.name if scope.direction is Direction.IN else f"{scope.name} != nullptr ? *{scope.name} : nullptr"
