from collections.abc import Callable
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def rank(build_program: Callable[..., Path]) -> Path:
    return build_program(Path(__file__).with_name("rank.c"))
