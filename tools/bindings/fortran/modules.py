"""Writes mpif.h and the source of the modules."""

from pathlib import Path
from string import Template

from ..model import Api
from . import interfaces
from .procedures import HANDLES, Procedure, predefined_callbacks

_KINDS = {"MPI_ADDRESS_KIND": 8, "MPI_OFFSET_KIND": 8, "MPI_COUNT_KIND": 8, "MPI_INTEGER_KIND": 4}
# Programs that use the removed constructors test for these. MPI_Type_get_envelope gives the modern ones.
_REMOVED_COMBINERS = {
    f"MPI_COMBINER_{name}_INTEGER": -at for at, name in enumerate(("HVECTOR", "HINDEXED", "STRUCT"), 1)
}
# The type and the shape of each, which has a common block to itself.
_SENTINELS = {
    "MPI_BOTTOM": ("integer", ""),
    "MPI_IN_PLACE": ("integer", ""),
    "MPI_BUFFER_AUTOMATIC": ("integer", ""),
    "MPI_ERRCODES_IGNORE": ("integer", "(1)"),
    "MPI_UNWEIGHTED": ("integer", "(1)"),
    "MPI_WEIGHTS_EMPTY": ("integer", "(1)"),
    "MPI_ARGV_NULL": ("character", "(1)"),
    "MPI_ARGVS_NULL": ("character", "(1, 1)"),
}
_PLAIN_STATUSES = {
    "MPI_STATUS_IGNORE": ("integer", "(MPI_STATUS_SIZE)"),
    "MPI_STATUSES_IGNORE": ("integer", "(MPI_STATUS_SIZE, 1)"),
}
_F08_STATUSES = {"MPI_STATUS_IGNORE": ("type(MPI_Status)", ""), "MPI_STATUSES_IGNORE": ("type(MPI_Status)", "(1)")}
_TYPES = sorted(set(HANDLES.values()))


def include_file(api: Api, procedures: list[Procedure]) -> str:
    """Fixed and free form at once: statements lie in columns 7 to 72, and none is continued."""
    lines = [*_parameters("integer", _integers(api)), *_plain_names(api), *_sentinels(_SENTINELS | _PLAIN_STATUSES)]
    lines += _offsets(api)
    for call in (procedure.call for procedure in procedures if procedure.call.returns):
        assert call.returns is not None
        for name in (call.symbol, f"P{call.symbol}"):
            lines += [f"{interfaces.NUMBERS[call.returns.type]} {name}", f"external {name}"]
    notice = "! MPI 5.0 for Fortran. Generated from Weft's API table.\n"
    return notice + "".join(f"      {line}\n" for line in lines)


def modules(api: Api, procedures: list[Procedure]) -> str:
    typed_handles = [
        f"type(MPI_{kind}), parameter :: {name} = MPI_{kind}({value})" for kind, name, value in handle_constants(api)
    ]
    callbacks = [
        f"procedure({type_}) :: {name}"
        for name, type_ in predefined_callbacks(api).items()
        if type_ not in ("MPI_Copy_function", "MPI_Delete_function")
    ]
    extensions = [name for name in _integers(api) if name.startswith("MPIX_")]
    extensions += sorted({procedure.generic for procedure in procedures if procedure.call.prefix == "MPIX"})
    parts = {
        "constants": [*_parameters("integer", _integers(api)), *_offsets(api), *_sentinels(_SENTINELS, target=True)],
        "types": [f"type, bind(C) :: MPI_{kind}\n  integer(c_int) :: MPI_VAL\nend type" for kind in _TYPES],
        "equal": [f"module procedure weft_equal_{kind}" for kind in _TYPES],
        "unequal": [f"module procedure weft_unequal_{kind}" for kind in _TYPES],
        "hidden": [f"private :: weft_equal_{kind}, weft_unequal_{kind}" for kind in _TYPES],
        "comparisons": [
            f"elemental logical function weft_{name}_{kind}(left, right)\n"
            f"  type(MPI_{kind}), intent(in) :: left, right\n"
            f"  weft_{name}_{kind} = left%MPI_VAL {operator} right%MPI_VAL\nend"
            for kind in _TYPES
            for name, operator in (("equal", "=="), ("unequal", "/="))
        ],
        "plain": [*_plain_names(api), *_sentinels(_PLAIN_STATUSES), *interfaces.plain_interfaces(procedures)],
        "f08": [
            *typed_handles,
            *_sentinels(_F08_STATUSES, target=True),
            *interfaces.callback_interfaces(api),
            *callbacks,
            *interfaces.f08_interfaces(procedures),
        ],
        "extensions": [", ".join(extensions)],
    }
    template = Template(Path(__file__).with_name("modules.f90.in").read_text())
    return template.substitute({name: "\n".join(lines) for name, lines in parts.items()})


def handle_constants(api: Api) -> list[tuple[str, str, int]]:
    groups = [group for group in api.constants if group.kind.name in HANDLES]
    named = [(HANDLES[group.kind.name], name, value) for group in groups for name, value in group.values.items()]
    return named + [("Datatype", name, value) for name, value in api.legacy_types.items()]


def _integers(api: Api) -> dict[str, int]:
    values = _KINDS | _REMOVED_COMBINERS
    for group in (group for group in api.constants if group.kind.name == "int"):
        for name, value in group.values.items():
            if name.startswith("MPI_F_"):
                values[name.replace("_F_", "_")] = value + (name != "MPI_F_STATUS_SIZE")
            elif not name.startswith("MPI_T_"):
                # C's lengths count a terminator.
                values[name] = value - name.startswith("MPI_MAX_")
    return values


def _offsets(api: Api) -> list[str]:
    values = {name: value for g in api.constants if g.kind.name == "offset" for name, value in g.values.items()}
    return _parameters("integer(MPI_OFFSET_KIND)", values)


def _plain_names(api: Api) -> list[str]:
    """What mpif.h and the module mpi declare alike, and mpi_f08 otherwise."""
    flags = dict.fromkeys(("MPI_SUBARRAYS_SUPPORTED", "MPI_ASYNC_PROTECTS_NONBLOCKING"), ".false.")
    handles = {name: value for _, name, value in handle_constants(api)}
    callbacks = (name for name in predefined_callbacks(api) if not name.endswith("_C"))
    return [*_parameters("logical", flags), *_parameters("integer", handles), *(f"external {n}" for n in callbacks)]


def _parameters(type_: str, values: dict[str, int] | dict[str, str]) -> list[str]:
    return [line for name, value in values.items() for line in (f"{type_} {name}", f"parameter ({name}={value})")]


def _sentinels(sentinels: dict[str, tuple[str, str]], target: bool = False) -> list[str]:
    lines = []
    for name, (type_, shape) in sentinels.items():
        lines += [f"{type_} {name}{shape}", f"common /weft_{name[4:].lower()}/ {name}", *[f"target {name}"] * target]
    return lines
