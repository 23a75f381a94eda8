"""`weft top`. Its figures depend on the machine's load, so a test waits for a frame that shows what it expects."""

import contextlib
import fcntl
import json
import os
import pty
import re
import select
import signal
import struct
import termios

import pytest

from tests.launch.jobs import PATIENCE, wait_until


@contextlib.contextmanager
def running(stage, ranks, scene, **settings):
    go = stage.folder / "go"
    job = stage.start(ranks, scene, go, **settings)
    assert job.stdout.readline() == "ready\n"
    yield job
    go.touch()
    result = stage.jobs.finish(job)
    assert (result.returncode, result.stderr) == (0, "")


def top(stage, job, *flags):
    result = stage.jobs.finish(stage.weft("top", job.pid, "--interval", 0.2, *flags))
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def frame_with(stage, job, condition):
    frames = []
    wait_until(lambda: frames.append(json.loads(top(stage, job, "--json"))) or condition(frames[-1]))
    return frames[-1]


def test_the_rank_that_the_others_wait_for_stands_out(stage):
    with running(stage, 3, "lagging", split_host=2) as job:
        frame = frame_with(stage, job, lambda frame: frame.get("slowest") == 2 and frame["calls_per_second"] > 300)
        assert [rank["transports"] for rank in frame["ranks"]] == ["shm+tcp", "shm+tcp", "tcp"]
        assert frame["ranks"][2]["mpi_share"] < frame["ranks"][0]["mpi_share"] <= 1
        assert frame["bytes_sent_per_second"] == pytest.approx(
            sum(rank["bytes_sent_per_second"] for rank in frame["ranks"]), rel=1e-3
        )
        calls = {call["name"]: call for call in frame["calls"]}
        assert calls.keys() == {"MPI_Put", "MPI_Win_flush", "MPI_Sendrecv_replace", "MPI_Allreduce"}
        exchange = calls["MPI_Sendrecv_replace"]
        assert exchange["bytes_per_second"] == pytest.approx(1000 * exchange["calls_per_second"], rel=0.2)
        wait_until(lambda: re.search(r"\nSlowest: rank 2 .*\n>    2 ", top(stage, job), re.DOTALL))


def test_a_call_that_began_before_the_watch_counts_and_queues_show(stage):
    with running(stage, 2, "stuck") as job:
        frame = frame_with(
            stage,
            job,
            lambda seen: seen["ranks"][0].get("mpi_share", 0) > 0.7 and seen["ranks"][1].get("mpi_share") == 0,
        )
        waiting, absent = frame["ranks"]
        assert (waiting["posted"], waiting["unexpected"], waiting["unexpected_bytes"]) == (3, 3, 300)
        assert (absent["mpi_share"], absent["transports"], frame["slowest"]) == (0, "shm", 1)
        assert "\x1b" not in top(stage, job)


def test_a_stopped_rank_is_the_slowest(stage):
    with running(stage, 2, "stuck") as job:
        pid = frame_with(stage, job, lambda frame: True)["ranks"][0]["pid"]
        viewer = stage.weft("top", job.pid, "--interval", 0.05, "--json", "--count", 0)
        viewer.stdout.readline()
        os.kill(pid, signal.SIGSTOP)
        frame = next(frame for frame in map(json.loads, viewer.stdout) if "mpi_share" not in frame["ranks"][0])
        os.kill(pid, signal.SIGCONT)
        assert (frame["slowest"], frame["ranks"][0]["state"]) == (0, "not answering")
    assert stage.jobs.finish(viewer).returncode == 0


def read_until(terminal, pattern):
    shown = b""
    while not re.search(pattern, shown):
        assert select.select([terminal], [], [], PATIENCE)[0], shown
        shown += os.read(terminal, 65536)
    return shown


@pytest.mark.parametrize("ending", ["key", "signal", "job"])
def test_a_terminal_gets_a_live_view_and_is_left_as_it_was(stage, ending):
    outer, inner = pty.openpty()
    fcntl.ioctl(inner, termios.TIOCSWINSZ, struct.pack("4H", 11, 60, 0, 0))
    modes = termios.tcgetattr(inner)
    with running(stage, 3, "stuck") as job:
        viewer = stage.weft("top", job.pid, "-i", 0.1, stdin=inner, stdout=inner, env={"TERM": "xterm", "NO_COLOR": ""})
        shown = read_until(outer, rb"(?s)\x1b\[9H\x1b\[1;97;41m>    1 .*1-2 of 3")
        assert {len(line) for line in re.findall(rb"m([^\x1b]+)\x1b\[0m", shown)} == {60}
        os.write(outer, b"s\x1b[B")
        read_until(outer, rb"sorts by time in MPI  arrows scroll: 2-3 of 3")
        if ending != "job":
            os.write(outer, b"q") if ending == "key" else viewer.terminate()
            read_until(outer, rb"\x1b\[\?1049l")
    if ending == "job":
        read_until(outer, rb"\x1b\[\?1049lJob \d+ has ended")
    assert stage.jobs.finish(viewer).returncode == 0
    assert termios.tcgetattr(inner) == modes
    os.close(outer)
    os.close(inner)
