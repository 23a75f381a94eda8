"""The `weft` command, on any host of a job."""

from pathlib import Path

import pytest

from tests.launch.jobs import wait_until
from tests.swap.steered import LIBRARIES


@pytest.fixture
def traffic(build_program, tmp_path):
    """A program that checks its messages until the file `go` exists."""
    return [
        build_program(Path(__file__).parents[1] / "swap" / "traffic.cpp", "-O2", "-std=c++17", "-pthread"),
        tmp_path / "go",
        "mixed",
        1,
    ]


def wait_for_traffic(launcher, pid):
    def received():
        return [rank["transport"]["bytes_received"] for rank in launcher.weft("n1", "status", pid)["ranks"]]

    before = received()
    wait_until(lambda: all(now > then + 10000 for now, then in zip(received(), before, strict=True)))


def finish(launcher, job, go):
    go.touch()
    result = launcher.jobs.finish(job)
    assert (result.returncode, result.stderr) == (0, "")


def test_any_host_shows_and_swaps_the_whole_job(launcher, traffic):
    job = launcher.start("-H", "n2,n3,n4", "--tree-width", 2, *traffic)
    assert job.stdout.readline() == "ready\n"
    wait_for_traffic(launcher, job.pid)
    [listed] = launcher.weft("n4", "ps")["jobs"]
    assert (listed["size"], listed["nodes"], listed["pid"]) == (3, 3, *launcher.named("n4", "mpiexec"))

    [member] = launcher.named("n3", "traffic")
    assert launcher.weft("n3", "swap", member, "tcp:sidecar")["ranks"] == 3
    ranks = launcher.weft("n4", "status", listed["pid"])["ranks"]
    assert [(rank["host"], rank["node"], rank["state"], rank["transport"]["placement"]) for rank in ranks] == [
        (host, node, "running", "sidecar") for node, host in enumerate(["n2", "n3", "n4"])
    ]
    assert ranks[1]["pid"] == member
    wait_for_traffic(launcher, job.pid)
    finish(launcher, job, traffic[1])


def test_one_job_runs_over_tcp_then_ucx_then_ofi_then_tcp(launcher, sshd, prefix, traffic):
    if not all(list(prefix.glob(f"lib*/**/transport-{name}-*.descriptor")) for name in ("ucx", "ofi")):
        pytest.skip("ucx or ofi was not built")
    launcher.flags = []
    job = launcher.start("-H", "n1,n2", *traffic, env=LIBRARIES["ucx-tcp"] | LIBRARIES["ofi-tcp"])
    assert job.stdout.readline() == "ready\n"
    wait_for_traffic(launcher, job.pid)
    for former, name in [("tcp", "ucx"), ("ucx", "ofi"), ("ofi", "tcp")]:
        swapped = launcher.weft("n1", "swap", job.pid, name, "--timeout", 25)
        assert [swapped[end].split("@")[0] for end in ("from", "to")] == [former, name]
        wait_for_traffic(launcher, job.pid)
    finish(launcher, job, traffic[1])
