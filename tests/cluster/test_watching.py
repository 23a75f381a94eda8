"""Hooks and `weft top` in a job of several hosts."""

from pathlib import Path

import pytest

from tests.hooks.timeline import Timeline
from tests.launch.jobs import wait_until


@pytest.fixture
def scenes(build_program):
    return build_program(Path(__file__).parents[1] / "hooks" / "scenes.cpp", "-pthread")


def test_top_on_any_host_and_the_hooks_cover_the_whole_job(launcher, scenes, tmp_path):
    go = tmp_path / "go"
    hosts = ["-H", "n2,n3,n4", "--tree-width", 2]
    job = launcher.start(*hosts, "--set", "hook=timing,trace", scenes, "lagging", go, cwd=tmp_path)
    assert job.stdout.readline() == "ready\n"
    [member] = launcher.named("n3", "scenes")

    def shows_traffic(way="tcp"):
        ranks = launcher.weft("n3", "top", member, "--interval", 0.2)["ranks"]
        assert [(rank["host"], rank["transports"]) for rank in ranks] == [("n2", way), ("n3", way), ("n4", way)]
        return all(rank["bytes_received_per_second"] > 0 for rank in ranks)

    wait_until(shows_traffic)
    launcher.weft("n4", "swap", *launcher.named("n4", "scenes"), "tcp:sidecar")
    wait_until(lambda: shows_traffic("tcp:sidecar"))
    go.touch()
    result = launcher.jobs.finish(job)
    assert result.returncode == 0, result.stderr
    assert "the times of scenes, on 3 ranks" in result.stderr
    assert {(sent.track, got.track) for sent, got in Timeline(tmp_path / "weft-trace.pftrace").tagged_arrows()} == {
        ("rank 0 (n2)", "rank 1 (n3)"),
        ("rank 1 (n3)", "rank 2 (n4)"),
        ("rank 2 (n4)", "rank 0 (n2)"),
    }
