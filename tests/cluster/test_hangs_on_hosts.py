"""`weft why` and the verdict of deadlock in jobs of several hosts, which all start at once."""

import os
import re
import signal
import time
from types import SimpleNamespace

import pytest

from tests.cluster.launcher import Launcher
from tests.diagnosis.test_hangs import DEADLOCK, RING, SOURCE, WARM, WRONG_TAG, Site, calls
from tests.launch.jobs import Jobs

CHAIN = ("--tree-width", 1)
SIDECARS = ("--transport", "tcp:sidecar")
DEADLOCKS = {
    "ring": (6, "ring", ("-H", "n2:2,n3:2,n4:2", *CHAIN), RING),
    "wrong tag": (3, "wrong_tag", ("-H", "n1,n2,n3", *SIDECARS), WRONG_TAG),
    "collective": (3, "warm_collective", ("-H", "n2:2,n3"), WARM),
}


class Cluster(Site):
    """Starts jobs on n1, and asks about them there."""

    def __init__(self, launcher, program, gate):
        super().__init__(launcher.jobs, program, gate)
        self.launcher = launcher

    def start(self, size, case, *flags):
        return self.launcher.start("-n", size, *flags, self.program, case, self.gate)

    def start_weft(self, *arguments):
        command = self.launcher.network["n1"].command(self.jobs.mpiexec.with_name("weft"), *arguments)
        return self.jobs.start_command(*command)

    def weft(self, *arguments):
        return self.jobs.finish(self.start_weft(*arguments))

    def start_late_reply(self, *flags):
        job = self.start(2, "late_reply", *flags)
        self.why(job, lambda report: calls(report) == {0: "outside", 1: "MPI_Recv"})
        return job


@pytest.fixture(scope="module")
def outcomes(mpiexec, network, build_program, tmp_path_factory):
    jobs = Jobs(mpiexec)
    site = Cluster(
        Launcher(jobs, network), build_program(SOURCE, "-g", "-pthread"), tmp_path_factory.mktemp("gate") / "open"
    )
    try:
        started = {name: site.start(size, case, *flags) for name, (size, case, flags, _) in DEADLOCKS.items()}
        started["swapped"] = site.start(2, "late_deadlock", "-H", "n2,n3")
        started["cut off"] = site.start_late_reply("-H", "n1,n4")
        started["sidecar"] = site.start_late_reply("-H", "n2,n3", *SIDECARS, "--set", "sidecar_timeout=600000")
        started["swapping"] = site.start_late_reply("-H", "n2,n3")
        site.why(started["swapped"], lambda report: set(calls(report).values()) == {"outside", "MPI_Recv"})
        assert site.weft("swap", started["swapped"].pid, "tcp:sidecar").returncode == 0
        early = {name: jobs.finish(started.pop(name)) for name in DEADLOCKS}

        # In each of three jobs, both ranks then wait while the answer is held up.
        stopped = [
            site.ranks(started["sidecar"])[1]["transport"]["sidecar_pid"],
            site.ranks(started["swapping"])[1]["pid"],
        ]
        for pid in stopped:
            os.kill(pid, signal.SIGSTOP)
        swap = site.start_weft("swap", started["swapping"].pid, "tcp:sidecar", "--timeout", 25)
        with network.cut_off("n4"):
            site.gate.touch()
            during_swap = site.why(started["swapping"], lambda report: calls(report)[0] == "MPI_Recv")
            early["swapped"] = jobs.finish(started.pop("swapped"))
            time.sleep(0.5)
        for pid in stopped:
            os.kill(pid, signal.SIGCONT)
        jobs.finish(swap)
        yield SimpleNamespace(
            of=early | {name: jobs.finish(job) for name, job in started.items()}, during_swap=during_swap
        )
    finally:
        jobs.kill_all()


@pytest.mark.parametrize("name", [*DEADLOCKS, "swapped"])
def test_a_deadlock_among_hosts_ends_the_job_with_a_report(outcomes, name):
    result = outcomes.of[name]
    assert (result.returncode, result.stderr[: len(DEADLOCK)]) == (1, DEADLOCK), result.stderr
    for pattern in DEADLOCKS[name][3] if name in DEADLOCKS else ["cycle: rank 0 -> 1 -> 0\n"]:
        assert re.search(pattern, result.stderr), result.stderr


@pytest.mark.parametrize("name", ["cut off", "sidecar", "swapping"])
def test_a_job_whose_message_is_held_up_between_hosts_goes_on(outcomes, name):
    assert (outcomes.of[name].returncode, outcomes.of[name].stderr) == (0, "")


def test_why_answers_while_a_swap_waits_for_a_rank(outcomes):
    assert (calls(outcomes.during_swap), outcomes.during_swap["deadlock"]) == ({0: "MPI_Recv", 1: "silent"}, False)
