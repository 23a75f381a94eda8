from pathlib import Path

import pytest

from tests.launch.jobs import Jobs
from tests.swap.steered import Site


@pytest.fixture(scope="session")
def traffic(build_program):
    return build_program(Path(__file__).with_name("traffic.cpp"), "-O2", "-std=c++17", "-pthread")


@pytest.fixture
def site(jobs: Jobs, prefix: Path, traffic: Path, tmp_path: Path) -> Site:
    return Site(jobs, prefix, traffic, tmp_path)
