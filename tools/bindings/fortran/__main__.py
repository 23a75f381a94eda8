"""The command line, which Meson runs: python3 -m bindings.fortran PRODUCT TABLE OUTPUT."""

import argparse
import sys
from pathlib import Path

from .. import abi_table, table
from ..__main__ import write
from .foreign import Mpich, OpenMpi
from .library import Library
from .modules import include_file, modules
from .procedures import procedures

_PRODUCTS = {"mpif.h": include_file, "modules": modules, "standard": Library().source}
_OTHER_ABIS = {"mpich": Mpich, "openmpi": OpenMpi}


def main() -> None:
    parser = argparse.ArgumentParser(prog="bindings.fortran", description="Generates the Fortran bindings of MPI.")
    parser.add_argument("product", choices=[*_PRODUCTS, *_OTHER_ABIS], help="an interface, or the ABI of a library")
    parser.add_argument("table", type=Path, help="the folder of .api files")
    parser.add_argument("output", type=Path, help="the file to write")
    arguments = parser.parse_args()
    try:
        api = table.read(arguments.table)
        generate = _PRODUCTS.get(arguments.product)
        if generate is None:
            abi = abi_table.read(arguments.table.parent / "abi" / arguments.product, api)
            generate = _OTHER_ABIS[arguments.product](abi).source
        write(arguments.output, generate(api, procedures(api, arguments.table)))
    except table.TableError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
