"""Reads the table, whose first lines explain it, and expands each family of calls over its types."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Type:
    name: str
    spelling: str
    width: int
    # On LP64, the type that `spelling` is a name of. Empty for a mere size.
    basic: str = ""
    element: str = ""  # its MPI datatype

    @property
    def value(self) -> str:
        """One type for all that are passed alike."""
        return self.basic.replace("long long", "long")


def _types() -> Iterator[Type]:
    for short, basic, width in [("char", "char", 1), ("short", "short", 2), ("int", "int", 4), ("long", "long", 8)]:
        signed, unsigned = "signed char" if width == 1 else basic, f"unsigned {basic}"
        bits = 8 * width
        yield Type("schar" if width == 1 else short, signed, width, signed, f"MPI_INT{bits}_T")
        yield Type(f"int{bits}", f"int{bits}_t", width, signed, f"MPI_INT{bits}_T")
        yield Type(f"u{short}", unsigned, width, unsigned, f"MPI_UINT{bits}_T")
        yield Type(f"uint{bits}", f"uint{bits}_t", width, unsigned, f"MPI_UINT{bits}_T")
    yield Type("char", "char", 1, "char", "MPI_CHAR")
    yield Type("longlong", "long long", 8, "long long", "MPI_INT64_T")
    yield Type("ulonglong", "unsigned long long", 8, "unsigned long long", "MPI_UINT64_T")
    yield Type("ptrdiff", "ptrdiff_t", 8, "long", "MPI_INT64_T")
    yield Type("size", "size_t", 8, "unsigned long", "MPI_UINT64_T")
    yield Type("float", "float", 4, "float", "MPI_FLOAT")
    yield Type("double", "double", 8, "double", "MPI_DOUBLE")
    yield Type("longdouble", "long double", 16, "long double", "MPI_LONG_DOUBLE")
    yield Type("complexf", "float _Complex", 8, "float _Complex", "MPI_C_FLOAT_COMPLEX")
    yield Type("complexd", "double _Complex", 16, "double _Complex", "MPI_C_DOUBLE_COMPLEX")
    yield Type("mem", "void", 1)
    for bits in (8, 16, 32, 64, 128):
        yield Type(str(bits), "void", bits // 8)


TYPES = {each.name: each for each in _types()}
FLAGS = {"bare", "ctx", "noreturn", "specific"}


@dataclass(frozen=True)
class Family:
    result: str
    pattern: str
    parameters: tuple[str, ...]
    body: str
    types: tuple[Type, ...]
    flags: frozenset[str]

    @property
    def name(self) -> str:
        return ("" if "bare" in self.flags else "shmem_") + self.pattern.replace("*", "")

    def calls(self) -> Iterator["Call"]:
        for each in self.types or [None]:
            yield Call(self, each, False)
            if "ctx" in self.flags:
                yield Call(self, each, True)

    def generic_types(self) -> list[Type]:
        """Those that the generic form chooses among: one name for each type of C."""
        distinct = {each.basic: each for each in reversed(self.types) if each.basic}
        return [] if "specific" in self.flags else list(reversed(distinct.values()))


@dataclass(frozen=True)
class Call:
    family: Family
    type: Type | None
    takes_context: bool

    @property
    def name(self) -> str:
        if self.type is None:
            return self.family.name
        pattern, word = self.family.pattern, self.type.name
        rest = f"{word}_{pattern.replace('*', '')}" if self.type.basic else pattern.replace("*", word)
        return f"shmem_{'ctx_' * self.takes_context}{rest}"

    @property
    def parameters(self) -> list[str]:
        return ["shmem_ctx_t ctx"] * self.takes_context + list(self.family.parameters)

    def declaration(self, name: str) -> str:
        """As a program sees it."""
        text = f"{self.family.result} {name}({', '.join(self.parameters) or 'void'})"
        return text.replace("TYPE", self.type.spelling) if self.type else text


def _expand(words: list[str], sets: dict[str, list[Type]]) -> list[Type]:
    return list(dict.fromkeys(each for word in words for each in sets.get(word) or [TYPES[word]]))


def read(path: Path) -> list[Family]:
    sets: dict[str, list[Type]] = {}
    families = []
    lines = (line for line in path.read_text().splitlines() if line and not line.startswith("#"))
    for line in lines:
        if line.startswith("types "):
            _, name, _, *members = line.split()
            sets[name] = _expand(members, sets)
            continue
        match = re.fullmatch(r"(\S+) ([\w*]+)\((.*)\)(.*)", line)
        if match is None:
            raise ValueError(f"{path}: this is neither a set of types nor a call: {line}")
        result, pattern, listed, options = match.groups()
        listed = listed.replace("SET", "int PE_start, int logPE_stride, int PE_size")
        parameters = tuple(filter(None, listed.split(", ")))
        types = tuple(_expand([word for word in options.split() if word not in FLAGS], sets))
        flags = frozenset(options.split()) & FLAGS
        families.append(Family(result, pattern, parameters, next(lines).strip(), types, flags))
    return families
