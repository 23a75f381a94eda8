"""The steps that debian/rules and the RPM spec share. Each is given the names of the packages that are being built."""

import argparse
import sys
import tempfile
from pathlib import Path

from tools.packages import debian, rpm
from tools.packages.split import PackagingError, meson_options, read_packages
from tools.packages.staging import Build


def main() -> None:
    known = read_packages()
    parser = argparse.ArgumentParser(prog="python3 -m tools.packages", description=__doc__)
    parser.add_argument("step", choices=["meson-options", "debian-version", "stage-debian", "stage-rpm"])
    parser.add_argument("packages", nargs="+", choices=known, metavar="PACKAGE")
    parser.add_argument("--build", type=Path, help="Meson's build folder")
    parser.add_argument("--into", type=Path, help="the debian folder, or RPM's build root")
    parser.add_argument("--libraries", type=Path, help="the system's folder for libraries")
    arguments = parser.parse_args()
    packages = [known[name] for name in arguments.packages]

    if arguments.step == "meson-options":
        print(*meson_options(packages))
    elif arguments.step == "debian-version":
        print(*map(debian.version, packages))
    elif not (arguments.build and arguments.into and arguments.libraries):
        parser.error(f"{arguments.step} needs --build, --into and --libraries")
    else:
        with tempfile.TemporaryDirectory() as scratch:
            build = Build(arguments.build, Path(scratch))
            if left := build.unpackaged(list(known.values())):
                raise PackagingError("no package has the install tag of " + ", ".join(map(str, left)))
            stage_all = debian.stage_all if arguments.step == "stage-debian" else rpm.stage_all
            stage_all(packages, build, arguments.into, arguments.libraries)


try:
    main()
except PackagingError as error:
    sys.exit(f"tools.packages: {error}")
