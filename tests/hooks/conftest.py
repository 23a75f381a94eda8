from pathlib import Path

import pytest

from tests.hooks.stage import Stage


@pytest.fixture
def stage(jobs, build_program, tmp_path):
    return Stage(jobs, build_program(Path(__file__).with_name("scenes.cpp"), "-pthread"), tmp_path)
