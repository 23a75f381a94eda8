"""Builds Weft's packages from this source tree."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from tools.packages import debian, rpm
from tools.packages.split import SOURCE, PackagingError, read_packages

BUILDERS = {"deb": debian.build, "rpm": rpm.build}


def main() -> None:
    extras = sorted({package.extra for package in read_packages().values()} - {""})
    parser = argparse.ArgumentParser(prog="packaging/build", description=__doc__)
    parser.add_argument("format", choices=BUILDERS)
    parser.add_argument("-o", "--output", type=Path, metavar="FOLDER", help="default: build/FORMAT")
    parser.add_argument(
        "--with", dest="extras", action="append", default=[], choices=extras, help="also build the packages for this"
    )
    arguments = parser.parse_args()
    output = (arguments.output or SOURCE / "build" / arguments.format).absolute()
    name, address = os.environ.get("DEBFULLNAME", "Weft authors"), os.environ.get("DEBEMAIL", "nobody@weft.invalid")
    BUILDERS[arguments.format](output, arguments.extras, f"{name} <{address}>")
    print(f"The packages are in {output}")


try:
    main()
except (PackagingError, OSError, subprocess.CalledProcessError) as error:
    sys.exit(f"packaging/build: {error}")
