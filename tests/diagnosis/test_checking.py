"""The checking mode."""

import re
from pathlib import Path

import pytest

MESSAGE = "differ on MPI_COMM_WORLD: its rank 0 sends the message with tag 5 as {}, but rank 1 receives it as {}"
# Each of two ranks may be the first to notice.
MISTAKES = {
    "expected_message": [MESSAGE.format("1 of MPI_INT", "1 of MPI_FLOAT")],
    "late_message": [MESSAGE.format("1 of MPI_INT", "1 of MPI_FLOAT")],
    "early_message": [
        MESSAGE.format("1 of MPI_INT", "1 of MPI_UNSIGNED"),
        r"\n  in MPI_Recv at mistakes.c:\d+ in pass\n",
    ],
    "large_message": [MESSAGE.format("200000 of MPI_INT", "100000 of MPI_DOUBLE")],
    "mixed_message": [MESSAGE.format("16 bytes of mixed types", "16 bytes of mixed types")],
    "buffered_message": [MESSAGE.format("2 of MPI_LONG", "2 of MPI_LONG_LONG")],
    "calls": ["collectives differ", "rank 1 calls MPI_Barrier", "rank [02] calls MPI_Bcast"],
    "roots": ["roots differ", "with root 2", "with root 0", r"\n  in MPI_Bcast at mistakes.c:\d+ in roots\n"],
    "operations": ["operations differ", "with MPI_MAX", "with MPI_SUM"],
    "types": ["type signatures differ", "MPI_Allreduce", "with 1 of MPI_FLOAT", "with 1 of MPI_INT"],
    "own_types": ["MPI_Allgather sends 1 of MPI_INT to each rank, but receives 1 of MPI_FLOAT from each"],
    "listed_types": ["its rank 2 sends a part of .* as 1 of MPI_FLOAT, but rank 0 receives it as 1 of MPI_INT"],
    "nonblocking_roots": ["roots differ", "the nonblocking form of MPI_Bcast"],
    "extra_barrier": ["rank 0 calls MPI_Barrier", "rank [12] calls MPI_Finalize"],
}
NODES = ("--set", "split_host=1", "--transport", "tcp")


@pytest.fixture
def check(jobs, build_program):
    program = build_program(Path(__file__).with_name("mistakes.c"), "-g")
    return lambda case, *flags: jobs.run("-n", 3, *flags, program, case, env={"WEFT_CHECK": "true"})


@pytest.mark.parametrize("flags", [(), NODES])
def test_a_correct_program_passes_in_silence(check, flags):
    result = check("correct", *flags)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize(
    ("case", "flags"),
    [(case, ()) for case in MISTAKES] + [(case, NODES) for case in ("early_message", "large_message", "roots")],
)
def test_a_mismatch_ends_the_job(check, case, flags):
    result = check(case, *flags)
    assert result.returncode != 0
    for pattern in [r"^mpiexec: rank \d .*: check: ", *MISTAKES[case]]:
        assert re.search(pattern, result.stderr), result.stderr


def test_leaks_are_listed(check):
    result = check("leaks")
    assert result.returncode == 0
    assert sorted(result.stderr.splitlines()) == [
        "  a message of 8 bytes from rank 0 with tag 4 on MPI_COMM_WORLD",
        "  a receive from any rank with tag 6 on MPI_COMM_WORLD: still pending (3 times)",
        "  a receive from rank 2 with tag 3 on MPI_COMM_WORLD: persistent, and not freed",
        "  a send of 8 bytes to rank 1 with tag 4 on MPI_COMM_WORLD: done, but not waited for",
        "weft: warning: rank 0: check: the program has leaked 5 requests:",
        "weft: warning: rank 1: check: the program has not received 1 message:",
    ]
