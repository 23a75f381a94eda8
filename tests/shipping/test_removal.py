"""A job whose installation is upgraded or removed under it."""

import json
import os
import shutil
import signal
from pathlib import Path

import pytest

from tests.launch.jobs import wait_until


def remove(prefix):
    shutil.rmtree(prefix)


def replace_with_another_release(prefix):
    for path in [*prefix.glob("lib/weft/plugins/*"), *prefix.glob("libexec/weft/*")]:
        path.unlink()
    (prefix / "libexec/weft/weft-sidecar").symlink_to(shutil.which("false"))


@pytest.mark.parametrize("change", [remove, replace_with_another_release])
def test_a_job_keeps_the_plugins_and_the_sidecar_that_it_began_with(weft, jobs, tmp_path, change):
    doomed = weft.copied_to(tmp_path / "prefix")
    doomed.run("mpicc", Path(__file__).with_name("solver.c"), "-o", tmp_path / "solver")
    variables = {"UNTIL": str(tmp_path / "go"), "WEFT_SPLIT_HOST": "1", "WEFT_TRANSPORT": "tcp:sidecar"}
    job = jobs.start_command(doomed.prefix / "bin/mpiexec", "-n", 2, tmp_path / "solver", env=variables)
    assert job.stdout.readline() == "ready\n"

    def sidecar():
        return json.loads(weft.run("weft", "status", str(job.pid), "--json"))["ranks"][0]["transport"]["sidecar_pid"]

    change(doomed.prefix)
    victim = sidecar()
    os.kill(victim, signal.SIGKILL)
    wait_until(lambda: sidecar() not in (0, victim))
    (tmp_path / "go").touch()
    result = jobs.finish(job)
    assert (result.returncode, result.stderr) == (0, "")
    assert (tmp_path / "go").read_text() == "10"
