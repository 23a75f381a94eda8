"""The API as the table describes it. Every back end reads this and nothing else."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum

from .kinds import KINDS, Family, Kind


class Direction(Enum):
    IN = ""
    OUT = "out"
    INOUT = "inout"
    RESULT = "result"
    FREED = "freed"


class Form(Enum):
    BLOCKING = "blocking"
    NONBLOCKING = "nonblocking"
    PERSISTENT = "persistent"


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: Kind
    direction: Direction = Direction.IN
    length: str | None = None  # None for a scalar, empty for an array whose length only the entry point knows
    qualifiers: frozenset[str] = frozenset()
    condition: str = ""  # the flag without which this output is not stored
    described_by: tuple[str, ...] = ()  # of a data buffer: the names of its count and its datatype

    @property
    def is_array(self) -> bool:
        return self.length is not None and self.kind.family is not Family.STRING


@dataclass(frozen=True)
class Call:
    name: str  # without the prefix
    parameters: tuple[Parameter, ...]
    entry_point: str = ""
    returns: Kind | None = None  # None for an error code
    variadic: bool = False
    tells_large: bool = False
    shortcut: bool = False
    form: Form | None = None  # set if the entry point serves all three
    large: bool = False  # this is a large-count twin
    prefix: str = "MPI"  # MPIX for an extension

    @property
    def symbol(self) -> str:
        """The name that programs call. Its profiling twin has a P in front."""
        return f"{self.prefix}_{self.name}"

    @property
    def widens(self) -> bool:
        return any(parameter.kind.large_type for parameter in self.parameters)

    @property
    def declared(self) -> tuple[Parameter, ...]:
        """The parameters that a program passes."""
        return tuple(p for p in self.parameters if self.large or "large_only" not in p.qualifiers)

    @property
    def scope(self) -> Parameter | None:
        """The argument that decides what becomes of an error."""
        given = [p for p in self.parameters if not p.is_array and "raw" not in p.qualifiers]
        scopes = [p for p in given if p.kind.raises and p.direction in (Direction.IN, Direction.FREED)]
        handlers = [p for p in given if p.kind.name == "errhandler" and p.direction is Direction.IN]
        return next(iter(scopes + handlers), None)

    def variants(self) -> Iterator["Call"]:
        """The functions that this line of the table stands for."""
        for call in self._forms():
            yield call
            if call.widens:
                yield replace(call, name=f"{call.name}_c", large=True)

    def _forms(self) -> Iterator["Call"]:
        yield self
        if self.form is None:
            return
        kept = tuple(
            replace(p, qualifiers=p.qualifiers | {"async"}) if p.is_array or p.kind.family is Family.MEMORY else p
            for p in self.parameters
        )
        hints = Parameter("info", KINDS["hints"])
        request = Parameter("request", KINDS["request"], Direction.RESULT)
        yield replace(self, name=f"I{self.name.lower()}", parameters=(*kept, request), form=Form.NONBLOCKING)
        other = replace(self, shortcut=False)
        yield replace(other, name=f"{self.name}_init", parameters=(*kept, hints, request), form=Form.PERSISTENT)


@dataclass(frozen=True)
class Constants:
    kind: Kind
    values: dict[str, int]  # by the whole name


@dataclass(frozen=True)
class Api:
    constants: list[Constants]
    callbacks: list[Call]
    topics: dict[str, list[Call]]  # with all variants spelled out
    legacy_types: dict[str, int]  # the datatypes that the mpi.h of the standard ABI leaves out

    @property
    def calls(self) -> list[Call]:
        return [call for calls in self.topics.values() for call in calls]

    @property
    def hot_calls(self) -> set[str]:
        """The symbols whose translations are worth more code. Giving all calls that would be slow to compile."""
        topics = ("collective", "partitioned", "point_to_point", "request", "window")
        return {call.symbol for topic in topics for call in self.topics[topic] if "_init" not in call.name}

    @property
    def values(self) -> dict[str, int]:
        """The kernel's value of each constant."""
        return {name: value for group in self.constants for name, value in group.values.items()} | self.legacy_types
