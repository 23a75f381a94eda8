"""`weft why`, and the jobs that end by themselves or must not.

A verdict takes seconds of sleep, so each group of jobs is started at once, and the tests then look at one each.
"""

import json
import os
import random
import re
import signal
import time
from pathlib import Path

import pytest

from tests.launch.jobs import Jobs, wait_until

SOURCE = Path(__file__).with_name("hangs.c")
DEADLOCK = "mpiexec: deadlock: every rank waits for another, and no message is on its way\n"
NODES = ("--set", "split_host=1", "--transport", "tcp")
SIDECARS = ("--set", "split_host=1", "--transport", "tcp:sidecar", "--set", "sidecar_timeout=600000")
SPARED = ("--set", "end_on_deadlock=false")


def place(mark):
    lines = SOURCE.read_text().splitlines()
    return f"hangs.c:{next(number for number, line in enumerate(lines, 1) if f'@{mark} ' in line)}"


class Site:
    def __init__(self, jobs, program, gate):
        self.jobs, self.program, self.gate = jobs, program, gate

    def start(self, size, case, *flags, words=(), program=None):
        return self.jobs.start("-n", size, *flags, program or self.program, case, self.gate, *words)

    def weft(self, *arguments):
        return self.jobs.run_command(self.jobs.mpiexec.with_name("weft"), *arguments)

    def why(self, job, condition):
        """The first report that meets the condition."""
        reports = []

        def ask():
            assert job.poll() is None, job.communicate()
            answer = self.weft("why", job.pid, "--json")
            reports.append(json.loads(answer.stdout) if answer.returncode == 0 else None)
            return reports[-1] and condition(reports[-1])

        wait_until(ask)
        return reports[-1]

    def ranks(self, job):
        return json.loads(self.weft("status", job.pid, "--json").stdout)["ranks"]

    def outlast_a_verdict(self):
        """A job that hangs from now on is ended no sooner than those that have hung before."""
        assert self.jobs.finish(self.start(2, "ring")).stderr.startswith(DEADLOCK)
        time.sleep(0.5)


@pytest.fixture(scope="module")
def make_site(mpiexec, build_program, tmp_path_factory):
    jobs = Jobs(mpiexec)
    yield lambda: Site(jobs, build_program(SOURCE, "-g", "-pthread"), tmp_path_factory.mktemp("gate") / "open")
    jobs.kill_all()


def calls(report):
    return {rank: group["call"] or group["state"] for group in report["groups"] for rank in group["ranks"]}


RING = [
    rf"ranks 0-5: MPI_Recv at {place('receive')} in receive, for \d+ s\n    called from {place('ring')} in ring\n",
    r"  rank 0 waits for a message from rank 1 with tag 7 on MPI_COMM_WORLD\n",
    r"  ranks 4-5 wait likewise: rank r for rank r\+1\n",
    r"cycle: rank 0 -> 1 -> 2 -> 3 -> 4 -> 5 -> 0\n",
]
WRONG_TAG = [
    rf"ranks 1-2: MPI_Finalize at {place('finalize')} in main",
    r"wait for rank 0 to join the barrier \(collective 1 on MPI_COMM_WORLD\)\n",
    r"cycle: rank 0 -> 1 -> 0\n",
    r"near miss: rank 0 waits for a message from rank 1 with tag 7 .*, but rank 1 has sent it one with tag 8\n",
]
LARGE = [rf"ranks 0-1: MPI_Send at {place('large')} ", r"rank 1 waits for rank 0 to receive 2097152 bytes with tag 3 "]
WARM = [
    r"ranks 0,2: MPI_Allreduce at hangs.c",
    r"ranks 0,2 wait for rank 1 to join the allreduce \(collective 101 on MPI_COMM_WORLD\)",
    r"cycle: rank 1 -> 2 -> 1\n",
]
DEADLOCKS = {
    "ring": (6, "ring", (), RING),
    "ring of nodes": (6, "ring", NODES, RING),
    "ring of sidecars": (2, "ring", SIDECARS, [r"cycle: rank 0 -> 1 -> 0\n"]),
    "ring of one": (1, "ring", (), [r"cycle: rank 0 -> 0\n"]),
    "wrong tag": (3, "wrong_tag", (), WRONG_TAG),
    "wrong tag between nodes": (3, "wrong_tag", NODES, WRONG_TAG),
    "wrong communicator": (
        3,
        "wrong_communicator",
        (),
        [r"rank 0: MPI_Probe ", r"with tag 7 on mirror, but rank 1 has sent it one on MPI_COMM_WORLD\n"],
    ),
    "wrong destination": (3, "wrong_destination", (), [r"but rank 1 has sent such a message to rank 2\n"]),
    "large sends": (2, "large_sends", (), LARGE),
    "large sends between nodes": (2, "large_sends", NODES, LARGE),
    "alternatives": (
        2,
        "alternatives",
        (),
        [r"ranks 0-1: MPI_Waitany ", r"from any rank with tag 1 .*\n    or for rank 1 to receive 4 bytes with tag 2 "],
    ),
    "warm collective": (3, "warm_collective", (), WARM),
    "collective between nodes": (3, "warm_collective", NODES, WARM),
    "window": (2, "locked_window", (), [r"rank 1: MPI_Win_lock at hangs.c", r"rank 0: MPI_Recv "]),
    "window between nodes": (2, "locked_window", NODES, [r"rank 1: MPI_Win_flush at hangs.c"]),
    "all threads wait": (2, "threads_all_wait", (), [r"with tag 9 ", r"with tag 7 ", r"in receive_in_thread\n"]),
    "resting pool and bare alarm": (2, "resting_pool", (), [r"cycle: rank 0 -> 1 -> 0\n"]),
}


@pytest.fixture(scope="module")
def deadlocked(make_site):
    site = make_site()
    jobs = {name: site.start(size, case, *flags) for name, (size, case, flags, _) in DEADLOCKS.items()}
    return jobs | {"alone": site.jobs.start_command(site.program, "ring")}


def test_a_deadlock_ends_a_program_that_has_no_launcher(deadlocked):
    result = Jobs.finish(deadlocked["alone"])
    assert result.returncode == 1
    assert "deadlock: this process waits in MPI, but was started without mpiexec" in result.stderr


@pytest.mark.parametrize("name", DEADLOCKS)
def test_a_deadlock_ends_the_job_with_a_report(deadlocked, name):
    result = Jobs.finish(deadlocked[name])
    assert (result.returncode, result.stderr[: len(DEADLOCK)]) == (1, DEADLOCK), result.stderr
    for pattern in DEADLOCKS[name][3]:
        assert re.search(pattern, result.stderr), result.stderr


# The flags, how each rank waits, why the job is left running, and its exit status once the gate is open.
SURVIVORS = {
    "one_sleeps": ((), ["outside", "MPI_Recv", "MPI_Recv"], [], 0),
    "two_of_three": ((), ["MPI_Recv", "MPI_Recv", "outside"], [], 42),
    "threads_one_outside": ((), ["MPI_Recv", "MPI_Recv"], ["idle_thread"], 0),
    "polling": (NODES, ["MPI_Test", "MPI_Recv"], [], 0),
    "watchdog": ((), ["MPI_Recv", "MPI_Recv"], ["timer"], 42),
    "generalized": ((), ["MPI_Wait", "MPI_Finalize"], ["generalized_request"], 0),
    "spawned": ((), ["MPI_Barrier", "MPI_Barrier"], ["other_job"], 0),
    "regrouped": ((), ["outside"], [], 0),
    "accepting": ((), ["MPI_Comm_accept", "MPI_Comm_accept"], [], None),
    "ring": (("--set", "detect_deadlock=false"), ["MPI_Recv", "MPI_Recv"], [], None),
    "threads_flood": (("--set", "unexpected_limit=0"), ["MPI_Send", "MPI_Send"], ["traffic", "idle_thread"], None),
}
ALONE = ["watchdog", "generalized", "spawned"]


@pytest.fixture(scope="module")
def survivors(make_site):
    site = make_site()
    jobs = {case: site.start(len(waits), case, *flags) for case, (flags, waits, _, _) in SURVIVORS.items()}
    refused = site.start(2, "refused_collective")
    alone = {f"{case} alone": site.jobs.start_command(site.program, case, site.gate) for case in ALONE}

    def look(case):
        _, waits, doubts, _ = SURVIVORS[case]
        return site.why(
            jobs[case],
            lambda report: (
                calls(report) == dict(enumerate(waits)) and [doubt["kind"] for doubt in report["doubts"]] == doubts
            ),
        )

    reports = {case: look(case) for case in reversed(jobs)}
    site.outlast_a_verdict()
    site.gate.touch()
    return jobs | {"refused_collective": refused} | alone, reports


@pytest.mark.parametrize("case", SURVIVORS)
def test_a_job_that_may_go_on_is_left_running(survivors, case):
    jobs, reports = survivors
    assert not reports[case]["deadlock"]
    assert reports[case]["cycle"] == [0, 1] or case not in ("two_of_three", "polling", "ring")
    status = SURVIVORS[case][3]
    if status is None:
        jobs[case].terminate()
    result = Jobs.finish(jobs[case])
    # More credit may have come by now.
    assert result.returncode in ((status,) if status is not None else (0, 128 + signal.SIGTERM)), result.stderr
    assert "deadlock" not in result.stderr
    assert result.stderr.count("every rank waits in MPI") <= (
        case in ("threads_one_outside", "watchdog", "generalized")
    )


@pytest.mark.parametrize("case", ALONE)
def test_so_is_one_that_has_no_launcher(survivors, case):
    result = Jobs.finish(survivors[0][f"{case} alone"])
    assert result.returncode == SURVIVORS[case][3], result.stderr


def test_a_collective_that_will_fail_is_no_deadlock(survivors):
    result = Jobs.finish(survivors[0]["refused_collective"])
    assert (result.returncode, result.stderr) == (0, "")


def test_a_message_in_a_stopped_rank_or_sidecar_is_still_on_its_way(make_site):
    site = make_site()
    in_rank, in_sidecar = site.start(2, "late_reply"), site.start(2, "late_reply", *SIDECARS)
    for job in (in_rank, in_sidecar):
        site.why(
            job, lambda report: calls(report) == {0: "outside", 1: "MPI_Recv"} and report["groups"][1]["seconds"] > 0.2
        )
    stopped = [site.ranks(in_rank)[1]["pid"], site.ranks(in_sidecar)[1]["transport"]["sidecar_pid"]]
    for pid in stopped:
        os.kill(pid, signal.SIGSTOP)
    site.gate.touch()
    site.why(in_sidecar, lambda report: [doubt["kind"] for doubt in report["doubts"]] == ["traffic"])
    site.outlast_a_verdict()
    assert "rank 1: no answer; stopped by a signal or a debugger?\n" in site.weft("why", in_rank.pid).stdout
    for pid in stopped:
        os.kill(pid, signal.SIGCONT)
    for result in map(Jobs.finish, (in_rank, in_sidecar)):
        assert (result.returncode, result.stderr) == (0, "")


def test_a_timeout_says_who_waits_even_without_debug_information(make_site, build_program):
    site = make_site()
    job = site.start(3, "one_sleeps", "--timeout", 4.5, program=build_program(SOURCE, "-s", "-pthread"))
    result = Jobs.finish(job)
    assert result.returncode == 124
    assert result.stderr.startswith("mpiexec: not every rank waits in MPI\n")
    assert result.stderr.endswith("\nmpiexec: the job timed out after 4.5 s\n")
    assert re.search(r"\nranks 1-2: MPI_Recv at hangs\+0x[0-9a-f]+[,\n]", result.stderr), result.stderr


def test_a_job_without_mpi_has_no_waits(make_site):
    site = make_site()
    job = site.jobs.start("-n", 1, "sleep", 60)
    wait_until(lambda: "MPI has not been initialized yet" in site.weft("why", job.pid).stderr)
    job.terminate()
    Jobs.finish(job)


def draw_scripts(seed):
    """Steps that fit each other; for most seeds, one rank's are then spoilt."""
    draw = random.Random(seed)
    size = draw.randint(2, 4)
    scripts = [[] for _ in range(size)]
    for _ in range(12):
        one, other = draw.sample(range(size), 2)
        own, answer = draw.choice(["sr", "xx"])
        scripts[one].append((own, other))
        scripts[other].append((answer, one))
    steps = draw.choice([script for script in scripts if script])
    if seed % 4 == 1:
        steps.pop(draw.randrange(len(steps)))
    elif seed % 4 > 1:
        draw.shuffle(steps)
    return scripts


def run_model(scripts):
    """The call in which each rank is left, and its peer. The outcome does not depend on the order of the ranks."""
    size = len(scripts)
    sent, posted = ({(one, other): 0 for one in range(size) for other in range(size)} for _ in range(2))

    def run(rank):
        for action, peer in scripts[rank]:
            sent[rank, peer] += action in "sx"
            posted[peer, rank] += action in "rx"
            while action in "rx" and sent[peer, rank] < posted[peer, rank]:
                yield "MPI_Recv", peer
            while action in "sx" and posted[rank, peer] < sent[rank, peer]:
                yield ("MPI_Ssend" if action == "s" else "MPI_Wait"), peer
        while True:
            yield "MPI_Finalize", None

    ranks = [run(rank) for rank in range(size)]
    return [[next(rank) for rank in ranks] for _ in range(100)][-1]


def test_random_programs_hang_where_a_model_says(make_site):
    site = make_site()
    runs = []
    for seed in range(int(os.environ.get("WEFT_TEST_SEEDS", "8"))):
        scripts = draw_scripts(seed)
        words = [",".join(f"{action}{peer}" for action, peer in script) or "-0" for script in scripts]
        flags = SPARED + (NODES if seed % 3 == 0 else ())
        runs.append((run_model(scripts), site.start(len(scripts), "script", *flags, words=words)))
    for expected, job in runs:
        if all(peer is None for _, peer in expected):
            result = Jobs.finish(job)
            assert (result.returncode, result.stderr) == (0, "")
            continue
        assert job.stderr.readline() == DEADLOCK
        report = site.why(job, lambda report: report["deadlock"])
        found = {
            rank: (group["call"], wait["needs"][0].get("peer"))
            for group in report["groups"]
            for wait in group["waits"]
            for rank in wait["ranks"]
        }
        assert found == dict(enumerate(expected))
        cycle = report["cycle"]
        assert cycle
        for rank, following in zip(cycle, cycle[1:] + cycle[:1], strict=True):
            assert expected[rank][1] == following or (expected[rank][1] is None and expected[following][1] is not None)
        job.terminate()
        Jobs.finish(job)
