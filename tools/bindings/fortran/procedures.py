"""The calls as Fortran sees them."""

from dataclasses import dataclass
from pathlib import Path

from .. import table
from ..kinds import KINDS, Family
from ..model import Api, Call, Direction, Parameter

HANDLES = {kind.name: kind.type[4:] for kind in KINDS.values() if kind.is_handle}
HANDLES["hints"] = "Info"

_WITHOUT_COMMAND_LINE = ("Init", "Init_thread", "Info_create_env")
# Logicals of any kind, which C can only call memory.
_BOOLEANS = ("logical_true", "logical_false")


@dataclass(frozen=True)
class Procedure:
    call: Call
    own: bool = False  # C has no such function
    old: bool = False  # it holds addresses in default integers, and mpi_f08 does not have it

    @property
    def generic(self) -> str:
        """The name in mpi_f08. Compilers cannot tell procedures apart by the callbacks that they take."""
        takes_callback = any(p.kind.family is Family.CALLBACK for p in self.call.parameters)
        return self.call.symbol.removesuffix("_c") if self.call.large and not takes_callback else self.call.symbol

    @property
    def specific(self) -> str:
        return self.call.symbol + ("_f08ts" if self.buffers else "_f08")

    @property
    def arguments(self) -> tuple[Parameter, ...]:
        dropped = ("argc", "argv") if self.call.name in _WITHOUT_COMMAND_LINE else ()
        return tuple(p for p in self.call.declared if p.name not in dropped)

    @property
    def buffers(self) -> tuple[Parameter, ...]:
        """The choice arguments, of any type and rank."""
        return tuple(p for p in self.arguments if p.kind.family is Family.MEMORY and p.name not in _BOOLEANS)

    @property
    def reports(self) -> bool:
        """Whether it has an ierror."""
        return self.call.returns is None and not self.call.variadic

    @property
    def gives_base(self) -> bool:
        """Whether it has a twin in the module mpi that takes a C pointer."""
        return not self.call.large and any(p.name == "baseptr" for p in self.arguments)

    @property
    def plain(self) -> bool:
        """Whether mpif.h has it. A partition's count was born large."""
        return not self.call.large or any(p.name == "partitions" for p in self.arguments)

    @property
    def distinct(self) -> bool:
        """False for a large-count twin that only turns addresses into counts, which are the same kind of integer."""
        widened = {p.kind.name for p in self.arguments if p.kind.large_type}
        return not self.call.large or widened != {"extent"}


def procedures(api: Api, folder: Path) -> list[Procedure]:
    shared = [call for call in api.calls if _in_fortran(call)]
    kinds = KINDS | {p.kind.name: p.kind for call in shared for p in call.parameters}
    return [
        *(Procedure(call, old=call.name.startswith(("Attr_", "Keyval_"))) for call in shared),
        *(Procedure(call, own=True) for call in table.read_calls(folder / "fortran" / "calls.api", kinds)),
        *(Procedure(call, own=True, old=True) for call in table.read_calls(folder / "fortran" / "removed.api", kinds)),
    ]


def _in_fortran(call: Call) -> bool:
    return not call.name.startswith("T_") and not call.name.endswith(("_toint", "_fromint"))


def is_output(parameter: Parameter) -> bool:
    return parameter.direction in (Direction.OUT, Direction.RESULT)


def is_text(parameter: Parameter) -> bool:
    """Whether the compiler passes a length for it, after all other arguments."""
    return parameter.kind.family is Family.STRING or parameter.kind.type.startswith("char *")


def predefined_callbacks(api: Api) -> dict[str, str]:
    """The type of each, by its name."""
    groups = [group for group in api.constants if group.kind.family is Family.CALLBACK]
    return {name: group.kind.name for group in groups for name in group.values}
