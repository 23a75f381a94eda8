"""Writes shmem.h, with the generic forms of C11 and the overloads of C++, and pshmem.h."""

import re
from collections.abc import Iterator
from pathlib import Path
from string import Template

from .table import Call, Family


def _prototypes(families: list[Family], prefix: str) -> Iterator[str]:
    for family in families:
        attribute = " __attribute__((noreturn))" * ("noreturn" in family.flags)
        for call in family.calls():
            yield f"{call.declaration(prefix + call.name)}{attribute};"


def _choices(family: Family, takes_context: bool) -> tuple[int, str]:
    """The place of the first argument that points to the type, and the call for each type that it may have."""
    place, parameter = next((place, each) for place, each in enumerate(family.parameters) if "TYPE*" in each)
    qualifiers = ["", "const "] if parameter.startswith("const") else [""]
    return place + takes_context, ", ".join(
        f"{qualifier}{each.basic}*: {Call(family, each, takes_context).name}"
        for each in family.generic_types()
        for qualifier in qualifiers
    )


def _generic(family: Family) -> str:
    place, choices = _choices(family, False)
    if "ctx" in family.flags:
        # Every branch must compile, also where the second argument is a plain value.
        inner, with_context = _choices(family, True)
        choices += (
            f", \\\n  shmem_ctx_t: _Generic(WEFT_SHMEM_ARGUMENT_{inner}(__VA_ARGS__, 0), {with_context},"
            " default: weft_shmem_unsupported_type)"
        )
    selector = f"WEFT_SHMEM_ARGUMENT_{place}(__VA_ARGS__, 0)"
    return f"#define {family.name}(...) _Generic({selector}, \\\n  {choices})(__VA_ARGS__)"


def _overloads(families: list[Family]) -> Iterator[str]:
    plain = {call.declaration(call.name) for family in families if not family.types for call in family.calls()}
    for family in families:
        for call in family.calls():
            if call.type in family.generic_types() and call.declaration(family.name) not in plain:
                arguments = ", ".join(re.split(r"\W", parameter)[-1] for parameter in call.parameters)
                yield f"inline {call.declaration(family.name)} {{ return {call.name}({arguments}); }}"


def header(name: str, families: list[Family]) -> str:
    return Template((Path(__file__).parent / f"{name}.in").read_text()).substitute(
        prototypes="\n".join(_prototypes(families, name.removesuffix("shmem.h"))),
        generics="\n".join(_generic(family) for family in families if family.generic_types()),
        overloads="\n".join(_overloads(families)),
    )
