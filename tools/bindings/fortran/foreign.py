"""The names in the Fortran libraries of MPICH and Open MPI, as gfortran spells them."""

from abc import ABC, abstractmethod
from dataclasses import replace

from .. import table
from ..abi_table import Abi
from ..kinds import KINDS
from ..model import Api
from .library import Library
from .procedures import HANDLES, Procedure

_TYPES = sorted({f"mpi_{kind.lower()}" for kind in HANDLES.values()})
_NUMBERS = {"character": 1, "logical": 4}
_NUMBERS |= {f"int{8 * size}": size for size in (1, 2, 4, 8)}
_NUMBERS |= {f"real{8 * size}": size for size in (4, 8, 16)}
_NUMBERS |= {f"complex{8 * size}": 2 * size for size in (4, 8, 16)}


def _in_module(module: str, name: str) -> str:
    return f"__{module}_MOD_{name}"


def _hash(name: str) -> int:
    """By which `select type` tells types apart."""
    value = 0
    for letter in name.encode():
        value = (value * 65599 + letter) % 2**32
    return value % 100_000_000


class ForeignLibrary(Library, ABC):
    """The modules that a program was compiled with are gone, but it still refers to their contents."""

    constants_module: str
    type_modules: tuple[str, ...]
    types = tuple(_TYPES)

    def __init__(self, abi: Abi) -> None:
        super().__init__()
        self.abi = abi

    @abstractmethod
    def comparisons(self, kind: str, equal: bool) -> list[str]:
        """The functions behind == or /= for a type of handle."""

    @abstractmethod
    def sizes(self) -> dict[str, int]:
        """The procedures behind MPI_Sizeof, and what each gives."""

    def namesakes(self, procedure: Procedure) -> list[Procedure]:
        aliases = [alias[5:] for alias, to in self.abi.aliases.items() if to == procedure.call.name and alias[3] == "X"]
        return [procedure, *(replace(procedure, call=replace(procedure.call, prefix="MPIX", name=a)) for a in aliases)]

    def handles(self) -> dict[str, int]:
        return self.abi.fortran_handles()

    def plain_names(self, name: str) -> list[str]:
        return [name.upper(), *(name.lower() + suffix for suffix in ("", "_", "__"))]

    def callback_names(self, name: str) -> list[str]:
        return [*self.plain_names(name), *self.plain_names(f"P{name}"), _in_module("mpi_f08_callbacks", name.lower())]

    def add_module_contents(self, api: Api) -> None:
        for name, number in self.handles().items():
            self._define("int", _in_module(self.constants_module, name.lower()), str(number))
        for equal in (True, False):
            function = "equal" if equal else "unequal"
            self.lines.append(
                f'extern "C" int {function}(int* a, int* b) {{ return *a {"==" if equal else "!="} *b; }}'
            )
            self.export(function, (name for kind in self.types for name in self.comparisons(kind, equal)))
        sizes = self.sizes()
        for size in sorted(set(sizes.values())):
            body = f"*size = {size}; report(ierror, MPI_SUCCESS);"
            self.lines.append(f'extern "C" void size_{size}(void*, int* size, int* ierror) {{ {body} }}')
            self.export(f"size_{size}", (name for name in sizes if sizes[name] == size))
        for module in self.type_modules:
            for kind in self.types:
                self._describe_type(module, f"{module}_{kind.capitalize()}", "sizeof(int)")
            self._describe_type(module, f"{module}_Mpi_status", "sizeof(MPI_Status)")
            for pointer in ("ptr", "funptr"):
                self._describe_type(module, f"__iso_c_binding_C_{pointer}", "sizeof(void*)")

    def _define(self, type_: str, symbol: str, value: str) -> str:
        identifier = self.new_identifier()
        self.lines.append(f'[[gnu::visibility("default")]] {type_} {identifier} asm("{symbol}"){{{value}}};')
        return identifier

    def _describe_type(self, module: str, name: str, size: str) -> None:
        initial = self._define(f"Storage<{size}>", _in_module(module, f"__def_init_{name}"), "")
        table = f"{_hash(name)}, {size}, nullptr, &{initial}, Storage<{size}>::copy"
        self._define("TypeTable", _in_module(module, f"__vtab_{name}"), table)


class Mpich(ForeignLibrary):
    constants_module = "mpi_f08_compile_constants"
    type_modules = ("mpi_f08_types", "mpi_constants")
    types = (*_TYPES, "mpix_stream")

    def __init__(self, abi: Abi) -> None:
        super().__init__(abi)
        self._extensions = [Procedure(call) for call in table.read_calls(abi.folder / "extensions.api", KINDS)]

    def has(self, procedure: Procedure) -> bool:
        return procedure.distinct and all(procedure.call.symbol != own.call.symbol for own in self.extensions())

    def extensions(self) -> list[Procedure]:
        return self._extensions

    def f08_names(self, procedure: Procedure) -> list[str]:
        names = [procedure.specific.lower()]
        if names[0].startswith("mpix_delete_error"):
            # As MPICH 4.0 has them.
            names.append(names[0].replace("mpix_", "mpi_"))
        if procedure.call.large:
            # Before MPICH 4.3.
            names.append(names[0].replace("_c_f08", "_f08") + "_large")
        profiling = ["p" + name.replace("_", "r_", 1) for name in names]
        symbols = [f"{name}_" for name in names + profiling]
        if procedure.own and not procedure.buffers:
            symbols += [_in_module("mpi_f08_types", prefix + procedure.generic.lower()) for prefix in ("", "p")]
        return symbols

    def comparisons(self, kind: str, equal: bool) -> list[str]:
        word = "eq" if equal else "neq"
        forms = (word, f"f08_{word}_f", f"f_{word}_f08")
        return [
            _in_module("mpi_constants", kind.partition("_")[2] + word),
            *(_in_module("mpi_f08_types", f"{kind}_{f}") for f in forms),
        ]

    def sizes(self) -> dict[str, int]:
        short = {"ch": 1, "ch1": 1, "l": 4, "l4": 4, "i": 4, "i1": 1, "i2": 2, "i4": 4, "i8": 8}
        short |= {"r": 4, "r4": 4, "d": 8, "r8": 8, "cx": 8, "cx8": 8, "cx16": 16}
        plain = {f"mpi_sizeof_{name}{vector}": size for name, size in short.items() for vector in ("", "v")}
        f08 = {f"mpi_sizeof_{'x' * name[-1].isdigit()}{name}": size for name, size in _NUMBERS.items()}
        modules = {"mpi_sizeofs": plain, "mpi_f08_types": f08}
        return {_in_module(module, name): size for module, sizes in modules.items() for name, size in sizes.items()}

    def add_module_contents(self, api: Api) -> None:
        super().add_module_contents(api)
        for symbol, arguments in self.abi.unsupported.items():
            if arguments:
                self._refuse(symbol, int(arguments))
        standard = api.values
        handles = {number: standard[name] for name, number in self.abi.fortran_handles().items() if name in standard}
        errors = {value: self.abi.constants[name] for name, value in standard.items() if name.startswith("MPI_ERR_")}
        for function, values, rest in (("predefined_handle", handles, "0"), ("error_number", errors, "number")):
            cases = "".join(f"case {key}: return {value}; " for key, value in values.items())
            self.lines.append(f"int {function}(int number) {{ switch (number) {{ {cases}default: return {rest}; }} }}")

    def _refuse(self, symbol: str, arguments: int) -> None:
        body = "report(ierror, MPI_ERR_UNSUPPORTED_OPERATION);"
        self.lines.append(f'extern "C" void plain_{symbol}({"void*, " * arguments}int* ierror) {{ {body} }}')
        f08 = [
            name
            for suffix in ("_f08_", "_f08ts_")
            for name in (symbol.lower() + suffix, f"pmpixr{symbol[4:].lower()}{suffix}")
        ]
        self.export(f"plain_{symbol}", [*self.plain_names(symbol), *self.plain_names(f"P{symbol}"), *f08])


class OpenMpi(ForeignLibrary):
    takes_descriptors = False
    constants_module = "mpi_f08_types"
    type_modules = ("mpi_f08_types", "mpi_types")

    def has(self, procedure: Procedure) -> bool:
        return not procedure.call.large

    def handles(self) -> dict[str, int]:
        numbers = super().handles()
        return numbers | {"MPI_CXX_COMPLEX": numbers["MPI_CXX_FLOAT_COMPLEX"]}

    def f08_names(self, procedure: Procedure) -> list[str]:
        names = [f"{prefix}{procedure.call.symbol.lower()}_f08_" for prefix in ("", "p")]
        # The module of Open MPI 5 misspells this one.
        return names + ["pmpi_ineighbor_alltoallv_init_f08_"] * (procedure.call.name == "Neighbor_alltoallv_init")

    def comparisons(self, kind: str, equal: bool) -> list[str]:
        return [_in_module(module, f"o{kind}_op_{'eq' if equal else 'ne'}") for module in self.type_modules]

    def sizes(self) -> dict[str, int]:
        shapes = ["scalar", *(f"r{rank}" for rank in range(1, 16))]
        return {
            f"{prefix}mpi_sizeof_{name}_{shape}_": size
            for name, size in _NUMBERS.items()
            for shape in shapes
            for prefix in ("", "p")
        }

    def add_module_contents(self, api: Api) -> None:
        super().add_module_contents(api)
        # Where the handles of mpi_f08 are variables.
        for name, number in self.handles().items():
            self._define("int", f"ompi_f08_{name.lower().removesuffix('_t')}", str(number))
