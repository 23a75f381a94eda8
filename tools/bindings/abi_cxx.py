"""Writes the classes of the C++ bindings that MPI 3.0 removed, as the other MPIs' libraries hold them.

Programs have their own copies of most methods, from those MPIs' headers. They need only some by name, and reach the
rest through virtual tables. So a method must take its arguments as theirs does, but need not spell their types alike.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from .abi_table import Abi
from .c_syntax import declaration, type_of
from .kinds import Family, Kind
from .model import Api, Call, Direction, Parameter
from .table import TableError

_COMMUNICATORS = ("Comm", "Intracomm", "Intercomm", "Cartcomm", "Graphcomm")
# How the names of the calls begin that a class's methods stand for, besides the class's own name.
_PREFIXES = {"Datatype": ["Type"], "Cartcomm": ["Cart"], "Graphcomm": ["Graph"]}
_CALLS = {
    "Attach_buffer": "Buffer_attach",
    "Cartcomm.Get_topo": "Cart_get",
    "Compute_dims": "Dims_create",
    "Create_cart": "Cart_create",
    "Create_graph": "Graph_create",
    "Create_intercomm": "Intercomm_create",
    "Get_cart_rank": "Cart_rank",
    "Get_dim": "Cartdim_get",
    "Get_dims": "Graphdims_get",
    "Get_error_class": "Error_class",
    "Get_error_string": "Error_string",
    "Get_topology": "Topo_test",
    "Graphcomm.Get_topo": "Graph_get",
    "Intercomm.Create": "Comm_create",
    "Is_cancelled": "Test_cancelled",
    "Is_commutative": "Op_commutative",
    "Is_finalized": "Finalized",
    "Is_initialized": "Initialized",
    "Is_inter": "Comm_test_inter",
}
_WRITTEN_BY_HAND = {
    "Call_errhandler": "void Call_errhandler(int code) const",
    "Clone": "Comm& Clone() const = 0",
    "Init": "void Init(User_function* function, bool commutes)",
}
# The classes of new handles, where the kind or the method's own class does not tell.
_RESULTS = {
    "newintercomm": "Intercomm",
    "intercomm": "Intercomm",
    "parent": "Intercomm",
    "newintracomm": "Intracomm",
    "comm_cart": "Cartcomm",
    "comm_graph": "Graphcomm",
}
_LENGTHS = {
    "sendtypes": "sendbuf == MPI_IN_PLACE ? 0 : peer_count(handle)",
    "recvtypes": "peer_count(handle)",
    "remain_dims": "Get_dim()",
    "array_of_info": "Get_rank() == root ? count : 0",
}
_UNPACK = ["inbuf", "insize", "outbuf", "outcount", "position", "comm"]
_RENAMED = {
    "BOOL": "CXX_BOOL",
    "COMPLEX": "CXX_FLOAT_COMPLEX",
    "DOUBLE_COMPLEX": "CXX_DOUBLE_COMPLEX",
    "LONG_DOUBLE_COMPLEX": "CXX_LONG_DOUBLE_COMPLEX",
    "F_COMPLEX": "COMPLEX",
    "F_DOUBLE_COMPLEX": "DOUBLE_COMPLEX",
}


@dataclass
class _Method:
    declaration: str
    definition: str = ""


def bindings(api: Api, abi: Abi) -> tuple[str, str]:
    """A header with a macro of the methods of each class, and the file that defines them and the constants."""
    calls = {call.name: call for call in api.calls}
    header = ["// Generated from schemas/abi by tools/bindings.", "#pragma once"]
    source = [header[0], '#include "kernel/api/abi/cxx/arguments.hpp"', "namespace MPI {"]
    for owner in dict.fromkeys(["MPI", *abi.methods]):
        header.append(f"#define WEFT_METHODS_OF_{owner} \\")
        for keyword, word in abi.methods.get(owner, []):
            for method in _methods(calls, owner, word):
                header.append(f"  {'virtual ' * (keyword == 'virtual')}{method.declaration}; \\")
                source.append(method.definition)
        header.append("")
    return "\n".join([*header, ""]), "\n".join([*source, *_constants(api, abi), "}", ""])


def _methods(calls: dict[str, Call], owner: str, word: str) -> Iterator[_Method]:
    """A star stands for an overload without the status or the error codes, before or after the one with them."""
    name = word.strip("*")
    if name in _WRITTEN_BY_HAND:
        yield _Method(_WRITTEN_BY_HAND[name])
        return
    prefixes = [owner, *_PREFIXES.get(owner, []), *(["Comm"] if owner in _COMMUNICATORS else [])]
    guesses = [
        _CALLS.get(f"{owner}.{name}"),
        _CALLS.get(name),
        *(f"{prefix}_{name.lower()}" for prefix in prefixes),
        name,
    ]
    guesses += [f"{prefix}_{name.removeprefix('Get_').removeprefix('Create_')}" for prefix in prefixes]
    call = next((calls[guess] for guess in guesses if guess in calls), None)
    if call is None:
        raise TableError(f"no call is known for {owner}::{name}")
    for short in [True] * word.startswith("*") + [False] + [True] * word.endswith("*"):
        yield _method(call, owner, name, short)


def _class_of(kind: Kind) -> str:
    return kind.type.removeprefix("MPI_")


def _is_object(kind: Kind) -> bool:
    return kind.is_handle or kind.name in ("hints", "status")


def _method(call: Call, owner: str, name: str, short: bool) -> _Method:
    parameters = call.declared
    base = "Comm" if owner in _COMMUNICATORS else "Request" if owner.endswith("request") else owner
    inputs = (p for p in parameters if p.direction not in (Direction.OUT, Direction.RESULT) and not p.is_array)
    self = next((p for p in inputs if _is_object(p.kind) and _class_of(p.kind) == base), None)
    outputs = [p for p in parameters if p.direction is Direction.RESULT and p.kind.family is not Family.STRING]
    outputs += [p for p in parameters if p.direction is Direction.OUT and (p.name == "flag" or owner == "Status")]
    result = outputs[0] if outputs else None
    dropped = {"status": "MPI_STATUS_IGNORE", "array_of_errcodes": "MPI_ERRCODES_IGNORE"} if short else {}
    passed = {p.name: _passing(p) for p in parameters if p not in (self, result) and p.name not in dropped}
    arguments = {name: argument for name, (_, argument) in passed.items()} | dropped
    changes = self is not None and (self.direction is not Direction.IN or base == "Status")
    if self:
        arguments[self.name] = "&handle" if changes else "handle"
    returns, before, after = "void", "", ""
    if result and _is_object(result.kind):
        returns = _result_class(call, owner, result)
        before, after, arguments[result.name] = f"{returns} made; ", " return made;", "&made.handle"
    elif result:
        returns = "bool" if result.kind.name == "logical" else type_of(result.kind, large=False)
        before, after, arguments[result.name] = f"{result.kind.type} got = 0; ", " return got;", "&got"
    const = " const" if self and self.direction is Direction.IN else ""
    head = f"{name}({', '.join(passed[p][0] for p in (_UNPACK if name == 'Unpack' else passed))}){const}"
    code = f"{call.symbol}({', '.join(arguments[p.name] for p in parameters)})"
    scope = ", *this" if self and base in ("Comm", "Win", "File") else ""
    static = "static " if self is None and owner != "MPI" else ""
    qualified = head if owner == "MPI" else f"{owner}::{head}"
    return _Method(f"{static}{returns} {head}", f"{returns} {qualified} {{ {before}check({code}{scope});{after} }}")


def _result_class(call: Call, owner: str, result: Parameter) -> str:
    if result.kind.name == "comm":
        return "Intercomm" if call.name in ("Comm_accept", "Comm_connect") else _RESULTS.get(result.name, owner)
    return "Prequest" if call.name.endswith("_init") else _class_of(result.kind)


def _passing(parameter: Parameter) -> tuple[str, str]:
    """How a method declares it, and gives it to the C call."""
    name, kind = parameter.name, parameter.kind
    const = "const " if parameter.direction is Direction.IN else ""
    if parameter.is_array and (kind.is_handle or kind.name == "logical"):
        element = _class_of(kind) if kind.is_handle else "bool"
        length = parameter.length or _LENGTHS[name]
        return f"{const}{element}* {name}", f"Converted<{kind.type}, {const}{element}>({name}, {length})"
    if _is_object(kind):
        return f"{const}{_class_of(kind)}& {name}", f"{name}.handle" if const else f"&{name}.handle"
    if kind.family is Family.NUMBER and not parameter.is_array and not const:
        return f"{kind.type}& {name}", f"&{name}"
    if kind.name == "logical":
        return f"bool {name}", name
    return declaration(parameter, large=False), name


def _constants(api: Api, abi: Abi) -> Iterator[str]:
    for handles in abi.handles.values():
        if handles.kind.name in ("comm", "session", "message"):
            continue
        names = {handle.name[4:]: handle.name[4:] for handle in handles.named if handle.name.startswith("MPI_")}
        for name, value in (names | (_RENAMED if handles.kind.name == "datatype" else {})).items():
            yield f"{_class_of(handles.kind)} {name.replace('2', 'TWO', name.startswith('2'))}(MPI_{value});"
    # Open MPI's header has the numbers itself.
    for group in api.constants if "MPICH" in abi.defines else []:
        if group.kind.name in ("int", "offset"):
            plain = (name for name in group.values if name.startswith("MPI_") and not name.startswith("MPI_T_"))
            yield from (f"#undef {name[4:]}\nextern const {group.kind.type} {name[4:]} = {name};" for name in plain)
