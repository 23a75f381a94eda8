"""The right process becomes each rank, and no other."""

import shutil
import sys

import pytest

from tests.launch.jobs import greetings, sorted_lines

ALONE = greetings(1)


def test_a_program_without_a_launcher_is_a_job_of_one(jobs, rank):
    assert sorted_lines(jobs.run_command(rank, "hello")) == ALONE


def test_the_environment_reads_the_same_before_during_and_after_mpi(jobs, rank):
    alone = sorted_lines(jobs.run_command(rank, "environment_at_each_stage"))
    assert alone == [alone[0]] * 3
    assert alone[0].startswith("1 processes")
    launched = sorted_lines(jobs.run("-n", 2, rank, "environment_at_each_stage"))
    assert launched == [launched[0]] * 6
    assert launched[0].startswith("2 processes")


@pytest.mark.parametrize(
    "wrapper",
    [
        ["sh", "-c", '"$@"; exit', "sh"],
        ["sh", "-c", '"$@" &', "sh"],
        ["setsid"],
        ["timeout", "60"],
        [sys.executable, "-c", "import subprocess, sys; subprocess.run(sys.argv[1:], close_fds=True, check=True)"],
        ["valgrind", "--quiet", "--tool=none"],
        ["gdb", "-nx", "-batch-silent", "-ex", "run", "--args"],
    ],
    ids=["shell", "background", "setsid", "timeout", "python", "valgrind", "gdb"],
)
def test_a_rank_joins_from_behind_a_wrapper(jobs, rank, wrapper):
    if not shutil.which(wrapper[0]):
        pytest.skip(f"needs {wrapper[0]}")
    result = jobs.run("-n", 2, *wrapper, rank, "hello")
    assert (result.returncode, sorted(result.stdout.splitlines())) == (0, greetings(2))


@pytest.mark.parametrize("transport", ["tcp", "tcp:sidecar"])
def test_ranks_of_several_nodes_run_under_valgrind(jobs, rank, transport):
    nodes = ["--set", "split_host=1", "--transport", transport]
    result = jobs.run(*nodes, "-n", 2, "valgrind", "--quiet", "--tool=none", rank, "hello")
    assert (result.returncode, sorted(result.stdout.splitlines())) == (0, greetings(2))


def test_valgrind_finds_no_error_in_a_right_program(jobs, rank):
    result = jobs.run("-n", 2, "valgrind", "--quiet", rank, "hello")
    assert sorted_lines(result) == greetings(2)


def test_programs_run_one_after_the_other_each_form_a_job(jobs, rank):
    script = f"for turn in 1 2 3 4 5; do {rank} hello; {rank} nothing; done"
    assert sorted_lines(jobs.run("-n", 3, "sh", "-c", script)) == sorted(greetings(3) * 5)


def test_two_programs_at_once_cannot_both_be_the_rank(jobs, rank):
    result = jobs.run("-n", 1, "sh", "-c", f"({rank} hang &  wait) | (read started; {rank} hello; kill $$)")
    assert result.stdout == ""
    assert "one after the other" in result.stderr


def test_a_rank_may_fork(jobs, rank):
    assert sorted_lines(jobs.run("-n", 2, rank, "fork_and_exit")) == greetings(2)


@pytest.mark.parametrize("action", ["run_command", "run_command_after_finalize"])
def test_an_mpi_program_that_a_rank_runs_is_a_job_of_one(jobs, rank, action):
    assert sorted_lines(jobs.run("-n", 2, rank, action, f"{rank} hello")) == ALONE * 2


def test_a_child_that_outlives_its_rank_does_not_take_its_place(jobs, rank, tmp_path):
    gone, done = tmp_path / "gone", tmp_path / "done"
    child = f"(cat {gone}; {rank} hello; : > {done}) &"
    script = f"mkfifo {gone} {done}; {rank} run_command '{child}'; : > {gone}; cat {done}"
    assert sorted_lines(jobs.run("-n", 1, "sh", "-c", script, ":", "-n", 1, rank, "nothing")) == ALONE


def test_a_rank_may_start_its_own_mpiexec(jobs, rank):
    result = jobs.run("-n", 2, rank, "run_command", f"{jobs.mpiexec} -n 3 {rank} hello")
    assert sorted_lines(result) == sorted(greetings(3) * 2)


def test_a_ranks_children_inherit_no_descriptor(jobs, rank):
    result = jobs.run("-n", 1, rank, "run_command", "ls /proc/$$/fd; true")
    assert sorted_lines(result) == ["0", "1", "2"]


@pytest.mark.parametrize(
    "variables",
    [
        {"PMI_RANK": "0", "PMI_SIZE": "4"},
        {"PMIX_RANK": "0"},
        {"OMPI_COMM_WORLD_SIZE": "2"},
        {"SLURM_STEP_NUM_TASKS": "2"},
    ],
    ids=str,
)
def test_a_launcher_that_weft_cannot_talk_to_is_reported(jobs, rank, variables):
    result = jobs.run_command(rank, "hello", env=variables)
    assert (result.returncode != 0, result.stdout) == (True, "")
    assert "a launcher that Weft cannot talk to" in result.stderr
    assert sorted_lines(jobs.run("-n", 2, rank, "hello", env=variables)) == greetings(2)


def test_another_launcher_under_mpiexec_is_reported_too(jobs, rank):
    result = jobs.run("-n", 1, "env", "PMI_FD=9", "PMI_SIZE=2", rank, "hello")
    assert (result.returncode != 0, result.stdout) == (True, "")
    assert "a launcher that Weft cannot talk to" in result.stderr


@pytest.mark.parametrize(
    "variables",
    [{"SLURM_JOB_ID": "7", "SLURM_NTASKS": "8", "SLURM_PROCID": "0"}, {"SLURM_STEP_NUM_TASKS": "1", "PMIX_RANK": "0"}],
    ids=["batch script", "step of one task"],
)
def test_a_single_process_under_slurm_is_a_job_of_one(jobs, rank, variables):
    assert sorted_lines(jobs.run_command(rank, "hello", env=variables)) == ALONE


def test_a_program_whose_mpiexec_has_ended_says_so(jobs, rank):
    [address] = sorted_lines(jobs.run("-n", 1, "printenv", "WEFT_AGENT"))
    result = jobs.run_command(rank, "hello", env={"WEFT_AGENT": address})
    assert result.returncode != 0
    assert "cannot reach the mpiexec that started this program" in result.stderr
