"""What the stages of tools/check are made of."""

import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from tools.checks.tally import Tally, count_meson, count_pytest

WORK = Path("build/check").absolute()
CORES = len(os.sched_getaffinity(0))

# Some tests ask for more memory than there is, and expect an error. GCC 12's runtime misreads a plugin's thread-local
# storage if that lies 16 bytes into a page, and its leak check then crashes.
SANITIZER_OPTIONS = {
    "ASAN_OPTIONS": "allocator_may_return_null=1:intercept_tls_get_addr=0",
    "UBSAN_OPTIONS": "halt_on_error=1:print_stacktrace=1",
    "TSAN_OPTIONS": "halt_on_error=1:allocator_may_return_null=1:intercept_tls_get_addr=0",
}

Command = Sequence[str | Path]


class StepError(Exception):
    """A step without which its stage cannot go on has failed."""


def succeeds(command: Command) -> bool:
    """Runs a command, and shows its output only if it fails."""
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
    if result.returncode != 0:
        print(result.stdout.decode(errors="replace"), end="")
    return result.returncode == 0


def require(command: Command) -> None:
    if not succeeds(command):
        raise StepError(" ".join(map(str, command)))


def run_tests(command: Command, report: Path, count: Callable[[Path], Tally], variables: dict[str, str]) -> Tally:
    report.unlink(missing_ok=True)
    status = subprocess.run(command, env=os.environ | variables, stdin=subprocess.DEVNULL, check=False).returncode
    tally = count(report) if report.exists() else Tally()
    if not tally.failures and (status != 0 or tally.passed == 0):
        tally.failures.append(f"the runner ended with status {status} after {tally.passed} tests")
    return tally


def meson_tests(folder: Path, *options: str) -> Tally:
    command: Command = ["meson", "test", "-C", folder, "--no-rebuild", "--print-errorlogs", *options]
    return run_tests(command, folder / "meson-logs/testlog.json", count_meson, SANITIZER_OPTIONS)


def pytest_tests(tests: str, *options: str, **variables: Path) -> Tally:
    report = WORK / "pytest.xml"
    command = [sys.executable, "-m", "pytest", "--quiet", f"--junitxml={report}", *options, tests]
    return run_tests(command, report, count_pytest, {name: str(path) for name, path in variables.items()})
