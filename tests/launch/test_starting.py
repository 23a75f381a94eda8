"""A job starts with no flag, whatever the host is like."""

import os
import resource
import shutil
import tempfile
from pathlib import Path

import pytest

from tests.launch.jobs import greetings, sorted_lines


def open_files(soft, hard):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))}


@pytest.mark.parametrize("size", [1, 2, 7, 256])
def test_any_number_of_ranks_runs_in_silence(jobs, rank, size):
    assert sorted_lines(jobs.run("-n", size, rank, "hello")) == greetings(size)


def test_mpirun_is_the_same_program(jobs, prefix, rank):
    assert sorted_lines(jobs.run_command(prefix / "bin/mpirun", "-np", 2, rank, "hello")) == greetings(2)


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_a_user_without_an_account_or_a_home_can_run(jobs, prefix, rank):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        shutil.copytree(prefix, folder / "weft", symlinks=True)
        environment = {"HOME": "/nonexistent", "LD_LIBRARY_PATH": str(folder / "weft/lib")}
        command = [folder / "weft/bin/mpiexec", "-n", 64, shutil.copy(rank, folder), "hello"]
        result = jobs.run_command(
            *command, user=54321, group=54321, cwd=folder, env=environment, **open_files(256, 256)
        )
    assert sorted_lines(result) == greetings(64)


def test_no_network_and_no_resolvable_name_are_needed(jobs, rank):
    result = jobs.run_in_namespaces(["--net", "--uts"], "hostname nowhere.invalid", "-n", 3, rank, "hello")
    assert sorted_lines(result) == greetings(3)


@pytest.mark.parametrize("options", ["ro", "size=4k"])
def test_shared_memory_and_temporary_folders_may_be_useless(jobs, rank, tmp_path, options):
    setup = f"mount -t tmpfs -o {options} none /dev/shm && mount -t tmpfs -o {options} none {tmp_path}"
    result = jobs.run_in_namespaces(
        ["--mount"], f"{setup} && export TMPDIR={tmp_path}", "-n", 2, rank, "large_messages"
    )
    assert sorted_lines(result) == ["0 wrong"] * 2


def test_it_can_be_the_first_process_of_a_container(jobs, rank):
    result = jobs.run_in_namespaces(["--pid", "--fork", "--mount-proc"], "true", "-n", 3, rank, "hello")
    assert sorted_lines(result) == greetings(3)


def test_cross_process_copy_may_be_forbidden(jobs, rank, build_program):
    forbid_copy = build_program(Path(__file__).with_name("forbid_copy.c"))
    result = jobs.run_command(forbid_copy, jobs.mpiexec, "-n", 3, rank, "large_messages")
    assert sorted_lines(result) == ["0 wrong"] * 3


@pytest.mark.parametrize("action", ["hello", "hardware"])
def test_64_ranks_fit_256_open_files(jobs, rank, action):
    result = jobs.run("-n", 64, rank, action, **open_files(256, 256))
    assert sum(line.startswith("rank") or line.endswith("on this CPU") for line in sorted_lines(result)) == 64


def test_the_soft_limit_is_raised_for_mpiexec_alone(jobs):
    assert sorted_lines(jobs.run("-n", 100, "sh", "-c", "ulimit -Sn", **open_files(64, 1024))) == ["64"] * 100


def test_too_low_a_hard_limit_is_named_before_anything_starts(jobs):
    result = jobs.run("-n", 100, "echo", "started", **open_files(64, 64))
    assert (result.returncode, result.stdout) == (1, "")
    assert "100 ranks need 316 open files, but the hard limit is 64" in result.stderr


def test_closed_standard_streams_do_no_harm(jobs, rank):
    for command in [f"{jobs.mpiexec} -n 2 {rank} hello", f"{rank} hello"]:
        assert jobs.run_command("sh", "-c", f"{command} <&- >&- 2>&-").returncode == 0


@pytest.mark.parametrize(
    ("content", "mode", "status", "cause"),
    [
        (None, 0, 127, "No such file"),
        ("#!/bin/sh\n", 0o644, 126, "Permission denied"),
        ("#!/no/such/shell\n", 0o755, 127, "interpreter"),
    ],
)
def test_a_program_that_cannot_start_gets_one_message(jobs, tmp_path, content, mode, status, cause):
    if content:
        (tmp_path / "solver").write_text(content)
        (tmp_path / "solver").chmod(mode)
    result = jobs.run("-n", 4, "./solver", cwd=tmp_path)
    [message] = result.stderr.splitlines()
    assert result.returncode == status
    assert message.startswith('mpiexec: cannot start "./solver" on ')
    assert cause in message


def test_a_program_is_also_sought_in_the_working_directory(jobs, rank):
    assert sorted_lines(jobs.run("-n", 2, rank.name, "hello", cwd=rank.parent)) == greetings(2)
    assert sorted_lines(jobs.run("-n", 2, "-wdir", "/", f"./{rank.name}", "hello", cwd=rank.parent)) == greetings(2)
    assert sorted_lines(jobs.run("-n", 2, "-wdir", rank.parent, f"./{rank.name}", "hello")) == greetings(2)
