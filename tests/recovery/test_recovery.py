"""With --with-ft ulfm, a job outlives its ranks."""

import os
import re
from pathlib import Path

import pytest

from tests.launch.jobs import expect_failure, sorted_lines

HERE = Path(__file__).parent
TOLERANT = ["--with-ft", "ulfm"]
LOSS = r"mpiexec: rank \d+ \(\S+, pid \d+\) was killed by signal \d+ .* The job goes on without it\n"


def nodes_of(ranks):
    return {"WEFT_SPLIT_HOST": str(ranks)}


def finished(result):
    assert result.returncode == 0, result.stderr
    return sorted(int(line.split()[1]) for line in result.stdout.splitlines())


@pytest.mark.parametrize("split", [0, 2])
@pytest.mark.parametrize(
    ("case", "victim"),
    [
        ("messages", 0),
        ("wildcards", 3),
        ("half_a_message 4096", 3),
        ("half_a_message 100000", 3),
        ("half_a_message 4000000", 3),
        ("taken_message", 3),
        ("collectives", 0),
        ("agreement", 0),
        ("lock_holder", 3),
        ("half_an_accumulate", 3),
        ("file name", 0),
        ("port accept", 3),
        ("port connect", 3),
    ],
)
def test_no_call_waits_for_a_dead_rank(jobs, cases, tmp_path, case, victim, split):
    result = jobs.run(*TOLERANT, "-n", 4, cases, *case.split(), env=nodes_of(split), cwd=tmp_path)
    assert finished(result) == sorted({0, 1, 2, 3} - {victim})
    assert re.fullmatch(LOSS, result.stderr)


def test_the_memory_of_broken_windows_is_freed_once_no_neighbour_can_touch_it(jobs, cases):
    assert finished(jobs.run(*TOLERANT, "-n", 4, cases, "wrecked_windows")) == [0, 2]


def test_no_rank_copies_a_buffer_whose_collective_has_failed(jobs, cases):
    lending = {"WEFT_NODE_MAPPED_LOAN_BYTES": "1M"}
    assert finished(jobs.run(*TOLERANT, "-n", 4, cases, "failed_loan", env=lending)) == [0, 1, 2]


def test_a_large_rank_is_dead_only_when_all_its_threads_are(jobs, cases):
    assert finished(jobs.run(*TOLERANT, "-n", 4, cases, "large_rank")) == [0, 1, 2]


@pytest.mark.parametrize(("flags", "split"), [(TOLERANT, 0), (TOLERANT, 1), ([], 0)])
def test_a_revocation_ends_the_calls_of_one_communicator(jobs, cases, flags, split):
    assert len(sorted_lines(jobs.run(*flags, "-n", 4, cases, "revocation", env=nodes_of(split)))) == 4


@pytest.mark.parametrize("split", [0, 1])
def test_no_message_takes_the_place_of_one_that_a_revocation_has_taken_back(jobs, cases, split):
    assert finished(jobs.run("-n", 2, cases, "taken_back", env=nodes_of(split))) == [0, 1]


@pytest.mark.parametrize(
    ("flags", "ending"), [(TOLERANT, "exit"), (TOLERANT, "abort_self"), (["-disable-auto-cleanup"], "exit")]
)
def test_a_rank_may_leave_by_itself(jobs, cases, flags, ending):
    assert finished(jobs.run(*flags, "-n", 4, cases, "ending", ending)) == [0, 2, 3]


@pytest.mark.parametrize("script", ['[ $PMI_RANK = 1 ] && kill -9 $$; exec "$@"', '"$@" exit; true'])
def test_a_rank_may_die_before_it_begins_or_within_a_script(jobs, cases, script):
    assert finished(jobs.run(*TOLERANT, "-n", 4, "sh", "-c", script, "sh", cases, "ending")) == [0, 2, 3]


@pytest.mark.parametrize(
    ("ending", "status", "message"),
    [
        ("all_die", 137, "all ranks have failed"),
        ("abort", 7, "called MPI_Abort with error code 7"),
        ("fatal", 101, "MPI_Recv: rank 1 has failed"),
    ],
)
def test_the_job_can_still_fail(jobs, cases, ending, status, message):
    result = jobs.run(*TOLERANT, "-n", 4, cases, "ending", ending)
    assert result.stderr.endswith(message + "\n")
    assert result.returncode == status


def test_an_unknown_kind_of_tolerance_is_refused(jobs):
    expect_failure(jobs.run("--with-ft", "magic", "true"), 2, '--with-ft needs ulfm or no, not "magic"')


@pytest.mark.parametrize(
    ("mode", "kills", "split", "left"), [("shrink", 3, 0, 1), ("respawn", 6, 0, 4), ("respawn", 3, 2, 4)]
)
def test_the_example_finishes_with_the_right_answer(jobs, build_program, mode, kills, split, left):
    solver = build_program(HERE.parents[1] / "docs" / "examples" / "resilient.c")
    result = jobs.run(*TOLERANT, "-n", 4, solver, mode, kills, 8, env=nodes_of(split))
    assert (result.returncode, result.stdout) == (0, f"{left} ranks have the right answer after 8 rounds\n")
    assert len(re.findall(LOSS, result.stderr)) == kills


# Each seed is a job with five kills. WEFT_TEST_KILL_SEEDS=0:100 makes 500.
SEEDS = range(*map(int, os.environ.get("WEFT_TEST_KILL_SEEDS", "0:8").split(":")))


@pytest.mark.parametrize("seed", SEEDS)
def test_ranks_die_at_any_instruction(jobs, chaos, tmp_path, seed):
    mode, ranks, left = ("respawn", 4, 4) if seed % 8 >= 6 else ("shrink", 7, 2)
    result = jobs.run(*TOLERANT, "-n", ranks, chaos, seed, 5, tmp_path, mode, env=nodes_of(3 * (seed % 2)))
    assert (result.returncode, result.stdout) == (0, f"{left} ranks are left, and 0 kills\n"), result.stderr


# By default, these few take the first two.
FEWER_SEEDS = SEEDS if "WEFT_TEST_KILL_SEEDS" in os.environ else SEEDS[:2]


@pytest.mark.parametrize("seed", FEWER_SEEDS)
def test_ranks_die_while_several_threads_work_and_recover(jobs, chaos, tmp_path, seed):
    result = jobs.run(*TOLERANT, "-n", 7, chaos, seed, 5, tmp_path, "threads", env=nodes_of(3 * (seed % 2)))
    assert (result.returncode, result.stdout) == (0, "2 ranks are left, and 0 kills\n"), result.stderr


@pytest.mark.parametrize("seed", FEWER_SEEDS)
def test_ranks_of_two_jobs_die_that_have_met_at_a_port(jobs, chaos, tmp_path, seed):
    settings = nodes_of(3 * (seed % 2)) | {"WEFT_LINK_TIMEOUT": "1000", "WEFT_NETWORK_PORTS": "false"}
    pair = [
        jobs.start(*TOLERANT, "-n", ranks, chaos, seed, 5, tmp_path, mode, env=settings)
        for ranks, mode in [(3, "accept"), (4, "connect")]
    ]
    results = [jobs.finish(job) for job in pair]
    assert "".join(result.stdout for result in results) == "2 ranks are left, and 0 kills\n", results
    assert all(result.returncode == 0 or result.stderr.endswith("all ranks have failed\n") for result in results)


@pytest.mark.parametrize("seed", FEWER_SEEDS)
def test_ranks_of_a_fortran_program_die(jobs, build_program, seed):
    chaos = build_program(HERE / "chaos.f90")
    result = jobs.run(*TOLERANT, "-n", 7, chaos, seed, 5, env=nodes_of(3 * (seed % 2)))
    assert (result.returncode, result.stdout) == (0, "2 ranks are left\n"), result.stderr
