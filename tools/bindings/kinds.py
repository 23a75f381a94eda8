"""What a parameter can mean, whatever the language or the ABI."""

from dataclasses import dataclass
from enum import Enum, auto


class Family(Enum):
    """Kinds of one family cross a binding in the same way."""

    NUMBER = auto()
    OBJECT = auto()  # a handle that a table of the kernel resolves
    TOKEN = auto()  # a handle that the entry point resolves
    STATUS = auto()
    MEMORY = auto()  # the program's data, of any type
    POINTER = auto()  # an address that MPI only keeps or hands out
    STRING = auto()
    CALLBACK = auto()
    OPAQUE = auto()  # passed through as it is


@dataclass(frozen=True)
class Kind:
    name: str
    family: Family
    type: str  # as the standard's C binding spells it
    large_type: str = ""  # in the large-count twin, if it differs
    check: str = ""  # the function of weft::check that an input goes through
    needs_peers: bool = False  # the check also takes the call's communicator or window
    table: str = ""  # the kernel's HandleTable
    header: str = ""  # where that is declared
    raises: bool = False  # errors are raised on such an object

    @property
    def is_handle(self) -> bool:
        return self.family in (Family.OBJECT, Family.TOKEN)


def _number(name: str, type_: str = "int", large_type: str = "", check: str = "") -> Kind:
    return Kind(name, Family.NUMBER, type_, large_type, check)


def _rank(name: str) -> Kind:
    return Kind(name, Family.NUMBER, "int", check=name, needs_peers=True)


def _object(name: str, table: str, header: str, raises: bool = False) -> Kind:
    return Kind(name, Family.OBJECT, f"MPI_{name.capitalize()}", table=table, header=header, raises=raises)


KINDS = {
    kind.name: kind
    for kind in (
        *(_number(name) for name in ("int", "index", "keyval", "weight", "range", "capacity", "text_length")),
        *(_number(name, check=name) for name in ("logical", "natural", "length", "tag", "any_tag")),
        *(_rank(name) for name in ("rank", "destination", "source", "root")),
        _number("count", "int", "MPI_Count", check="count"),
        _number("wide", "int", "MPI_Count"),
        _number("displacement", "int", "MPI_Aint"),
        _number("extent", "MPI_Aint", "MPI_Count"),
        _number("aint", "MPI_Aint"),
        _number("offset", "MPI_Offset"),
        _number("large", "MPI_Count"),
        _number("double", "double"),
        _object("comm", "communicators", "kernel/communicator/communicator.hpp", raises=True),
        _object("session", "sessions", "kernel/session/session.hpp", raises=True),
        _object("win", "windows", "kernel/window/window.hpp", raises=True),
        _object("file", "files", "kernel/file/file.hpp", raises=True),
        _object("group", "groups", "kernel/group/group.hpp"),
        _object("datatype", "datatypes", "kernel/datatype/datatype.hpp"),
        _object("op", "reductions", "kernel/reduction/reduction.hpp"),
        _object("info", "infos", "kernel/object/info.hpp"),
        _object("errhandler", "error_handlers", "kernel/error/handler.hpp"),
        Kind("hints", Family.OPAQUE, "MPI_Info", check="hints"),
        Kind("request", Family.TOKEN, "MPI_Request"),
        Kind("message", Family.TOKEN, "MPI_Message"),
        Kind("status", Family.STATUS, "MPI_Status"),
        Kind("buffer", Family.MEMORY, "void"),
        Kind("memory", Family.MEMORY, "void"),
        Kind("pointer", Family.POINTER, "void *"),
        Kind("attribute", Family.POINTER, "void *"),
        Kind("string", Family.STRING, "char", check="string"),
        Kind("void", Family.OPAQUE, "void"),
    )
}
