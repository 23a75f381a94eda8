"""Writes the rules by which the values of another ABI become the standard's, and back. See kernel/api/abi/rule.hpp."""

from fnmatch import fnmatchcase

from .abi_table import Abi, Handles, Rule, whole_name
from .c_header import ENUMERATIONS
from .kinds import Family, Kind
from .model import Api, Call

# Handles that only another ABI names get numbers from here on, which no object of the kernel has.
_FIRST_SPARE_HANDLE = 0x3F0
_NAMED_IN_CODE = ("VERSION", "SUBVERSION", "ABI_VERSION", "ABI_SUBVERSION", "STATUS_IGNORE", "ANY_SOURCE", "ANY_TAG")


def rule_of_handle(kind: Kind) -> str:
    return kind.type.removeprefix("MPI_")


def is_amended(abi: Abi, call: Call) -> bool:
    return call.name in abi.amended or any(p.kind.family is Family.CALLBACK for p in call.parameters)


def pairs(api: Api, abi: Abi, rule: Rule) -> list[tuple[int, int]]:
    """The program's value and the standard's, for each constant of the rule."""
    patterns = [whole_name(pattern) for pattern in rule.patterns]
    named = [
        (abi.constants[name], value)
        for group in api.constants
        for name, value in group.values.items()
        if any(fnmatchcase(name, pattern) for pattern in patterns)
    ]
    literals = (pattern.split("=") for pattern in rule.patterns if "=" in pattern)
    return named + [(int(foreign), int(native)) for foreign, native in literals]


def dialect(api: Api, abi: Abi, folder: str) -> str:
    lines = [
        "// Generated from schemas/abi by tools/bindings.",
        "#pragma once",
        f'#include "kernel/api/abi/{folder}/layout.hpp"',
        '#include "kernel/api/abi/rule.hpp"',
        'extern "C" {',
        *(f"extern char {h.symbol}[];" for handles in abi.handles.values() for h in handles.named if h.symbol),
        "}",
        *(f"WEFT_WRAPPER({call.symbol});" for call in api.calls),
        "namespace weft::abi {",
        "namespace amended {",
        *(f"decltype({call.symbol}) {call.name};" for call in api.calls if is_amended(abi, call)),
        "}",
        f'constexpr const char* title = "{abi.title}";',
        *(f"constexpr int {name.lower()} = {abi.constants[whole_name(name)]};" for name in _NAMED_IN_CODE),
    ]
    for handles in abi.handles.values():
        lines += _handles(handles, api.values)
    for rule in abi.rules:
        lines += _numbers(api, abi, rule)
    return "\n".join([*lines, "}"]) + "\n"


def _handles(handles: Handles, standard: dict[str, int]) -> list[str]:
    rule, type_ = rule_of_handle(handles.kind), handles.kind.type
    foreign = "const void*" if handles.size else "std::intptr_t" if rule == "File" else "int"
    own = (handle.name for handle in handles.named if handle.name not in standard)
    spare = {name: number for number, name in enumerate(own, _FIRST_SPARE_HANDLE)}
    rows = [f"  {{{h.symbol or h.number}, {(standard | spare)[h.name]:#x}, {h.number}}}," for h in handles.named]
    return [
        *(
            f"constexpr std::uintptr_t spare_{name.partition('_')[2].lower()} = {number:#x};"
            for name, number in spare.items()
        ),
        f"inline constexpr Named<{foreign}> named_{handles.kind.name}[] = {{",
        *rows,
        "};",
        f"using {rule} = HandleRule<{type_}, {foreign}, named_{handles.kind.name}, Encoding>;",
    ]


def _numbers(api: Api, abi: Abi, rule: Rule) -> list[str]:
    first = whole_name(rule.patterns[0])
    type_ = next(g.kind.type for g in api.constants if any(fnmatchcase(name, first) for name in g.values))
    foreign = "int" if type_ == "int" or type_ in ENUMERATIONS else "std::int64_t"
    native = type_ if type_ in ENUMERATIONS else foreign
    known = pairs(api, abi, rule)
    inward = dict(reversed(known))
    outward = {standard: other for other, standard in known}
    rest_in = rest_out = "value"
    if rule.name == "Error":
        last = "MPI_ERR_LASTCODE"
        rest_in = f"rebased(value, {abi.constants[last]}, {last})"
        rest_out = f"rebased(value, {last}, {abi.constants[last]})"
    else:
        # A value that means nothing to the program must mean nothing to the kernel, so the rest are swapped.
        swapped = list(zip(sorted(outward.keys() - inward.keys()), sorted(inward.keys() - outward.keys()), strict=True))
        inward |= dict(swapped)
        outward |= {standard: other for other, standard in swapped}
    body = _bits if rule.is_bits else _switch
    attribute = "[[gnu::noinline]] " if len(known) > 4 else ""
    return [
        f"struct {rule.name} : NumberRule<{native}, {foreign}> {{",
        f"  {attribute}static Native in(Foreign value) {{ {body('Native', inward, rest_in)} }}",
        f"  {attribute}static Foreign out(Foreign value) {{ {body('Foreign', outward, rest_out)} }}",
        "};",
    ]


def _switch(type_: str, values: dict[int, int], rest: str) -> str:
    cases = "".join(f"case {key}: return {type_}({value}); " for key, value in sorted(values.items()))
    least, most = min(values), max(values)
    # One comparison lets an ordinary rank, tag or address through.
    outside = f"if (value < {least} || value > {most}) [[likely]] return {type_}({rest}); "
    return f"{outside}switch (value) {{ {cases}default: return {type_}({rest}); }}"


def _bits(_type: str, values: dict[int, int], rest: str) -> str:
    moved = "".join(f" | (value & {key} ? {value} : 0)" for key, value in sorted(values.items()))
    return f"return ({rest} & ~{sum(values)}){moved};"
