"""One rank is far ahead of the other, and neither may be left waiting for it."""

import os
import subprocess
from pathlib import Path

import pytest


@pytest.mark.parametrize("split", ["0", "1"])
@pytest.mark.parametrize("case", ["freed_receive", "late_cancel", "busy_receiver", "late_start"])
def test_the_job_ends_well(mpiexec, build_program, tmp_path, case, split):
    program = build_program(Path(__file__).with_name("skewed.cpp"))
    done = subprocess.run(
        [mpiexec, "--timeout", "60", "-n", "2", program, case, tmp_path / "signal"],
        env=os.environ | {"WEFT_SPLIT_HOST": split},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (0, "")
