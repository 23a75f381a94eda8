"""`weft ps` and `weft status`, and how they find a job."""

import json
import os
from pathlib import Path

import pytest

from tests.launch.jobs import wait_until


def test_a_job_is_listed_while_it_runs_and_found_by_any_of_its_pids(site):
    job = site.start(3, "pending", flags=("--set", "split_host=2", "--transport", "tcp:sidecar"))
    listed = site.listed_jobs()[job.pid]
    assert (listed["size"], listed["nodes"], listed["transport"]) == (3, 2, f"tcp@{site.version}:sidecar")
    assert listed["command"] == f"{site.traffic} {site.go} pending"
    assert [str(job.pid), "3", "2"] in [line.split()[:3] for line in site.weft("ps").splitlines()]

    ranks = job.ranks()
    assert [(rank["rank"], rank["node"], rank["state"]) for rank in ranks] == [
        (0, 0, "running"),
        (1, 0, "running"),
        (2, 1, "running"),
    ]
    assert sorted(rank["pid"] for rank in ranks) == sorted(site.jobs.named("traffic"))
    assert ranks[2]["transport"]["bytes_sent"] > 0
    for rank in ranks:
        assert f"PMI_RANK={rank['rank']}\0" in Path(f"/proc/{rank['pid']}/environ").read_text()
        assert Path(f"/proc/{rank['transport']['sidecar_pid']}/comm").read_text() == "weft-sidecar\n"
        assert json.loads(site.weft("status", rank["pid"], "--json"))["pid"] == job.pid
    rows = [line.split()[:6] for line in site.weft("status", job.pid).splitlines()]
    last = ranks[2]
    assert rows[-1] == [
        "2",
        str(last["pid"]),
        "1",
        "running",
        f"tcp@{site.version}",
        str(last["transport"]["sidecar_pid"]),
    ]

    job.finish()
    assert job.pid not in site.listed_jobs()
    assert f"there is no process {job.pid}" in site.complaint("status", job.pid)


def test_a_large_job_that_has_not_begun_has_a_status(site):
    size = 400  # its answers do not fit in a socket
    job = site.launch("-n", size, "sleep", 60)
    wait_until(lambda: job.pid in site.listed_jobs() and all(rank["pid"] for rank in job.ranks()))
    assert job.states() == ["starting"] * size
    assert "MPI has not been initialized yet" in site.complaint("swap", job.pid, "tcp")
    job.process.terminate()
    site.jobs.finish(job.process)


@pytest.mark.skipif("WEFT_AGENT" in os.environ, reason="the tests themselves run in a job")
def test_a_process_outside_any_job_is_refused(site):
    assert "is not part of a job" in site.complaint("swap", os.getpid(), "tcp")


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_another_users_job_is_out_of_reach(site):
    # Through a descriptor, since that user may not be able to enter the installation's folder.
    with site.jobs.mpiexec.open() as program:
        path = f"/proc/self/fd/{program.fileno()}"
        options = {"user": 54321, "cwd": "/", "pass_fds": [program.fileno()]}
        job = site.jobs.start_command(path, "-n", 1, "/bin/sh", "-c", "echo ready; exec /bin/sleep 60", **options)
    assert job.stdout.readline() == "ready\n"
    assert job.pid not in site.listed_jobs()
    assert "belongs to another user" in site.complaint("swap", job.pid, "tcp")
    job.terminate()
    site.jobs.finish(job)
