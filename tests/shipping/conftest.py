"""debian.py, rpm.py and dist.py are run only by the stages of tools/check that bear their names."""

import os
from pathlib import Path

import pytest

from tests.shipping.root import Root
from tests.tools.installation import Installation
from tools.packages.staging import Build


def named_folder(variable):
    if variable not in os.environ:
        pytest.skip(f"needs {variable}, which tools/check sets")
    return Path(os.environ[variable]).resolve()


@pytest.fixture(scope="session")
def weft(prefix):
    return Installation(prefix)


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    """The one from which the prefix was installed."""
    return Build(named_folder("WEFT_TEST_BUILD"), tmp_path_factory.mktemp("installed"))


@pytest.fixture(scope="session")
def built_packages():
    return named_folder("WEFT_TEST_PACKAGES")


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    with Root.copy_of(named_folder("WEFT_TEST_ROOT"), tmp_path_factory.mktemp("debian")) as copy:
        yield copy
