"""Writes the functions that the library of another ABI exports. Each translates its arguments around a wrapper."""

import re

from .abi_rules import is_amended, pairs, rule_of_handle
from .abi_table import Abi
from .c_syntax import signature
from .c_wrappers import guarded_body
from .kinds import KINDS, Family
from .model import Api, Call, Direction, Parameter
from .table import TableError

_HANDLE_TYPE = re.compile(rf"\bMPI_({'|'.join(rule_of_handle(k) for k in KINDS.values() if k.is_handle)})\b")

# The lengths of arrays that the API table leaves to the entry points, by a part of the call's name and the parameter.
_LENGTHS = {
    ("eighbor_alltoallw", "sendtypes"): "destination_count(Comm::in(comm))",
    ("eighbor_alltoallw", "recvtypes"): "source_count(Comm::in(comm))",
    ("lltoallw", "sendtypes"): "address<Address>(sendbuf) == MPI_IN_PLACE ? 0 : peer_count(Comm::in(comm))",
    ("lltoallw", "recvtypes"): "peer_count(Comm::in(comm))",
    ("spawn_multiple", "array_of_info"): "has_rank(Comm::in(comm), root) ? count : 0",
    ("T_event_get_info", "array_of_datatypes"): "num_elements != nullptr ? *num_elements : 0",
    ("all", "array_of_statuses"): "count",
    ("some", "array_of_statuses"): "incount",
}


def calls(api: Api, abi: Abi) -> str:
    return _source(api, abi, [call for call in api.calls if not _takes_requests(call)], [])


def array_calls(api: Api, abi: Abi) -> str:
    """Those that take an array of requests. They have wrappers of their own, so that nothing is copied."""
    headers = ["api/c/wrapper", "api/mpi/completion", "hook/call"]
    return _source(api, abi, list(filter(_takes_requests, api.calls)), headers)


def _takes_requests(call: Call) -> bool:
    return any(p.kind.name == "request" and p.is_array for p in call.declared)


def _source(api: Api, abi: Abi, wanted: list[Call], headers: list[str]) -> str:
    lines = [
        "// Generated from schemas/api and schemas/abi by tools/bindings.",
        *(f'#include "kernel/{header}.hpp"' for header in ("api/abi/arguments", *headers)),
        "namespace weft::abi {",
    ]
    changing = [rule for rule in abi.rules if any(one != other for one, other in pairs(api, abi, rule))]
    standard, hot = api.values, api.hot_calls
    for call in wanted:
        rules = {p: rule.name for p in call.declared for rule in changing if rule.covers(call, p)}
        # It gives a location back as a number, whatever that looks like.
        rules = {} if call.name == "Get_address" else rules
        arguments = [_text(abi, call, p, standard) or _argument(call, p, rules.get(p, "")) for p in call.declared]
        name = f"foreign_{call.symbol}"
        head, body = _head(call, name), _body(abi, call, arguments)
        if _takes_requests(call):
            lines.append(f"[[gnu::noinline]] static {_head(call, f'copying_{call.name}')} {{ {body} }}")
            body = _in_place_body(call)
        elif call.symbol in hot:
            lines.append("[[gnu::flatten]]")
        lines += [f'{head} asm("P{call.symbol}");', f"{head} {{ {body} }}"]
        aliases = [prefix + alias for alias, to in abi.aliases.items() if to == call.name for prefix in ("", "P")]
        lines += [f"WEFT_ALSO_EXPORT({name}, P{call.symbol}, {symbol});" for symbol in (call.symbol, *aliases)]
    return "\n".join([*lines, "}"]) + "\n"


def _head(call: Call, name: str) -> str:
    head = signature(call, name)
    if _takes_requests(call):
        head = head.replace("MPI_Request ", "RequestSlot ")
    return re.sub(r"\bMPI_Status\b", "Status", _HANDLE_TYPE.sub(r"\1::Foreign", head))


def _in_place_body(call: Call) -> str:
    """Hooks are shown the standard's arguments, so a call that is watched copies them."""
    names = ", ".join(p.name for p in call.declared)
    lines = [
        "using namespace c;",
        f"if (calls_watched()) [[unlikely]] return after_return(copying_{call.name}({names}));",
        *(f"if (is_ignored({p.name})) {p.name} = nullptr;" for p in call.declared if p.kind.family is Family.STATUS),
        "return code_of([&]() WEFT_INLINE {",
        *guarded_body(call),
        "}());",
    ]
    return "\n".join(lines)


def _body(abi: Abi, call: Call, arguments: list[str]) -> str:
    if call.entry_point == "to_int":
        return f"return {rule_of_handle(call.parameters[0].kind)}::number({call.parameters[0].name});"
    if call.entry_point == "from_int" and call.returns:
        return f"return {rule_of_handle(call.returns)}::numbered({call.parameters[0].name});"
    callee = f"amended::{call.name}" if is_amended(abi, call) else f"weft_{call.symbol}"
    invocation = f"{callee}({', '.join(arguments)})"
    if call.returns:
        return f"return {invocation};"
    if is_amended(abi, call) or any("Array" in argument for argument in arguments):
        return f'WEFT_ALLOCATING("{call.symbol}", {invocation});'
    return f"return code_of({invocation});"


def _text(abi: Abi, call: Call, parameter: Parameter, standard: dict[str, int]) -> str:
    """For a string that may be longer than the program's buffer."""
    limit = parameter.length or ""
    if limit not in standard or abi.constants[limit] >= standard[limit]:
        return ""
    length = next((p.name for p in call.declared if p.kind.name == "text_length"), "nullptr")
    cut = "','" if limit == "MPI_MAX_PORT_NAME" else "'\\0'"
    return f"Text<{limit}, {abi.constants[limit]}, {cut}>({parameter.name}, {length})"


def _argument(call: Call, parameter: Parameter, rule: str) -> str:
    name, kind, direction = parameter.name, parameter.kind, parameter.direction
    way = {Direction.IN: "In", Direction.OUT: "Out", Direction.RESULT: "Out"}.get(direction, "InOut")
    if kind.family is Family.STATUS:
        return f"StatusArray({name}, {_length(call, parameter)})" if parameter.is_array else f"Status{way}({name})"
    if kind.is_handle or kind.name == "hints":
        rule = rule_of_handle(kind)
    if not rule:
        return name
    if kind.family is Family.POINTER:
        return f"Out<{rule}>(static_cast<std::int64_t*>({name}))"
    if kind.family is Family.MEMORY or kind.name in ("weight", "MPI_T_pvar_handle"):
        return f"address<{rule}>({name})"
    if parameter.is_array:
        array = "RequestArray" if rule == "Request" else f"Array{way}<{rule}>"
        return f"{array}({name}, {_length(call, parameter)})"
    return f"{rule}::in({name})" if way == "In" else f"{way}<{rule}>({name})"


def _length(call: Call, parameter: Parameter) -> str:
    known = (length for (part, name), length in _LENGTHS.items() if part in call.name and name == parameter.name)
    if length := parameter.length or next(known, ""):
        return length
    raise TableError(f"the other ABIs need the length of {parameter.name} in {call.symbol}; add it in {__file__}")
