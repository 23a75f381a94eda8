"""Writes the explicit interfaces of the modules mpi and mpi_f08."""

from itertools import groupby

from ..c_syntax import type_of
from ..kinds import Family
from ..model import Api, Call, Direction, Parameter
from .procedures import HANDLES, Procedure, is_output, is_text

NUMBERS = {
    "int": "integer",
    "const int": "integer",
    "MPI_Aint": "integer(MPI_ADDRESS_KIND)",
    "MPI_Offset": "integer(MPI_OFFSET_KIND)",
    "MPI_Count": "integer(MPI_COUNT_KIND)",
    "double": "real(8)",
}
# Programs may pass arguments by keyword, and the standard names this one otherwise than in C.
_KEYWORDS = {"indx": "index"}
# These may be sentinels, which no intent suits.
_IGNORABLE = ("array_of_errcodes", "sourceweights", "destweights")


def plain_interfaces(procedures: list[Procedure]) -> list[str]:
    """Not generic where that can be helped, so that an array of any rank can be passed as in mpif.h."""
    lines = []
    for generic, group in groupby((p for p in procedures if p.plain), lambda p: p.generic):
        twins = list(group)
        if len(twins) == 1 and not twins[0].gives_base:
            lines += ["interface", *_body(twins[0], generic), "end interface", f"procedure({generic}) :: P{generic}"]
            continue
        for prefix in ("", "P"):
            lines.append(f"interface {prefix}{generic}")
            for twin in twins:
                lines += _body(twin, prefix + twin.call.symbol)
                if twin.gives_base:
                    lines += _body(twin, f"{prefix}{generic}_cptr")
            lines.append("end interface")
    return lines


def f08_interfaces(procedures: list[Procedure]) -> list[str]:
    lines = []
    for generic, group in groupby((p for p in procedures if p.distinct and not p.old), lambda p: p.generic):
        twins = list(group)
        lines += [f"interface {generic}", *(line for p in twins for line in _body(p, p.specific)), "end interface"]
        lines += [f"procedure({p.specific}) :: P{p.specific}" for p in twins]
        lines += [f"interface P{generic}", *(f"  procedure P{p.specific}" for p in twins), "end interface"]
    return lines


def callback_interfaces(api: Api) -> list[str]:
    lines = ["abstract interface"]
    for callback in api.callbacks:
        if not callback.name.startswith(("T_", "Copy_", "Delete_")):
            declarations = {p.name: f"{_callback_type(callback, p)} :: {p.name}" for p in callback.declared}
            if callback.returns is None:
                declarations["ierror"] = "integer :: ierror"
            lines += _unit("subroutine", callback.symbol, declarations)
    return [*lines, "end interface"]


def _callback_type(callback: Call, parameter: Parameter) -> str:
    return "type(c_ptr), value" if parameter.kind.family is Family.MEMORY else _type(callback, parameter, True)


def _unit(sort: str, name: str, declarations: dict[str, str]) -> list[str]:
    lines = [line for text in declarations.values() for line in text.splitlines()]
    return [f"  {sort} {name}({', '.join(declarations)})", "    import", *(f"    {line}" for line in lines), "  end"]


def _body(procedure: Procedure, name: str) -> list[str]:
    f08 = name.endswith(("_f08", "_f08ts")) and name != procedure.call.symbol
    declarations = {}
    for parameter in procedure.arguments:
        keyword = _KEYWORDS.get(parameter.name, parameter.name)
        if f08:
            declarations[keyword] = _f08_declaration(procedure, parameter, keyword)
        elif name.endswith("_cptr") and keyword == "baseptr":
            declarations[keyword] = "type(c_ptr) :: baseptr"
        else:
            declarations[keyword] = _plain_declaration(procedure, parameter, keyword)
    if procedure.reports:
        declarations["ierror"] = "integer, optional, intent(out) :: ierror" if f08 else "integer :: ierror"
    returns = procedure.call.returns
    return _unit(f"{NUMBERS[returns.type]} function" if returns else "subroutine", name, declarations)


def _plain_declaration(procedure: Procedure, parameter: Parameter, name: str) -> str:
    if parameter in procedure.buffers or name == "buffer_addr":
        return f"!GCC$ ATTRIBUTES NO_ARG_CHECK :: {name}\ntype(*) :: {name}(*)"
    if parameter.kind.family is Family.CALLBACK:
        return f"external :: {name}"
    if parameter.kind.family is Family.POINTER and procedure.old:
        return f"integer :: {name}"
    return _declaration(procedure.call, parameter, name, False, [])


def _f08_declaration(procedure: Procedure, parameter: Parameter, name: str) -> str:
    call = procedure.call
    if parameter.kind.family is Family.CALLBACK:
        return f"procedure({type_of(parameter.kind, call.large)}) :: {name}"
    is_buffer = parameter in procedure.buffers
    attributes = []
    if parameter.direction is Direction.IN or call.name == "Cancel":
        # A generalized request's procedures may change its state.
        attributes += ["intent(in)"] * (name != "location" and (call.name, name) != ("Grequest_start", "extra_state"))
    elif not is_output(parameter):
        attributes += ["intent(inout)"] * (not is_buffer)
    elif not is_buffer and not parameter.condition and parameter.kind.family is not Family.STATUS:
        attributes += ["intent(out)"] * (name not in _IGNORABLE)
    if "async" in parameter.qualifiers:
        # Without `target`, gfortran takes it that the address of an input is forgotten when the call returns.
        attributes += ["asynchronous", "target"]
    if is_buffer:
        return f"{', '.join(['type(*)', *attributes])} :: {name}(..)"
    if parameter.kind.name == "pointer" and is_output(parameter):
        return f"type(c_ptr), intent(out) :: {name}"
    return _declaration(call, parameter, name, True, attributes)


def _declaration(call: Call, parameter: Parameter, name: str, f08: bool, attributes: list[str]) -> str:
    f08 = name == "f08_status" or (f08 and name != "f_status")
    if name == "array_of_argv":
        shape = "(count, *)"
    elif parameter.kind.name == "range":
        shape = "(3, *)"
    elif parameter.is_array or parameter.kind.type == "char **" or (parameter.kind.family is Family.STATUS and not f08):
        shape = "(*)"
    else:
        shape = ""
    return f"{', '.join([_type(call, parameter, f08), *attributes])} :: {name}{shape}"


def _type(call: Call, parameter: Parameter, f08: bool) -> str:
    kind = parameter.kind
    if kind.name in HANDLES or kind.family is Family.STATUS:
        return f"type(MPI_{HANDLES.get(kind.name, 'Status')})" if f08 else "integer"
    if is_text(parameter):
        return "character(len=*)"
    if kind.name == "logical" or kind.family is Family.MEMORY:
        return "logical"
    return NUMBERS["MPI_Aint" if kind.family is Family.POINTER else type_of(kind, call.large)]
