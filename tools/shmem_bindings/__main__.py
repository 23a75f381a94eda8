"""The command line, which Meson runs: python3 -m shmem_bindings TABLE OUTPUT."""

import argparse
from pathlib import Path

from .functions import functions
from .headers import header
from .table import read


def main() -> None:
    parser = argparse.ArgumentParser(prog="shmem_bindings", description="Generates OpenSHMEM's calls from its table.")
    parser.add_argument("table", type=Path)
    parser.add_argument("output", type=Path, help="the path of shmem.h, of pshmem.h or of a source file")
    arguments = parser.parse_args()
    families, name = read(arguments.table), arguments.output.name
    arguments.output.write_text(header(name, families) if name.endswith(".h") else functions(families))


if __name__ == "__main__":
    main()
