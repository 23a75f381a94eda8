"""Writes the functions that the library of another ABI exports. Each translates its arguments around a wrapper."""

import re

from .abi_rules import is_amended, pairs, rule_of_handle
from .abi_table import Abi
from .c_syntax import signature
from .kinds import KINDS, Family
from .model import Api, Call, Direction, Parameter
from .table import TableError

_HANDLE_TYPE = re.compile(rf"\bMPI_({'|'.join(rule_of_handle(k) for k in KINDS.values() if k.is_handle)})\b")

# Their translations are inlined. Doing so for all calls would only make the library slow to compile.
_HOT_TOPICS = ("collective", "partitioned", "point_to_point", "request", "window")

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
    lines = [
        "// Generated from schemas/api and schemas/abi by tools/bindings.",
        '#include "kernel/api/abi/arguments.hpp"',
        "namespace weft::abi {",
    ]
    changing = [rule for rule in abi.rules if any(one != other for one, other in pairs(api, abi, rule))]
    standard = {name: value for group in api.constants for name, value in group.values.items()}
    hot = {call.symbol for topic in _HOT_TOPICS for call in api.topics[topic] if not call.name.endswith("_init")}
    for call in (call for call in api.calls if call.implemented):
        rules = {p: rule.name for p in call.declared for rule in changing if rule.covers(call, p)}
        # It gives a location back as a number, whatever that looks like.
        rules = {} if call.name == "Get_address" else rules
        arguments = [_text(abi, call, p, standard) or _argument(call, p, rules.get(p, "")) for p in call.declared]
        name = f"foreign_{call.symbol}"
        head = _HANDLE_TYPE.sub(r"\1::Foreign", signature(call, name))
        head = re.sub(r"\bMPI_Status\b", "Status", head)
        lines.append(f'{"[[gnu::flatten]] " * (call.symbol in hot)}{head} asm("P{call.symbol}");')
        lines.append(f"{head} {{ {_body(abi, call, arguments)} }}")
        aliases = [prefix + alias for alias, to in abi.aliases.items() if to == call.name for prefix in ("", "P")]
        lines += [f"WEFT_ALSO_EXPORT({name}, P{call.symbol}, {symbol});" for symbol in (call.symbol, *aliases)]
    return "\n".join([*lines, "}"]) + "\n"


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
        array = "RequestArray" if (rule, way) == ("Request", "InOut") else f"Array{way}<{rule}>"
        return f"{array}({name}, {_length(call, parameter)})"
    return f"{rule}::in({name})" if way == "In" else f"{way}<{rule}>({name})"


def _length(call: Call, parameter: Parameter) -> str:
    known = (length for (part, name), length in _LENGTHS.items() if part in call.name and name == parameter.name)
    if length := parameter.length or next(known, ""):
        return length
    raise TableError(f"the other ABIs need the length of {parameter.name} in {call.symbol}; add it in {__file__}")
