from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

from tests.launch.jobs import Jobs


@pytest.fixture
def jobs(mpiexec: Path) -> Iterator[Jobs]:
    """Also holds every test to leaving no process behind."""
    started = Jobs(mpiexec)
    yield started
    left = started.processes()
    started.kill_all()
    assert left == {}


@pytest.fixture(scope="session")
def rank(build_program: Callable[..., Path]) -> Path:
    return build_program(Path(__file__).with_name("rank.c"))
