"""However a job of several hosts ends, it says why once, and leaves nothing on any."""

import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest

from tests.launch.jobs import expect_failure, sorted_lines, status_field, wait_until

CHAIN = ["-H", "n1,n2,n3", "--tree-width", 1]


def start_hanging(launcher, rank, *flags):
    job = launcher.start(*CHAIN, *flags, "sh", "-c", f"(setsid sleep 100 &); exec {rank} hang")
    assert all(job.stdout.readline() for _ in range(3))
    return job


@pytest.mark.parametrize(
    ("action", "status", "cause", "last_words"),
    [
        ("crash", 139, r" was killed by signal 11 \(Segmentation fault\)", "last words"),
        ("abort_with 42", 42, ": .*MPI_Abort.*", "unfinished"),
        ("exit_with 0", 1, " exited with status 0 without calling MPI_Finalize", ""),
    ],
)
def test_a_distant_rank_ends_the_job(launcher, rank, action, status, cause, last_words):
    result = launcher.run(*CHAIN, rank, *action.split())
    expect_failure(result, status, rf"rank 2 \(n3, pid \d+\){cause}")
    assert last_words in result.stdout


def test_a_host_whose_rank_never_joins_does_not_hang_the_job(launcher, rank):
    result = launcher.run(*CHAIN, "sh", "-c", f"[ $PMI_RANK = 1 ] || exec {rank} hello")
    expect_failure(result, 1, r"rank 1 \(n2\) exited without calling MPI_Init, .*")


def test_a_missing_program_names_the_host(launcher):
    result = launcher.run("-H", "n1,n2", "sleep", 100, ":", "./nothing")
    expect_failure(result, 127, 'cannot start "./nothing" on n2: No such file or directory')


def test_signals_reach_all_hosts(launcher):
    script = "trap 'echo noted' USR1; trap 'echo saved; kill $!; exit' INT; sleep 100 & echo ready; wait; wait"
    job = launcher.start(*CHAIN, "--grace", 100, "sh", "-c", script.replace("sleep", "env --ignore-signal=USR1 sleep"))
    wait_until(lambda: len(launcher.jobs.named("sleep")) == 3)
    for word, number in [("ready", signal.SIGUSR1), ("noted", signal.SIGINT)]:
        assert [job.stdout.readline() for _ in range(3)] == [f"{word}\n"] * 3
        job.send_signal(number)
    result = launcher.jobs.finish(job)
    expect_failure(result, 130, r"the job was ended by signal 2 \(Interrupt\)")
    assert result.stdout == "saved\n" * 3


@pytest.mark.parametrize(
    ("host", "victim", "cause"),
    [
        ("n1", "mpiexec", None),
        ("n1", "weft-agent", "the job's agent .* was killed by signal 9 .*"),
        ("n2", "weft-agent", "lost the host n2: its agent has ended"),
        ("n3", "mpiexec", "lost the host n3: its mpiexec was killed"),
    ],
)
def test_sigkill_on_any_host_leaves_no_process(launcher, rank, host, victim, cause):
    job = start_hanging(launcher, rank)
    os.kill(launcher.named(host, victim)[0], signal.SIGKILL)
    result = launcher.jobs.finish(job)
    assert result.returncode != 0
    assert re.fullmatch(f"mpiexec: {cause}\n" if cause else "", result.stderr)
    launcher.wait_until_all_are_gone()


def test_a_host_that_falls_silent_is_named_and_clears_itself(launcher, network, rank):
    job = start_hanging(launcher, rank, "--host-timeout", 2)
    with network.cut_off("n3"):
        expect_failure(launcher.jobs.finish(job), 1, "lost the host n3: it has stopped answering")
        launcher.wait_until_all_are_gone()


def test_an_agent_that_only_stands_still_is_not_dead(launcher):
    job = launcher.start("-H", "n2:1", "--host-timeout", 2, "sh", "-c", "yes >&2 & exec yes", stderr=subprocess.DEVNULL)
    job.stdout.read(1_000_000)
    [root] = launcher.named("n1", "weft-agent")
    os.kill(root, signal.SIGSTOP)
    time.sleep(5)
    os.kill(root, signal.SIGCONT)
    assert len(job.stdout.read(5_000_000)) == 5_000_000
    job.stdout.close()
    assert job.wait() == 141


def test_the_whole_job_stops_and_resumes(launcher):
    job = launcher.start(*CHAIN, "sleep", 100, process_group=0)
    wait_until(lambda: len(launcher.jobs.named("sleep")) == 3)
    for number, state in [(signal.SIGTSTP, "T"), (signal.SIGCONT, "S")]:
        job.send_signal(number)
        everyone = [job.pid, *launcher.jobs.named("sleep")]
        wait_until(lambda: {status_field(pid, "State") for pid in everyone} == {state})  # noqa: B023
    job.terminate()
    assert launcher.jobs.finish(job).returncode == 143


def test_an_unknown_host_is_named_before_any_rank_starts(launcher):
    result = launcher.run("-H", "n1,n2,n9,n3", "--tree-width", 1, "echo", "started")
    expect_failure(result, 1, "cannot start ranks on n9: light-ssh: Could not resolve hostname n9 .*status 255.*")
    assert result.stdout == ""


def test_ssh_says_why_a_host_is_unreachable(launcher, network, sshd):
    launcher.flags = ["--host-timeout", 1]
    with network.cut_off("n4"):
        result = launcher.run("-H", "n1,n4", "true")
    expect_failure(result, 1, "cannot start ranks on n4: (ssh: connect to host n4|no answer within 2 s).*")
    launcher.wait_until_all_are_gone()


def test_a_host_without_weft_is_named(launcher):
    result = launcher.run("-H", "n2", "--prefix", "/no/weft", "true")
    expect_failure(result, 1, "cannot start ranks on n2: .*/no/weft/bin/mpiexec.*See --prefix.*")


def test_a_host_that_cannot_call_back_says_so(launcher, network):
    network["n2"].ip("route add prohibit 10.77.0.1")
    try:
        result = launcher.run("-H", "n2", "true")
    finally:
        network["n2"].ip("route delete prohibit 10.77.0.1")
    expect_failure(result, 1, r"cannot start ranks on n2: .*cannot connect to port \d+ of 10\.77\.0\.1 .*firewall.*")


def test_a_login_that_hangs_can_be_interrupted(launcher, network):
    network["n3"].profile.write_text("sleep 100")
    job = launcher.start("-H", "n2,n3", "true")
    wait_until(lambda: launcher.jobs.named("sleep"))
    job.terminate()
    expect_failure(launcher.jobs.finish(job), 143, "the job was ended by signal 15 .*")
    launcher.wait_until_all_are_gone()


def test_a_chatty_login_does_no_harm(launcher, network):
    network["n2"].profile.write_text("printf 'Welcome\\nto n2'; echo warning >&2")
    assert sorted_lines(launcher.run("-H", "n2:1", "hostname")) == ["n2"]


def test_what_distant_ranks_leave_running_ends_with_the_job(launcher):
    result = launcher.run(*CHAIN, "sh", "-c", "[ $PMI_RANK = 1 ] && setsid sleep 100 & exit 0")
    assert result.returncode == 0
    assert "the processes that they left running are killed" in result.stderr


@pytest.mark.parametrize(("host", "victim", "lost", "total"), [("n2", "weft-agent", 3, 0), ("n3", "mpiexec", 2, 1)])
def test_a_job_that_tolerates_failures_outlives_a_host(launcher, build_program, host, victim, lost, total):
    cases = build_program(Path(__file__).parents[1] / "recovery" / "cases.c")
    job = launcher.start("--with-ft", "ulfm", "-H", "n1,n2,n3:2", "--tree-width", 1, cases, "outlive", lost)
    assert all(job.stdout.readline() for _ in range(4))
    os.kill(launcher.named(host, victim)[0], signal.SIGKILL)
    result = launcher.jobs.finish(job)
    assert re.fullmatch(f"mpiexec: lost the host {host}: .* The job goes on without it\n", result.stderr)
    assert result.returncode == 0
    assert f"the sum of the survivors is {total}\n" in result.stdout
    launcher.wait_until_all_are_gone()


def test_it_outlives_a_silent_host_whose_links_give_up_first(launcher, network, build_program):
    cases = build_program(Path(__file__).parents[1] / "recovery" / "cases.c")
    flags = ["--with-ft", "ulfm", "--host-timeout", 3, "--set", "link_timeout=500"]
    job = launcher.start(*flags, "-H", "n1,n2,n3:2", cases, "outlive", 2)
    assert all(job.stdout.readline() for _ in range(4))
    with network.cut_off("n3"):
        result = launcher.jobs.finish(job)
        launcher.wait_until_all_are_gone()
    assert result.returncode == 0, result.stderr
    assert "the sum of the survivors is 1\n" in result.stdout
