"""However a job ends, it ends soon, says why once, and leaves nothing."""

import os
import signal
import time
from pathlib import Path

import pytest

from tests.launch.jobs import expect_failure, kill_together, sorted_lines, wait_until

SHELL = ["sh", "-c", '"$@" 2>/dev/null; exit', "sh"]


def rank_name(number):
    return rf"rank {number} \(\S+, pid \d+\)"


def start_script(jobs, script, *flags, **options):
    """Starts two ranks, and waits until each has printed a line."""
    job = jobs.start("-n", 2, *flags, "sh", "-c", script, **options)
    assert job.stdout.readline() == job.stdout.readline() == "ready\n"
    return job


def test_a_crash_ends_the_job_and_is_named(jobs, rank):
    result = jobs.run("-n", 3, rank, "crash")
    expect_failure(result, 139, rf"{rank_name(2)} was killed by signal 11 \(Segmentation fault\)")
    assert result.stdout == "last words\n"


@pytest.mark.parametrize("wrapper", [[], SHELL], ids=["plain", "wrapped"])
@pytest.mark.parametrize(("code", "status"), [(0, 1), (7, 7)])
def test_an_exit_without_finalize_ends_the_job(jobs, rank, wrapper, code, status):
    for _ in range(5):  # mpiexec waits only 250 ms for a wrapper's status
        result = jobs.run("-n", 3, *wrapper, rank, "exit_with", code)
        if not wrapper or "ended without" not in result.stderr:
            break
    expect_failure(result, status, f"{rank_name(2)} exited with status {code} without calling MPI_Finalize")


def test_a_wrapper_that_lives_on_does_not_hide_a_failure(jobs, rank):
    result = jobs.run("-n", 2, "sh", "-c", f"{rank} exit_with 0; sleep 100")
    expect_failure(result, 1, f"{rank_name(1)} ended without calling MPI_Finalize")


def test_a_forked_child_does_not_hide_a_failure(jobs, rank):
    result = jobs.run("-n", 2, "sh", "-c", f"{rank} exit_leaving_a_child; sleep 100")
    expect_failure(result, 1, f"{rank_name(1)} ended without calling MPI_Finalize")


@pytest.mark.parametrize(("code", "status"), [(42, 42), (0, 0), (-1, 255), (256, 1)])
def test_abort_sets_the_status(jobs, rank, code, status):
    expect_failure(jobs.run("-n", 3, rank, "abort_with", code), status, f"{rank_name(2)}: .*MPI_Abort.*")
    assert jobs.run_command(rank, "abort_with", code).returncode == status


def test_many_failures_give_one_message(jobs, rank):
    expect_failure(jobs.run("-n", 8, rank, "abort_everywhere"), 4, rf"{rank_name('[0-7]')}: .*")


def test_the_first_failure_sets_the_status(jobs):
    result = jobs.run("sh", "-c", "trap 'exit 9' TERM; sleep 100 & wait", ":", "sh", "-c", "exit 3")
    expect_failure(result, 3, f"{rank_name(1)} exited with status 3")


def test_ranks_that_ignore_sigterm_do_not_delay_the_end(jobs):
    job = start_script(jobs, "trap '' TERM; echo ready; exec sleep 100", "--grace", 100)
    wait_until(lambda: len(jobs.named("sleep")) == 2)
    os.kill(jobs.named("sleep")[0], signal.SIGKILL)
    start = time.monotonic()
    expect_failure(jobs.finish(job), 137, f"{rank_name('[01]')} was killed by signal 9 .*")
    assert time.monotonic() - start < 10  # 1.25 s, but for a busy machine


def test_a_failure_after_finalize_lets_the_others_finish(jobs, rank):
    result = jobs.run("-n", 2, rank, "fail_before_others_end")
    expect_failure(result, 5, f"{rank_name(1)} exited with status 5")
    assert result.stdout == "results\n"


def test_a_failure_after_the_last_session_does_not_leave_the_others_waiting(jobs, rank):
    result = jobs.run(rank, "hang", ":", "sh", "-c", f"{rank} open_sessions; exit 5")
    expect_failure(result, 5, f"{rank_name(1)} exited with status 5")


@pytest.mark.parametrize("before", ["true", "{rank} nothing"], ids=["first program", "second program"])
def test_a_rank_that_never_joins_does_not_hang_the_job(jobs, rank, before):
    script = f"{before.format(rank=rank)}; [ $PMI_RANK = 1 ] || {rank} hello"
    expect_failure(jobs.run("-n", 3, "sh", "-c", script), 1, r"rank 1 \(.*\) exited without calling MPI_Init, .*")


def test_only_an_open_session_makes_an_exit_a_failure(jobs, rank):
    assert sorted_lines(jobs.run("-n", 2, rank, "open_sessions")) == []
    result = jobs.run("-n", 1, rank, "open_sessions", "leave one open")
    expect_failure(result, 1, f"{rank_name(0)} exited with status 0 without calling MPI_Finalize")


@pytest.mark.parametrize(("flags", "variables"), [(["--timeout", 0.1], {}), ([], {"MPIEXEC_TIMEOUT": "0.1"})])
def test_a_timeout_ends_the_job(jobs, flags, variables):
    expect_failure(jobs.run("-n", 2, *flags, "sleep", 100, env=variables), 124, r"the job timed out after 0\.1 s")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_ranks_get_a_signal_and_time_to_act_on_it(jobs, number):
    script = f"trap 'sleep 0.4; echo saved; kill -9 $! 2>&-; exit' {number:d}; sleep 100 & echo ready; wait"
    job = start_script(jobs, script, "--grace", 100)
    job.send_signal(number)
    result = jobs.finish(job)
    assert result.stdout == "saved\n" * 2
    assert result.returncode == 128 + number
    assert f"mpiexec: the job was ended by signal {number:d} " in result.stderr


def test_ranks_are_killed_when_the_grace_time_is_over(jobs):
    job = start_script(jobs, "trap '' TERM; echo ready; sleep 100", "--grace", 0.1)
    job.terminate()
    expect_failure(jobs.finish(job), 143, r"the job was ended by signal 15 \(Terminated\)")


def test_a_second_signal_cuts_the_grace_time_short(jobs):
    job = start_script(jobs, "trap '' TERM; echo ready; sleep 100", "--grace", 100)
    wait_until(lambda: job.terminate() or job.poll() is not None)
    assert jobs.finish(job).returncode == 143


def test_a_user_signal_is_forwarded_and_ends_nothing(jobs):
    job = start_script(jobs, "trap 'echo noted; exit' USR1; echo ready; while :; do :; done")
    job.send_signal(signal.SIGUSR1)
    assert sorted_lines(jobs.finish(job)) == ["noted"] * 2


def test_nohup_protects_the_job(jobs, tmp_path):
    script = f"echo ready; until [ -e {tmp_path}/go ]; do sleep 0.05; done; echo finished"
    job = start_script(jobs, script, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
    job.send_signal(signal.SIGHUP)
    (tmp_path / "go").touch()
    assert sorted_lines(jobs.finish(job)) == ["finished"] * 2


@pytest.mark.parametrize("victim", ["mpiexec", "weft-agent", "rank", "sh", "process group"])
def test_sigkill_of_anything_leaves_no_process_and_no_file(jobs, rank, tmp_path, victim):
    script = f"(setsid sleep 100 &); sleep 100 & {rank} hang; wait"
    job = jobs.start("-n", 2, "sh", "-c", script, env={"TMPDIR": str(tmp_path)}, cwd=tmp_path, start_new_session=True)
    ranks = [int(job.stdout.readline()) for _ in range(2)]
    wait_until(lambda: len(jobs.named("sleep")) == 4)
    assert not any("/dev/shm" in Path(f"/proc/{pid}/maps").read_text() for pid in ranks)
    os.kill(-job.pid if victim == "process group" else jobs.named(victim)[0], signal.SIGKILL)
    assert jobs.finish(job).returncode != 0
    wait_until(lambda: not jobs.processes())
    assert list(tmp_path.iterdir()) == []


def test_ranks_end_even_if_both_of_mpiexecs_processes_are_killed(jobs, rank):
    job = jobs.start("-n", 2, *SHELL, rank, "hang")
    assert int(job.stdout.readline()) != int(job.stdout.readline())
    kill_together([job.pid, *jobs.named("weft-agent")])
    assert jobs.finish(job).returncode == -signal.SIGKILL
    wait_until(lambda: not jobs.processes())


def test_what_ranks_leave_running_ends_with_the_job(jobs):
    result = jobs.run("-n", 2, "sh", "-c", "setsid sleep 100 & echo done")
    assert (result.returncode, result.stdout) == (0, "done\n" * 2)
    assert "the processes that they left running are killed" in result.stderr
    assert jobs.processes() == {}


def test_a_filter_that_the_shell_started_is_no_part_of_the_job(jobs):
    result = jobs.run_command("bash", "-c", f"exec {jobs.mpiexec} -n 2 echo text > >(sleep 0.3; tr t T)")
    assert sorted_lines(result) == ["TexT"] * 2
    wait_until(lambda: not jobs.processes())
