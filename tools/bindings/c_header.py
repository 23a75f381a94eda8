"""Writes the mpi.h of the standard ABI."""

from pathlib import Path
from string import Template

from .c_syntax import signature
from .kinds import KINDS, Family
from .model import Api, Constants

ENUMERATIONS = ("MPI_T_cb_safety", "MPI_T_source_order")
_HANDLES = [kind for kind in KINDS.values() if kind.is_handle]


def header(api: Api) -> str:
    calls = sorted(api.calls, key=lambda call: call.symbol)
    enumerations = [group for group in api.constants if group.kind.name in ENUMERATIONS]
    return Template(Path(__file__).with_name("mpi.h.in").read_text()).substitute(
        handles="\n".join(f"typedef struct MPI_ABI_{kind.type[4:]} *{kind.type};" for kind in _HANDLES),
        enumerations="\n\n".join(map(enumeration, enumerations)),
        callbacks="\n".join(f"typedef {signature(call, f'(MPI_{call.name})')};" for call in api.callbacks),
        constants="\n\n".join(_macros(group) for group in api.constants if group not in enumerations),
        functions="\n".join(f"{signature(call, call.symbol)};" for call in calls),
        profiling="\n".join(f"{signature(call, f'P{call.symbol}')};" for call in calls),
        conversions="\n".join(
            f"#define {prefix}_{call.name.removesuffix(new)}{old} {prefix}_{call.name}"
            for prefix in ("MPI", "PMPI")
            for call in calls
            for old, new in (("c2f", "toint"), ("f2c", "fromint"))
            if call.name.endswith(new)
        ),
    )


def enumeration(group: Constants) -> str:
    members = ",\n".join(f"  {name} = {value}" for name, value in group.values.items())
    return f"typedef enum {group.kind.type} {{\n{members}\n}} {group.kind.type};"


def _macros(group: Constants) -> str:
    """Macros rather than enumerators, because programs test for them with #ifdef."""
    return "\n".join(f"#define {name} {literal(group, value)}" for name, value in group.values.items())


def literal(group: Constants, value: int) -> str:
    kind = group.kind
    if kind.type == "int":
        return f"({value})" if value < 0 else str(value)
    pointer = " *" if kind.family is Family.CALLBACK else ""
    return f"(({kind.type}{pointer}){hex(value) if kind in _HANDLES else value})"
