"""The command line for the other ABIs, which Meson runs: python3 -m bindings.abi PRODUCT TABLE ABI OUTPUT."""

import argparse
import sys
from pathlib import Path

from . import abi_table, table
from .__main__ import write
from .abi_calls import calls
from .abi_cxx import bindings
from .abi_header import header, symbols
from .abi_rules import dialect


def main() -> None:
    parser = argparse.ArgumentParser(prog="bindings.abi", description="Generates the MPICH ABI or the Open MPI ABI.")
    parser.add_argument("product", choices=["header", "library", "cxx"])
    parser.add_argument("table", type=Path, help="the folder of .api files")
    parser.add_argument("abi", type=Path, help="the ABI's folder in schemas/abi")
    parser.add_argument("output", type=Path, help="the folder to write to")
    arguments = parser.parse_args()
    try:
        api = table.read(arguments.table)
        abi = abi_table.read(arguments.abi, api)
        if arguments.product == "header":
            write(arguments.output / "mpi.h", header(api, abi))
        elif arguments.product == "cxx":
            for name, text in zip(("methods.hpp", "methods.cpp"), bindings(api, abi), strict=True):
                write(arguments.output / name, text)
        else:
            write(arguments.output / "dialect.hpp", dialect(api, abi, arguments.abi.name))
            write(arguments.output / "calls.cpp", calls(api, abi))
            write(arguments.output / "symbols.c", symbols(abi))
    except table.TableError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
