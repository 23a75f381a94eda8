"""Reads the files of schemas/abi, whose format is in the README beside them."""

from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from .kinds import KINDS, Kind
from .model import Api, Call, Parameter
from .table import TableError, entries, located


@dataclass(frozen=True)
class NamedHandle:
    name: str
    number: int  # the Fortran handle, and the C one too if there is no symbol
    symbol: str = ""


@dataclass(frozen=True)
class Handles:
    kind: Kind
    size: int  # of the objects that they point to; 0 if they are integers
    named: list[NamedHandle]


@dataclass(frozen=True)
class Rule:
    """A set of constants, and the parameters that hold them."""

    name: str
    is_bits: bool
    patterns: list[str]
    places: list[str]

    def covers(self, call: Call, parameter: Parameter) -> bool:
        place = f"{call.name.removesuffix('_c')}.{parameter.name}"
        return any(wanted == f":{parameter.kind.name}" or fnmatchcase(place, wanted) for wanted in self.places)


@dataclass
class Abi:
    """Constants are known by their whole names."""

    folder: Path
    title: str = ""
    defines: dict[str, str] = field(default_factory=dict)
    constants: dict[str, int] = field(default_factory=dict)  # all but the handles, whether they differ or not
    handles: dict[str, Handles] = field(default_factory=dict)  # by the name of the kind
    variables: list[str] = field(default_factory=list)
    callbacks: dict[str, str] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)  # from a symbol to a call's name
    denied: list[str] = field(default_factory=list)
    unsupported: dict[str, str] = field(default_factory=dict)  # with the number of arguments, if Fortran has it
    rules: list[Rule] = field(default_factory=list)
    amended: list[str] = field(default_factory=list)
    methods: dict[str, list[tuple[str, str]]] = field(default_factory=dict)  # by class: "virtual" or "plain", and which

    def fortran_handles(self) -> dict[str, int]:
        named = [handle for handles in self.handles.values() for handle in handles.named]
        return {handle.name: handle.number for handle in reversed(named)}


def whole_name(name: str) -> str:
    return name if name.startswith("MPIX_") else f"MPI_{name}"


def read(directory: Path, api: Api) -> Abi:
    """`directory` is one of those in schemas/abi."""
    abi = Abi(directory)
    for group in api.constants:
        if not group.kind.is_handle:
            abi.constants |= group.values
    for path in (directory.parent / "meanings.abi", directory / "values.abi"):
        for entry, place in entries(path):
            with located(place):
                _add(abi, *entry.split())
    for call in api.calls:
        for old, new in (("c2f", "toint"), ("f2c", "fromint")):
            if call.name.endswith(new):
                abi.aliases[call.symbol.removesuffix(new) + old] = call.name
    symbols = {call.symbol for call in api.calls}
    abi.denied = [symbol for symbol in abi.denied if symbol not in symbols]
    return abi


def _add(abi: Abi, keyword: str, *words: str) -> None:
    pairs = {name: value for name, _, value in (word.partition("=") for word in words)}
    match keyword:
        case "title":
            abi.title = " ".join(words)
        case "defines":
            abi.defines |= pairs
        case "constants":
            values = {whole_name(name): int(value, 0) for name, value in pairs.items()}
            if unknown := values.keys() - abi.constants.keys():
                raise TableError(f"the API table has no {min(unknown)}")
            abi.constants |= values
        case "handles":
            size = int(words[1]) if words[1].isdigit() else 0
            abi.handles[words[0]] = Handles(KINDS[words[0]], size, [_handle(word) for word in words if "=" in word])
        case "variables":
            abi.variables += map(whole_name, words)
        case "callbacks":
            abi.callbacks |= {whole_name(name): symbol for name, symbol in pairs.items()}
        case "aliases":
            abi.aliases |= pairs
        case "unsupported":
            abi.unsupported |= pairs
        case "denied" | "amended":
            getattr(abi, keyword).extend(words)
        case "virtual" | "plain":
            abi.methods.setdefault(words[0], []).extend((keyword, word) for word in words[1:])
        case "choice" | "bits":
            split = words.index("in")
            abi.rules.append(Rule(words[0], keyword == "bits", list(words[1:split]), list(words[split + 1 :])))
        case _:
            raise TableError(f'there is no entry "{keyword}"')


def _handle(word: str) -> NamedHandle:
    name, _, value = word.partition("=")
    number, _, symbol = value.partition(":")
    if symbol and not symbol.startswith("ompi_"):
        symbol = f"ompi_mpi_{symbol}"
    signed = (int(number, 0) + 2**31) % 2**32 - 2**31
    return NamedHandle(whole_name(name), signed, symbol)
