import pytest

from tests.tools.installation import Installation


@pytest.fixture(scope="session")
def weft(prefix):
    return Installation(prefix)
