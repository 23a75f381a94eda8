from pathlib import Path

import pytest

from tests.tools.installation import Installation


@pytest.fixture(scope="session")
def weft(prefix):
    if not (prefix / "bin/oshcc").exists():
        pytest.skip("OpenSHMEM was not built")
    return Installation(prefix)


@pytest.fixture(scope="session")
def life(weft, build_program):
    return build_program(Path(__file__).with_name("life.c"), "-lweft-shmem")
