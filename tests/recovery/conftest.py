from collections.abc import Callable
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def cases(build_program: Callable[..., Path]) -> Path:
    return build_program(HERE / "cases.c")


@pytest.fixture(scope="session")
def chaos(build_program: Callable[..., Path]) -> Path:
    return build_program(HERE / "chaos.c", "-pthread")
