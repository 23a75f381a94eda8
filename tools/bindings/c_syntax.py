"""Spells the model's types and functions in C."""

from .kinds import Family, Kind
from .model import Call, Direction, Parameter


def type_of(kind: Kind, large: bool) -> str:
    return kind.large_type if large and kind.large_type else kind.type


def declaration(parameter: Parameter, large: bool) -> str:
    kind, name = parameter.kind, parameter.name
    type_ = type_of(kind, large)
    is_input = parameter.direction is Direction.IN
    const = "const " if is_input else ""
    if kind.name == "range":
        return f"int {name}[][3]"
    if kind.name == "memory" or kind.family is Family.POINTER:
        return f"void *{name}"
    if kind.family is Family.CALLBACK:
        return f"{type_} *{name}"
    # Given brackets, GCC warns that MPI_UNWEIGHTED and its like point to too few elements.
    if kind.name == "weight" or kind.family in (Family.MEMORY, Family.STRING, Family.STATUS):
        return f"{const}{type_} *{name}"
    if parameter.is_array:
        return f"{const}{type_} {name}[]"
    return f"{type_} {name}".replace("* ", "*") if is_input else f"{type_} *{name}"


def signature(call: Call, declarator: str) -> str:
    parameters = [declaration(parameter, call.large) for parameter in call.declared] + ["..."] * call.variadic
    return f"{call.returns.type if call.returns else 'int'} {declarator}({', '.join(parameters) or 'void'})"
