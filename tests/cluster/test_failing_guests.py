"""Failures in another job, on other hosts, of which no agent tells."""

from pathlib import Path

import pytest

from tests.launch.jobs import kill_together

TOLERANT = ["--with-ft", "ulfm"]
SEEN = "met\nseen\n"
# The barriers of a meeting then leave some of twelve guests without a link.
SPARSE = {"WEFT_CLASSIC_RADIX": "2", "WEFT_CLASSIC_NETWORK_RADIX": "2"}
IMPATIENT = SPARSE | {"WEFT_LINK_TIMEOUT": "300"}


@pytest.fixture(scope="session")
def strangers(build_program):
    return build_program(Path(__file__).with_name("strangers.c"))


@pytest.fixture
def run_pair(launcher, strangers):
    """Gives the results of a job of one rank on n1, and of one of twelve on n2 that it watches."""

    def run(fate, first_flags, second_flags, link_timeout=300):
        patient = SPARSE | {"WEFT_LINK_TIMEOUT": str(link_timeout)}
        first = launcher.start(*first_flags, "-n", 1, strangers, "watch", fate, env=patient)
        port = first.stdout.readline().strip()
        second = launcher.start(*second_flags, "-H", "n2:12", strangers, port, fate, env=IMPATIENT)
        return launcher.jobs.finish(first), launcher.jobs.finish(second)

    yield run
    launcher.wait_until_all_are_gone()


def test_the_survivors_of_a_job_tell_of_its_failures_before_any_link_does(run_pair):
    first, second = run_pair("last_dies", TOLERANT, TOLERANT, link_timeout=600000)
    assert (first.returncode, first.stdout, second.returncode) == (0, SEEN, 0), first.stderr


def test_a_job_that_does_not_outlive_failures_ends_with_any_of_the_others(run_pair):
    first, _ = run_pair("last_dies", [], TOLERANT, link_timeout=600000)
    assert first.returncode != 0
    assert "lost rank 11 (n2, pid" in first.stderr


def test_every_process_of_a_job_that_has_died_is_known_to_have_failed(run_pair):
    first, _ = run_pair("dies", TOLERANT, [])
    assert (first.returncode, first.stdout) == (0, SEEN), first.stderr


def test_a_job_that_has_finalized_has_not_failed(run_pair):
    first, second = run_pair("finalizes", TOLERANT, TOLERANT, link_timeout=200)
    assert (first.returncode, first.stdout, second.returncode) == (0, SEEN, 0), first.stderr


def test_parents_outlive_the_host_of_their_childrens_mpiexec(launcher, strangers):
    job = launcher.start(*TOLERANT, "-H", "n1,n2", strangers, "spawn", "waits", "n3:12", env=IMPATIENT)
    assert job.stdout.readline() == "met\n"
    kill_together([pid for pid in launcher.jobs.processes() if pid in launcher.network["n2"].processes()])
    result = launcher.jobs.finish(job)
    assert (result.returncode, result.stdout) == (0, "seen\n"), result.stderr
    launcher.wait_until_all_are_gone()
