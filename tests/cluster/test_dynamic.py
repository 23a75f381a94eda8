"""Jobs that start others, and separately started jobs that meet, on one host and on several."""

import signal
import socket
from pathlib import Path

import pytest

from tests.launch.jobs import sorted_lines, wait_until


@pytest.fixture(scope="session")
def meet(build_program):
    return build_program(Path(__file__).with_name("meet.c"))


@pytest.fixture
def start(jobs, network, mpiexec, meet, tmp_path):
    """start(host, launch, *words) runs the program under mpiexec with the options `launch`, or else alone."""
    jobs.environment |= {
        "WEFT_NAME_FOLDER": str(tmp_path / "names"),
        "MPIEXEC_REMOTE_SHELL": str(network.light_shell),
    }

    def start_on(host, launch, *words, **options):
        launcher = [] if launch is None else [mpiexec, *launch.split()]
        return jobs.start_command(*network[host].command(*launcher, meet, *words), **options)

    yield start_on
    wait_until(lambda: not jobs.processes())


@pytest.mark.parametrize(
    ("host", "launch", "way", "expected"),
    [
        ("n1", "-n 2", "find", "4 on n1 n1 n1 n1"),
        ("n2", None, "find", "3 on n1 n1 n2"),
        ("n2", "-host n2,n1,n3 -n 3", "call", "5 on n1 n1 n2 n1 n3"),
    ],
)
def test_separately_started_jobs_connect(jobs, start, tmp_path, host, launch, way, expected):
    server = start("n1", "-n 2", "serve", "ocean")
    port = server.stdout.readline().strip()
    client = start(host, launch, way, port if way == "call" else "ocean")
    assert sorted_lines(jobs.finish(client)) == sorted_lines(jobs.finish(server)) == [expected]
    assert list((tmp_path / "names").iterdir()) == []


def test_a_name_is_its_publishers_for_as_long_as_that_lives(jobs, start):
    server = start("n1", "-n 1", "serve", "ocean")
    port = server.stdout.readline().strip()
    assert "has already been published" in jobs.finish(start("n2", None, "serve", "ocean")).stderr
    server.kill()
    jobs.finish(server)
    wait_until(lambda: not jobs.processes())
    assert '"ocean" is not published' in jobs.finish(start("n2", None, "find", "ocean")).stderr
    assert "cannot connect to port" in jobs.finish(start("n2", None, "call", port)).stderr


def test_a_port_admits_only_those_who_have_its_whole_name(jobs, start):
    server = start("n1", None, "serve", "ocean")
    port = server.stdout.readline().strip()
    fields = port.split("_")
    fields[3] = "0" * len(fields[3])
    assert jobs.finish(start("n2", None, "call", "_".join(fields))).returncode != 0
    assert sorted_lines(jobs.finish(start("n2", None, "call", port))) == sorted_lines(jobs.finish(server))


@pytest.mark.parametrize("host", ["n1", "n2"])
def test_two_processes_join_over_a_socket(jobs, start, host):
    ends = socket.socketpair()
    with ends[0], ends[1]:
        places = zip(("n1", host), ends, strict=True)
        pair = [start(at, None, "join", end.fileno(), pass_fds=[end.fileno()]) for at, end in places]
    for job in pair:
        assert sorted(sorted_lines(jobs.finish(job))[0].split()) == sorted(["2", "on", "n1", host])


@pytest.mark.parametrize(
    ("launch", "hosts", "expected"),
    [
        (None, "", "3 on n1 n1 n1"),
        (None, "n2,n3", "3 on n1 n2 n3"),
        ("-n 2", "n2", "4 on n1 n1 n2 n2"),
        ("-host n1,n2,n3 -n 1", "", "3 on n1 n2 n3"),
    ],
)
def test_children_go_where_they_are_told_or_to_the_spare_slots(jobs, start, launch, hosts, expected):
    assert sorted_lines(jobs.finish(start("n1", launch, "spawn", hosts, "child"))) == [expected] * 2


def test_children_stay_on_the_roots_host_in_a_batch_job_that_mpiexec_has_not_seen(jobs, start, tmp_path):
    (tmp_path / "nodes").write_text("n2\nn3\n")
    job = start("n1", None, "spawn", "", "child", env={"PBS_NODEFILE": str(tmp_path / "nodes")})
    assert sorted_lines(jobs.finish(job)) == ["3 on n1 n1 n1"] * 2


def test_mpiexec_waits_for_children_that_outlive_their_parents(jobs, start):
    assert sorted_lines(jobs.finish(start("n1", "-n 1", "spawn", "", "linger"))).count("lingered") == 2


def test_a_childs_failure_is_the_jobs(jobs, start):
    job = jobs.finish(start("n1", "-n 1", "spawn", "", "abort"))
    assert job.returncode == 42
    assert "called MPI_Abort with error code 42" in job.stderr


def test_a_signal_reaches_the_children(jobs, start):
    job = start("n1", "-n 1", "spawn", "n2", "pause", stdin=-1)
    job.stdout.readline()
    job.terminate()
    assert job.wait(30) == 128 + signal.SIGTERM
    jobs.finish(job)


@pytest.mark.parametrize("host", ["n1", "n2"])
def test_a_job_does_not_wait_for_a_connected_one_that_has_died(jobs, start, host):
    server = start("n1", None, "serve", "ocean", env={"WEFT_LINK_TIMEOUT": "500"})
    jobs.finish(start(host, None, "call", server.stdout.readline().strip(), "die"))
    ended = jobs.finish(server)
    assert ended.returncode != 0
    assert f"lost rank 0 ({host}, pid" in ended.stderr


def test_a_swap_in_one_job_leaves_the_links_to_another_working(jobs, start, network, prefix):
    job = start("n1", "-host n1,n2 -n 2", "spawn", "n3", "pause", stdin=-1)
    for _ in range(2):
        job.stdout.readline()
    assert jobs.run_command(*network["n1"].command(prefix / "bin/weft", "swap", job.pid, "tcp:sidecar")).returncode == 0
    assert sorted_lines(jobs.finish(job, "\n")) == ["4 on n1 n2 n3 n3"] * 2
