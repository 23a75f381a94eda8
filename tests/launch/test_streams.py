"""Input reaches rank 0, and output reaches the user whole, promptly and in bounded memory."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.launch.jobs import PATIENCE, sorted_lines, status_field, wait_until

WRITE_LINES = """
import os, random
rank = int(os.environ["PMI_RANK"])
pieces = random.Random(rank)
for length in [0, 1, 100, 4096, 70_000, 3_000_000, 5] * 2:
    line = str(rank).encode() * length + b"\\n"
    while line:
        line = line[os.write(1 + rank % 2, line[: pieces.randrange(1, 50_000)]) :]
"""


def test_rank_0_has_the_real_stdin_and_the_others_none(jobs, tmp_path):
    (tmp_path / "input").touch()
    with (tmp_path / "input").open() as file:
        result = jobs.run("-n", 2, "-l", "readlink", "/proc/self/fd/0", stdin=file)
    assert sorted_lines(result) == [f"[0] {tmp_path.resolve()}/input", "[1] /dev/null"]


def test_large_input_and_binary_output_pass_unchanged(jobs, tmp_path):
    data = os.urandom(5_000_000)
    (tmp_path / "input").write_bytes(data)
    with (tmp_path / "input").open() as source, (tmp_path / "output").open("w") as target:
        assert jobs.run("-n", 3, "cat", stdin=source, stdout=target).returncode == 0
    assert (tmp_path / "output").read_bytes() == data


@pytest.mark.parametrize("errors", [subprocess.PIPE, subprocess.STDOUT], ids=["apart", "together"])
def test_lines_never_mix_however_long(jobs, errors):
    result = jobs.run("-n", 4, sys.executable, "-S", "-c", WRITE_LINES, stderr=errors)
    lines = (result.stdout + (result.stderr or "")).splitlines()
    for digit in "0123":
        own = [line for line in lines if line.startswith(digit)]
        assert [line.count(digit) for line in own] == [1, 100, 4096, 70_000, 3_000_000, 5] * 2
    assert len(lines) == 4 * 14


def test_a_line_written_slowly_stays_whole(jobs):
    script = "for piece in 1 2 3; do printf $PMI_RANK; sleep 0.05; done; echo"
    # A writer that stalls for a second has its line broken.
    wait_until(lambda: sorted_lines(jobs.run("-n", 3, "sh", "-c", script)) == ["000", "111", "222"])


def test_last_lines_without_a_newline_stay_apart(jobs):
    assert jobs.run("-n", 3, "printf", "end").stdout == "end\nend\nend"


def test_a_rank_keeps_its_order_when_both_streams_go_to_one_place(jobs):
    result = jobs.run("-n", 1, "sh", "-c", "for i in 1 2 3; do echo o$i; echo e$i >&2; done", stderr=subprocess.STDOUT)
    assert result.stdout.split() == ["o1", "e1", "o2", "e2", "o3", "e3"]


@pytest.mark.parametrize(
    ("flag", "output", "errors"),
    [("-l", "[1] ", "[1] "), ("--tag-output", "[1,1]<stdout>:", "[1,1]<stderr>:")],
)
def test_lines_can_be_labelled(jobs, flag, output, errors):
    result = jobs.run(flag, "true", ":", "sh", "-c", "printf 'a\\n\\nb'; echo c >&2")
    assert (result.stdout, result.stderr) == (f"{output}a\n{output}\n{output}b", f"{errors}c\n")


def test_a_prompt_appears_and_does_not_hold_others_up_for_ever(jobs, tmp_path):
    asking = ["sh", "-c", "printf 'name? '; read name; echo hello $name"]
    telling = ["sh", "-c", f"until [ -e {tmp_path}/go ]; do sleep 0.02; done; echo news"]
    job = jobs.start(*asking, ":", *telling, stdin=subprocess.PIPE)
    assert job.stdout.read(6) == "name? "
    (tmp_path / "go").touch()
    assert job.stdout.read(6) == "\nnews\n"
    assert jobs.finish(job, "you\n").stdout == "hello you\n"


def test_text_printed_before_an_abort_is_kept(jobs, rank):
    lines = jobs.run("-n", 3, rank, "abort_with", 1, stderr=subprocess.STDOUT).stdout.splitlines()
    assert sorted(lines[:-1]) == ["line from 0", "line from 1", "line from 2", "unfinished"]
    assert lines[-1].startswith("mpiexec: rank 2 ")


def test_rank_0_gets_to_explain_an_abort_that_another_rank_reaches_first(jobs, rank):
    late = ["sh", "-c", f"sleep 0.02; exec {rank} abort_everywhere"]
    # A machine may stall for longer than the time that last words get.
    wait_until(lambda: jobs.run(*late, ":", rank, "abort_everywhere").stdout == "usage\n")


def test_an_abort_flushes_cout(jobs, build_program):
    result = jobs.run("-n", 1, build_program(Path(__file__).with_name("unsynchronized.cpp")))
    assert (result.returncode, result.stdout) == (3, "from cout\n")


def test_python_output_survives_a_sudden_end(jobs):
    jobs.environment.pop("PYTHONUNBUFFERED", None)
    result = jobs.run("-n", 1, sys.executable, "-c", "import os; print('kept'); os._exit(1)")
    assert result.stdout == "kept\n"


@pytest.mark.parametrize("reading", [False, True], ids=["stalled reader", "eager reader"])
@pytest.mark.parametrize("writer", [["yes"], ["cat", "/dev/zero"]], ids=["lines", "endless line"])
def test_memory_stays_bounded(jobs, writer, reading):
    job = jobs.start("-n", 4, "--grace", 0.1, *writer)
    for _ in range(100 if reading else 1):
        assert len(job.stdout.buffer.read(1 << 20)) == 1 << 20
    time.sleep(0.2)
    [agent] = jobs.named("weft-agent")
    assert int(status_field(agent, "VmHWM")) < 16 << 10
    job.terminate()
    assert job.wait(PATIENCE) == 143


def test_a_stalled_reader_does_not_keep_a_failed_job_running(jobs):
    job = jobs.start("-n", 2, "yes")
    wait_until(lambda: len(jobs.named("yes")) == 2)
    os.kill(jobs.named("yes")[0], signal.SIGKILL)
    wait_until(lambda: not jobs.named("yes"))
    assert jobs.finish(job).returncode == 137


def test_a_late_reader_gets_everything(jobs):
    job = jobs.start("-n", 3, "seq", 20_000)
    time.sleep(1.2)
    assert sorted_lines(jobs.finish(job)) == sorted([str(number + 1) for number in range(20_000)] * 3)


def test_a_closed_pipe_ends_the_job_in_silence(jobs):
    result = jobs.run_command("bash", "-o", "pipefail", "-c", f"{jobs.mpiexec} yes : sleep 100 | head -n 1")
    assert (result.returncode, result.stdout, result.stderr) == (141, "y\n", "")


def test_output_that_cannot_be_written_is_a_failure(jobs):
    with open("/dev/full", "w") as full:
        result = jobs.run("-n", 2, "echo", "text", stdout=full)
    assert (result.returncode, result.stderr) == (
        1,
        "mpiexec: cannot write the job's output: No space left on device\n",
    )
