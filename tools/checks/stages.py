"""The stages of tools/check. A failure in one does not stop the others."""

import argparse
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from tools.checks import shipping
from tools.checks.steps import CORES, WORK, Command, StepError, meson_tests, pytest_tests, require, succeeds
from tools.checks.tally import Tally

SOURCE_FOLDERS = ["docs", "ipc", "kernel", "plugins", "schemas", "tests", "tools"]
PREFIX = WORK / "prefix"

# The tests are short, so compile time counts for more than run time.
SANITIZED = ["-Doptimization=g", "-Dc_args=-g1", "-Dcpp_args=-g1 -D_GLIBCXX_ASSERTIONS -Wno-tsan"]
BUILDS = {
    "release": ["-Dwerror=true"],
    "address": ["-Db_sanitize=address,undefined", *SANITIZED],
    "thread": ["-Db_sanitize=thread", *SANITIZED],
}
# For clang-tidy. The warnings are g++'s job.
C_FLAGS = ["-std=gnu11", "-D_GNU_SOURCE", "-w"]
CPP_FLAGS = ["-std=c++20", "-D_GNU_SOURCE", "-w"]


def sources(*suffixes: str) -> list[Path]:
    return sorted(path for folder in SOURCE_FOLDERS for path in Path(folder).rglob("*") if path.suffix in suffixes)


def lint(commands: dict[str, Command]) -> Tally:
    """Linters are no test cases: they count only when they fail."""
    with ThreadPoolExecutor(CORES) as pool:
        outcomes = pool.map(succeeds, commands.values())
        return Tally(failures=[name for name, passed in zip(commands, outcomes, strict=True) if not passed])


def build(name: str, target: str) -> Path:
    folder = WORK / name
    if not (folder / "build.ninja").exists():
        require(["meson", "setup", folder, "--prefix", PREFIX, "-Dtests=true", *BUILDS[name]])
    require(["ninja", "-C", folder, "--quiet", "-j", str(CORES), target])
    return folder


@cache
def install() -> Path:
    folder = build("release", "all")
    shutil.rmtree(PREFIX, ignore_errors=True)
    require(["meson", "install", "-C", folder, "--no-rebuild"])
    return folder


def sanitized_tests(name: str, *options: str) -> Tally:
    return meson_tests(build(name, "meson-test-prereq"), "--timeout-multiplier", "2", *options)


def files_of_unit(unit: Path) -> list[Path]:
    """Meson compiles some files as one, through a unit of its own that includes them."""
    if not unit.match("*-unity[0-9]*.cpp"):
        return [unit.resolve()]
    return [Path(name).resolve() for name in re.findall("<(.*)>", unit.read_text())]


def search_flags(folder: Path) -> dict[Path, list[str]]:
    """The include folders and the macros with which each file is built."""
    flags: dict[Path, list[str]] = {}
    for entry in json.loads((folder / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"].replace(" -isystem ", " -isystem"))
        includes = [f"-I{(folder / word[2:]).resolve()}" for word in words if word.startswith("-I")]
        others = [word for word in words if word.startswith(("-D", "-isystem"))]
        flags |= dict.fromkeys(files_of_unit(folder / entry["file"]), includes + others)
    return flags


def style() -> Tally:
    """clang-format, ruff and mypy"""
    python = [sys.executable, "-m"]
    product = [path for path in sources(".py") if path.parts[0] != "tests"]
    return lint(
        {
            "clang-format": ["clang-format-19", "--dry-run", "--Werror", *sources(".c", ".h", ".cpp", ".hpp")],
            "ruff check": [*python, "ruff", "check", *SOURCE_FOLDERS],
            "ruff format": [*python, "ruff", "format", "--diff", *sources(".py")],
            "mypy": [*python, "mypy", "--strict", *product],
        }
    )


def release() -> Tally:
    """the unit and multi-rank tests, optimised and with warnings as errors"""
    return meson_tests(install())


def installed() -> Tally:
    """the pytest tests of the installed launcher, wrappers, tools, manual and ABI"""
    return pytest_tests("tests", WEFT_TEST_PREFIX=PREFIX, WEFT_TEST_BUILD=install())


def address() -> Tally:
    """the unit and multi-rank tests under AddressSanitizer and UBSan"""
    return sanitized_tests("address")


def thread() -> Tally:
    """the same, less the long ones with no threads of their own, under ThreadSanitizer"""
    return sanitized_tests("thread", "--no-suite", "serial")


def tidy() -> Tally:
    """clang-tidy"""
    folder = install()
    # Parsing the standard library anew for each file would take most of the time.
    headers = {name: WORK / f"{name}.pch" for name in ("kernel", "tests")}
    for name, header in headers.items():
        require(["clang++-22", *CPP_FLAGS, "-x", "c++-header", f"tools/precompiled/{name}.hpp", "-o", header])
    built = search_flags(folder)
    # What Meson does not build is compiled against the installed tree by a test.
    outside = [f"-I{PREFIX}/include", f"-I{PREFIX}/include/weft", f"-I{Path.cwd()}"]
    mpich = subprocess.check_output(["pkg-config", "--variable=includedir", "mpich"], text=True).strip()
    commands: dict[str, Command] = {}
    for path in sources(".c", ".cpp"):
        if path.is_relative_to("tests/abi"):
            built[path.resolve()] = [f"-isystem{mpich}"]
        elif path.resolve() not in built and path.with_name("meson.build").exists():
            continue  # it needs a library that is not here
        header = headers["tests" if path.parts[0] == "tests" else "kernel"]
        language = C_FLAGS if path.suffix == ".c" else [*CPP_FLAGS, "-include-pch", str(header)]
        commands[str(path)] = ["clang-tidy-22", "--quiet", path, "--", *language, *built.get(path.resolve(), outside)]
    return lint(commands)


def soak() -> Tally:
    """a job that uses everything for half an hour, under swaps, with flat memory and descriptors"""
    install()
    return pytest_tests("tests/swap/soak.py", "--capture=no", WEFT_TEST_PREFIX=PREFIX)


USUAL = (style, release, installed, address, thread, tidy)
NAMED = (soak, *shipping.STAGES)
STAGES = {stage.__name__: stage for stage in (*USUAL, *NAMED)}


def listing(stages: Iterable[Callable[[], Tally]]) -> str:
    return "\n".join(f"  {stage.__name__:<11}{stage.__doc__}" for stage in stages)


def chosen_stages() -> list[str]:
    parser = argparse.ArgumentParser(
        prog="tools/check",
        description="Builds Weft under build/check and runs its tests and linters.",
        epilog=f"stages:\n{listing(USUAL)}\n\nonly when named, and but for the first as root:\n{listing(NAMED)}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("stages", nargs="*", metavar="STAGE", help="default: all of the first list")
    names: list[str] = parser.parse_args().stages
    for name in set(names) - set(STAGES):
        parser.error(f'there is no stage "{name}". Choose from {", ".join(STAGES)}')
    return names or [stage.__name__ for stage in USUAL]


def main() -> int:
    # The tests expect the defaults, whatever the developer's own settings are.
    for name in [name for name in os.environ if name.startswith("WEFT_")]:
        del os.environ[name]
    os.environ["XDG_CONFIG_HOME"] = str(WORK / "no-settings")

    total = Tally()
    for name in chosen_stages():
        print(f"== {name}: {STAGES[name].__doc__}")
        start = time.monotonic()
        try:
            tally = STAGES[name]()
        except StepError as error:
            tally = Tally(failures=[str(error)])
        print(f"== {name} took {time.monotonic() - start:.0f} s ({tally})\n")
        total.add(tally, name)
    for failure in total.failures:
        print(f"FAILED {failure}")
    print(total)
    return 1 if total.failures else 0


if __name__ == "__main__":
    sys.exit(main())
