"""Fixtures for the tests that use an installed Weft, which WEFT_TEST_PREFIX names."""

import functools
import os
import signal
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

from tests.launch.jobs import Jobs


@pytest.fixture(scope="session", autouse=True)
def default_signals() -> None:
    """A run in the background or under nohup has signals ignored, which the tests' shells would inherit."""
    for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP, signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)


@pytest.fixture(scope="session")
def prefix() -> Path:
    if "WEFT_TEST_PREFIX" not in os.environ:
        pytest.exit("Set WEFT_TEST_PREFIX to the prefix that Weft is installed in.", returncode=2)
    return Path(os.environ["WEFT_TEST_PREFIX"]).resolve()


@pytest.fixture(scope="session")
def mpiexec(prefix: Path) -> Path:
    return prefix / "bin" / "mpiexec"


@pytest.fixture
def jobs(mpiexec: Path) -> Iterator[Jobs]:
    """Also holds every test to leaving no process behind."""
    started = Jobs(mpiexec)
    yield started
    left = started.processes()
    started.kill_all()
    assert left == {}


@pytest.fixture(scope="session")
def build_program(prefix: Path, tmp_path_factory: pytest.TempPathFactory) -> Callable[..., Path]:
    """build_program(source, *flags) compiles a C, C++ or Fortran file with the installed wrapper, once."""

    @functools.cache
    def build(source: Path, *flags: str) -> Path:
        program = tmp_path_factory.mktemp("program") / source.stem
        wrapper = prefix / "bin" / {".c": "mpicc", ".f90": "mpifort"}.get(source.suffix, "mpicxx")
        subprocess.run([wrapper, source, "-o", program, *flags], check=True)
        return program

    return build
