"""mpiexec within an allocation of a real Slurm."""

import pytest

from tests.cluster.launcher import WHERE, hosts_of
from tests.launch.jobs import greetings, sorted_lines


def start(jobs, slurm, allocation, *arguments, host=None):
    enter = host.command() if host else []
    return jobs.start_command(*slurm.command("salloc", "-Q", *allocation.split(), *enter, jobs.mpiexec, *arguments))


@pytest.mark.parametrize(
    ("allocation", "flags", "expected"),
    [
        ("-N2 -n5", "", "n1 n1 n1 n1 n2"),
        ("-N2 --ntasks-per-node=2 -c2", "--map-by node", "n1 n2 n1 n2"),
        ("-N2 -n8", "-H n2", "n2 n2 n2 n2"),
    ],
)
def test_the_allocation_gives_the_hosts_and_their_slots(jobs, slurm, allocation, flags, expected):
    assert hosts_of(jobs.finish(start(jobs, slurm, allocation, *flags.split(), *WHERE))) == expected


def test_agents_that_srun_starts_from_a_login_node_form_a_tree(jobs, slurm, network, rank):
    script = f'[ "$SLURMD_NODENAME" = "$(hostname)" ] && exec {rank} hello'
    job = start(jobs, slurm, "-N2 -n5", "--tree-width", 1, "sh", "-c", script, host=network["n3"])
    assert sorted_lines(jobs.finish(job)) == greetings(5)


def test_a_crash_ends_the_step(jobs, slurm, rank):
    result = jobs.finish(start(jobs, slurm, "-N2 -n5", rank, "crash"))
    assert (result.returncode, result.stdout) == (139, "last words\n")
    assert "rank 4 (n2, pid" in result.stderr


def test_a_host_outside_the_allocation_is_named(jobs, slurm):
    result = jobs.finish(start(jobs, slurm, "-N1 -w n1", "-H", "n2", "true"))
    assert result.returncode == 1
    assert "cannot start ranks on n2: srun: " in result.stderr
