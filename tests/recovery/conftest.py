from collections.abc import Callable
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def cases(build_program: Callable[..., Path]) -> Path:
    return build_program(HERE / "cases.c")
