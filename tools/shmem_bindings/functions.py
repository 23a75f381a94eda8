"""Writes the exported functions. Calls that would compile to the same code, which most do, are aliases of one."""

import re

from .table import Call, Family

PROLOGUE = """\
// Generated from schemas/shmem/calls.table.
#include "kernel/api/shmem/calls.hpp"

#pragma GCC diagnostic ignored "-Wunused-parameter"
#define ALIAS(name, function, ...) decltype(function) name __attribute__((alias(#function), ##__VA_ARGS__));

static_assert(sizeof(long) == 8 && sizeof(long double) == 16);
using namespace weft::shmem;

extern "C" {
"""


def _definition(call: Call) -> str:
    family = call.family
    words = {
        "SET": "members_of(CALL, PE_start, logPE_stride, PE_size)",
        "PE": "world_pe(CALL, ctx, pe)" if call.takes_context else "pe",
        "CALL": f'"{family.name}"',
    }
    if call.type is not None:
        value = call.type.value
        words |= {"TYPE": value, "VALUE": value, "WIDTH": str(call.type.width), "ELEMENT": call.type.element}
    body = f"{family.body};" if family.result == "void" else f"return {family.body};"
    text = f"{family.result} NAME({', '.join(call.parameters).replace('TYPE*', 'void*')}) {{ {body} }}"
    for word, meaning in words.items():
        text = re.sub(rf"\b{word}\b", meaning, text)
    return text


def functions(families: list[Family]) -> str:
    lines = []
    defined: dict[str, str] = {}
    for call in (call for family in families for call in family.calls()):
        definition, name = _definition(call), f"p{call.name}"
        first = defined.setdefault(definition, name)
        lines.append(definition.replace("NAME", name) if first == name else f"ALIAS({name}, {first})")
        # A profiling tool defines this one itself, and calls the other.
        lines.append(f"ALIAS({call.name}, {first}, weak)")
    return PROLOGUE + "\n".join(lines) + "\n}\n"
