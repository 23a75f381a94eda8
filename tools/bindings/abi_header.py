"""Writes the mpi.h of another ABI, and the C file that defines what is neither a call nor written by hand."""

from pathlib import Path
from string import Template

from .abi_table import Abi, Handles
from .c_header import ENUMERATIONS, enumeration, literal
from .c_syntax import signature
from .model import Api, Constants


def header(api: Api, abi: Abi) -> str:
    groups = [
        Constants(group.kind, {name: abi.constants[name] for name in group.values})
        for group in api.constants
        if not group.kind.is_handle
    ]
    by_name = {call.name: call for call in api.calls}
    functions = {call.symbol: call for call in api.calls} | {alias: by_name[to] for alias, to in abi.aliases.items()}
    declarations = [f"{signature(call, p + symbol)};" for symbol, call in functions.items() for p in ("", "P")]
    declarations += [f"int {symbol}(void), P{symbol}(void);" for symbol in abi.denied if symbol not in functions]
    return Template(Path(__file__).with_name("abi_mpi.h.in").read_text()).substitute(
        title=abi.title,
        defines="\n".join(f"#define {name} {value}" for name, value in abi.defines.items()),
        handles="\n\n".join(map(_handles, abi.handles.values())),
        enumerations="\n\n".join(enumeration(group) for group in groups if group.kind.name in ENUMERATIONS),
        callbacks="\n".join(f"typedef {signature(call, f'(MPI_{call.name})')};" for call in api.callbacks),
        constants="\n\n".join(_constants(abi, group) for group in groups if group.kind.name not in ENUMERATIONS),
        functions="\n".join(declarations),
        conversions="\n".join(
            f"#define {prefix}_{'Type' if name == 'datatype' else name.capitalize()}_{way}(handle) ((int)(handle))"
            for name, handles in abi.handles.items()
            if _is_int(handles)
            for prefix in ("MPI", "PMPI")
            for way in ("c2f", "f2c")
        ),
    )


def _is_int(handles: Handles) -> bool:
    """MPICH's files are pointers, though it defines no object for them to point to."""
    return handles.size == 0 and handles.kind.name != "file"


def _handles(handles: Handles) -> str:
    type_ = handles.kind.type
    # The name of the structure is part of the names of some C++ symbols.
    structure = f"ompi_{'communicator' if handles.kind.name == 'comm' else handles.kind.name}_t"
    lines = [f"typedef int {type_};" if _is_int(handles) else f"typedef struct {structure} *{type_};"]
    lines += dict.fromkeys(f"extern char {handle.symbol}[];" for handle in handles.named if handle.symbol)
    values = {handle.name: handle.symbol or f"({handle.number})" for handle in reversed(handles.named)}
    return "\n".join(lines + [f"#define {name} (({type_}){value})" for name, value in reversed(values.items())])


def _constants(abi: Abi, group: Constants) -> str:
    lines = []
    for name, value in group.values.items():
        if name in abi.variables:
            lines.append(f"extern {group.kind.type} const {name};")
        elif symbol := abi.callbacks.get(name):
            lines.append(f"#define {name} (({group.kind.type} *)(void (*)(void)){symbol})")
            lines.append(f"MPI_{'Delete' if 'DELETE' in name else 'Copy'}_function {symbol};")
        else:
            lines.append(f"#define {name} {literal(group, value)}")
    return "\n".join(lines)


def symbols(abi: Abi) -> str:
    """Without a header, as the types of these symbols do not matter."""
    lines = ["/* Generated from schemas/abi by tools/bindings. */"]
    for handles in abi.handles.values():
        objects = dict.fromkeys(handle.symbol for handle in handles.named if handle.symbol)
        lines += [f"_Alignas(32) char {symbol}[{handles.size}];" for symbol in objects]
    lines += [f"void *const {name} = (void *){abi.constants[name]};" for name in abi.variables]
    lines += [
        "static int dup_fn(void *a, int b, void *c, void *in, void **out, int *flag) {",
        "  (void)a, (void)b, (void)c, *out = in, *flag = 1;",
        "  return 0;",
        "}",
        "__attribute__((unused)) static int null_copy_fn(void *a, int b, void *c, void *in, void **out, int *flag) {",
        "  (void)a, (void)b, (void)c, (void)in, (void)out, *flag = 0;",
        "  return 0;",
        "}",
        "__attribute__((unused)) static int zero(void) { return 0; }",
        f"static int refuse(void) {{ return {abi.constants['MPI_ERR_UNSUPPORTED_OPERATION']}; }}",
    ]
    bodies = {
        symbol: "dup_fn" if "DUP" in name else "null_copy_fn" if "COPY" in name else "zero"
        for name, symbol in abi.callbacks.items()
    }
    bodies |= {prefix + symbol: "zero" for symbol in abi.denied for prefix in ("", "P")}
    bodies |= {prefix + symbol: "refuse" for symbol in abi.unsupported for prefix in ("", "P")}
    lines += [
        f'extern __typeof__({body}) {symbol} __attribute__((alias("{body}")));' for symbol, body in bodies.items()
    ]
    return "\n".join(lines) + "\n"
