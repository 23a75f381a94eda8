"""Writes the source of one ABI's Fortran library: every function once, and the names that programs know it by."""

from collections.abc import Iterable

from ..model import Api
from . import wrappers
from .procedures import Procedure, predefined_callbacks

_HEADERS = ("arguments", "callbacks", "gfortran", "own_calls", "sections", "texts")


class Library:
    """That of programs compiled for Weft. Those of other ABIs differ in their names."""

    takes_descriptors = True

    def __init__(self) -> None:
        self.lines: list[str] = []
        self._exports = 0

    def has(self, procedure: Procedure) -> bool:
        return procedure.distinct

    def extensions(self) -> list[Procedure]:
        """Those that only this ABI has."""
        return []

    def namesakes(self, procedure: Procedure) -> list[Procedure]:
        """The procedure under each of its names."""
        return [procedure]

    def plain_names(self, name: str) -> list[str]:
        return [f"{name.lower()}_"]

    def f08_names(self, procedure: Procedure) -> list[str]:
        return [f"{prefix}{procedure.specific.lower()}_" for prefix in ("", "p")]

    def callback_names(self, name: str) -> list[str]:
        return self.plain_names(name)

    def add_module_contents(self, api: Api) -> None:
        """What the compiler made of the modules, if that is not linked in."""

    def new_identifier(self) -> str:
        """For something exported, whose symbol may be the name of a macro."""
        self._exports += 1
        return f"export_{self._exports}"

    def export(self, definition: str, names: Iterable[str]) -> list[str]:
        """Gives the identifiers of the aliases."""
        identifiers = []
        for name in names:
            identifiers.append(self.new_identifier())
            self.lines.append(f'WEFT_EXPORT({identifiers[-1]}, "{name}", {definition});')
        return identifiers

    def source(self, api: Api, procedures: list[Procedure]) -> str:
        self.lines += [
            "// Generated from schemas/api by tools/bindings/fortran.",
            *(f'#include "kernel/api/fortran/{header}.hpp"' for header in _HEADERS),
            "",
            "#define WEFT_EXPORT(identifier, symbol, definition) \\",
            "  extern decltype(definition) identifier asm(symbol) \\",
            '      __attribute__((weak, visibility("default"), alias(#definition)))',
            "",
            "namespace weft::fortran {",
        ]
        hot = api.hot_calls
        for procedure in [*filter(self.has, procedures), *self.extensions()]:
            self._add_procedure(procedure, procedure.call.symbol in hot)
        self._add_callbacks(api)
        self.add_module_contents(api)
        return "\n".join([*self.lines, "", "}  // namespace weft::fortran", ""])

    def _add_procedure(self, procedure: Procedure, hot: bool) -> None:
        symbol = procedure.call.symbol
        function = f"plain_{symbol}"
        self.lines += wrappers.plain(procedure, function)
        namesakes = self.namesakes(procedure)
        for name in [p.call.symbol for p in namesakes if p.plain] + [f"{symbol}_cptr"] * procedure.gives_base:
            self.export(function, self.plain_names(name) + self.plain_names(f"P{name}"))
        if procedure.old:
            return
        if procedure.buffers and self.takes_descriptors:
            function, inner = f"f08_{symbol}", function
            self.lines += wrappers.described(procedure, function, inner, hot)
        elif any(p.name == "buffer_addr" for p in procedure.arguments):
            function = f"f08_{symbol}"
            self.lines += wrappers.plain(procedure, function, gives_address=True)
        self.export(function, (name for namesake in namesakes for name in self.f08_names(namesake)))

    def _add_callbacks(self, api: Api) -> None:
        # A program that is not position independent has an address of its own for each name.
        null_conversions = []
        for name, type_ in predefined_callbacks(api).items():
            self.lines += ["", *wrappers.predefined_callback(name, type_, f"plain_{name}")]
            identifiers = self.export(f"plain_{name}", self.callback_names(name))
            null_conversions += identifiers * ("CONVERSION" in name)
        test = " || ".join(f"procedure == reinterpret_cast<void*>({identifier})" for identifier in null_conversions)
        self.lines += ["", f"bool converts_nothing(const void* procedure) {{ return {test}; }}"]
