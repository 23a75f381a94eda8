"""stdin, stdout and stderr across a tree of agents."""

import contextlib
import hashlib
import os
import pty
import random
import subprocess
from collections import Counter

import pytest

from tests.launch.jobs import sorted_lines, status_field, wait_until

CHAIN = ["-H", "n1,n2:2,n3,n4:2", "--tree-width", 1]


@pytest.mark.parametrize(("length", "count"), [(100, 3000), (300_000, 3)])
def test_lines_stay_whole_and_in_their_streams(launcher, length, count):
    write = f"head -c {length * count} /dev/zero | tr '\\0' $PMI_RANK | fold -w {length}; echo; echo $PMI_RANK >&2"
    result = launcher.run(*CHAIN, "-l", "sh", "-c", write)
    assert Counter(result.stdout.splitlines()) == {f"[{rank}] {str(rank) * length}": count for rank in range(6)}
    assert sorted(result.stderr.splitlines()) == [f"[{rank}] {rank}" for rank in range(6)]


def test_a_stalled_reader_holds_all_hosts_back_and_its_end_ends_the_job(launcher):
    job = launcher.start(*CHAIN, "yes")
    wait_until(lambda: len(launcher.jobs.named("yes")) == 6)
    writers, agents = launcher.jobs.named("yes"), launcher.jobs.named("weft-agent")
    wait_until(lambda: all(status_field(pid, "State") == "S" for pid in [*writers, *agents] * 3))
    assert all(int(status_field(pid, "VmHWM")) < 20_000 for pid in agents)
    job.stdout.close()
    assert (job.wait(), job.stderr.read()) == (141, "")


@pytest.mark.parametrize("kind", ["file", "pipe"])
def test_stdin_reaches_a_distant_rank_0_alone(launcher, tmp_path, kind):
    text = random.Random(1).randbytes(500_000).hex()
    (tmp_path / "input").write_text(text)
    with (tmp_path / "input").open() as file:
        flags = ["-hosts", "n2,n3", "--tree-width", 1, "-H", "n3", "md5sum", ":", "md5sum", ":", "md5sum"]
        job = launcher.start(*flags, stdin=file if kind == "file" else subprocess.PIPE)
        result = launcher.jobs.finish(job, None if kind == "file" else text)
    assert sorted_lines(result) == sorted(f"{hashlib.md5(each.encode()).hexdigest()}  -" for each in [text, "", ""])


def test_input_that_nobody_reads_does_not_keep_the_job(launcher):
    with open("/dev/zero") as endless:
        assert sorted_lines(launcher.run("-H", "n2,n3", "echo", "done", stdin=endless)) == ["done"] * 2


def test_a_distant_rank_can_prompt_at_a_terminal(launcher, rank):
    terminal, far_end = pty.openpty()
    os.set_blocking(terminal, False)
    shown = bytearray()

    def shows(text):
        with contextlib.suppress(BlockingIOError):
            shown.extend(os.read(terminal, 100))
        return text in shown

    script = f"[ -t 1 ] && {rank} prompt && echo $(wc -c) more"
    job = launcher.start("-H", "n2,n3", "sh", "-c", script, stdin=far_end, stdout=far_end, stderr=far_end)
    wait_until(lambda: shows(b"number? "))
    os.write(terminal, b"7\n")
    wait_until(lambda: shows(b"rank 1 got 7"))
    os.write(terminal, b"line\nhalf\x04\x04")
    wait_until(lambda: shows(b"9 more"))
    assert launcher.jobs.finish(job).returncode == 0
    os.close(terminal)
    os.close(far_end)
