"""The other MPIs, as Debian has them."""

import platform
from pathlib import Path

ABIS = {"mpich": "MPICH", "openmpi": "Open MPI"}
SONAMES = {"mpich": "libmpich.so.12", "openmpi": "libmpi.so.40"}
CXX_SONAMES = {"mpich": "libmpichcxx.so.12", "openmpi": "libmpi_cxx.so.40"}


def libraries() -> Path:
    return Path(f"/usr/lib/{platform.machine()}-linux-gnu")


def abis_in(output: str) -> list[str]:
    """Of the lines that greet.c prints. A library that is not Weft's shows as its whole line."""
    lines = sorted(output.splitlines())
    return [line.partition("(MPI 5.0, ")[2].partition(" ABI")[0] if " Weft " in line else line for line in lines]
