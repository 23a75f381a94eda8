import pytest

from tests.tools.installation import HELLO, Installation


@pytest.fixture(scope="session")
def weft(prefix):
    return Installation(prefix)


@pytest.fixture(scope="session")
def hello(build_program):
    return build_program(HELLO)
