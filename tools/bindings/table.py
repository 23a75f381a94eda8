"""Reads the files of schemas/api, whose format is in the README beside them."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .kinds import KINDS, Family, Kind
from .model import Api, Call, Constants, Direction, Form, Parameter

_CALL = re.compile(
    r"(?:\+|callback) (?:(?P<prefix>MPIX)_)?(?P<name>\w+)\((?P<parameters>.*)\)"
    r"(?: -> (?P<returns>\w+))?(?: = (?P<entry>\w+))?(?P<options>(?: forms| tells_large| shortcut)*)"
)
_PARAMETER = re.compile(
    r"(?:(?P<direction>out|inout|result|freed) )?"
    r"(?:data\((?P<data>\w+, \w+, \w+)\)|(?P<name>\w+)(?:: (?P<kind>\w+|`[^`]+`)(?:\[(?P<length>\w*)\])?)?)"
    r"(?P<qualifiers>(?: (?:raw|committed|optional|or_undefined|large_only|async))*)(?: if\((?P<condition>\w+)\))?"
)
_CONSTANTS = re.compile(r"(?:constants|legacy) (?P<kind>\w+|`[^`]+`)(?P<values>(?: \w+=-?\w+)+)")
_COMMA_BETWEEN_PARAMETERS = re.compile(r", (?![^(]*\))")

Kinds = dict[str, Kind]


class TableError(ValueError):
    pass


def read(directory: Path) -> Api:
    kinds = dict(KINDS)
    callbacks = read_calls(directory / "callbacks.api", kinds)
    for callback in callbacks:
        if not callback.large:
            name = f"MPI_{callback.name}"
            kinds[name] = Kind(name, Family.CALLBACK, name, f"{name}_c" if callback.widens else "")
            kinds[f"{name}_c"] = Kind(f"{name}_c", Family.CALLBACK, f"{name}_c")
    topics = [path for path in sorted(directory.glob("*.api")) if path.stem not in ("callbacks", "constants")]
    return Api(
        _constants(directory / "constants.api", "constants", kinds),
        callbacks,
        {path.stem: read_calls(path, kinds) for path in topics},
        _constants(directory / "constants.api", "legacy", kinds)[0].values,
    )


def entries(path: Path) -> Iterator[tuple[str, str]]:
    """Each entry, with its indented lines joined to it, and where it starts."""
    text = re.sub(r"#.*", "", path.read_text())
    for entry in re.finditer(r"^\S.*(?:\n +\S.*)*", text, re.MULTILINE):
        line = text.count("\n", 0, entry.start()) + 1
        yield " ".join(entry[0].split()), f"{path}:{line}"


@contextmanager
def located(place: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise TableError(f"{place}: {error}") from None


def _match(pattern: re.Pattern[str], text: str, what: str) -> re.Match[str]:
    match = pattern.fullmatch(text)
    if match is None:
        raise TableError(f'cannot read "{text}" as {what}')
    return match


def _kind(name: str, kinds: Kinds) -> Kind:
    if name in kinds:
        return kinds[name]
    if name.startswith(("`", "MPI_T_")):
        return Kind(name, Family.OPAQUE, name.strip("`"))
    raise TableError(f'there is no kind "{name}"')


def _constants(path: Path, keyword: str, kinds: Kinds) -> list[Constants]:
    groups = []
    for entry, place in entries(path):
        with located(place):
            match = _match(_CONSTANTS, entry, "a group of constants")
            pairs = (pair.split("=") for pair in match["values"].split())
            values = {name if name.startswith("MPIX_") else f"MPI_{name}": int(value, 0) for name, value in pairs}
            if entry.startswith(keyword):
                groups.append(Constants(_kind(match["kind"], kinds), values))
    return groups


def read_calls(path: Path, kinds: Kinds) -> list[Call]:
    calls: list[Call] = []
    for entry, place in entries(path):
        with located(place):
            calls.extend(_call(entry, kinds).variants())
    return calls


def _call(entry: str, kinds: Kinds) -> Call:
    match = _match(_CALL, entry, "a call")
    texts = _COMMA_BETWEEN_PARAMETERS.split(match["parameters"])
    parameters = tuple(p for text in texts if text not in ("", "...") for p in _parameters(text, kinds))
    call = Call(
        match["name"],
        parameters,
        entry_point=match["entry"] or match["name"].lower(),
        returns=_kind(match["returns"], kinds) if match["returns"] else None,
        variadic="..." in texts,
        tells_large="tells_large" in match["options"],
        shortcut="shortcut" in match["options"],
        form=Form.BLOCKING if "forms" in match["options"] else None,
        prefix=match["prefix"] or "MPI",
    )
    _validate(call)
    return call


def _parameters(text: str, kinds: Kinds) -> list[Parameter]:
    match = _match(_PARAMETER, text, "a parameter")
    direction = Direction(match["direction"] or "")
    qualifiers = frozenset(match["qualifiers"].split())
    if match["data"]:
        buffer, count, datatype = match["data"].split(", ")
        return [
            Parameter(buffer, kinds["buffer"], direction, qualifiers=qualifiers, described_by=(count, datatype)),
            Parameter(count, kinds["count"], qualifiers=frozenset({"raw"})),
            Parameter(datatype, kinds["datatype"], qualifiers=frozenset({"raw"})),
        ]
    kind = _kind(match["kind"] or match["name"], kinds)
    return [Parameter(match["name"], kind, direction, match["length"], qualifiers, match["condition"] or "")]


def _validate(call: Call) -> None:
    parameters = call.parameters
    names = {parameter.name for parameter in parameters}
    for parameter in parameters:
        if parameter.kind.needs_peers and "raw" not in parameter.qualifiers and call.scope is None:
            raise TableError(f'the call has nothing to check "{parameter.name}" against')
        for other in (parameter.length, parameter.condition):
            if other and other not in names and not other.startswith("MPI_"):
                raise TableError(f'"{parameter.name}" refers to "{other}", which is no parameter')
    if sum(parameter.direction is Direction.RESULT for parameter in parameters) > 1:
        raise TableError("an entry point returns one result; make the others out")
