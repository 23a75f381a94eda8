"""The command line for the other ABIs, which Meson runs: python3 -m bindings.abi PRODUCT TABLE ABI OUTPUT."""

import argparse
import sys
from pathlib import Path

from . import abi_table, table
from .__main__ import write
from .abi_calls import array_calls, calls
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
            return
        if arguments.product == "cxx":
            texts = dict(zip(("methods.hpp", "methods.cpp"), bindings(api, abi), strict=True))
        else:
            texts = {
                "dialect.hpp": dialect(api, abi, arguments.abi.name),
                "calls.cpp": calls(api, abi),
                "array_calls.cpp": array_calls(api, abi),
                "symbols.c": symbols(abi),
            }
        for name, text in texts.items():
            write(arguments.output / f"{arguments.abi.name}_{name}", text)
    except table.TableError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
