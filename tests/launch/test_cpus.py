"""Ranks are bound only where that helps, and leave the CPUs to others while they wait."""

import os
import re

import pytest

from tests.launch.jobs import CPUS, sorted_lines, two_cpus


def within(cpus):
    return {"preexec_fn": lambda: os.sched_setaffinity(0, cpus)}


def masks(jobs, cpus, *flags):
    """The CPUs of each rank."""
    lines = sorted_lines(jobs.run(*flags, "-l", "grep", "Cpus_allowed:", "/proc/self/status", **within(cpus)))
    words = [int(line.split()[-1].replace(",", ""), 16) for line in lines]
    return [[cpu for cpu in CPUS if word >> cpu & 1] for word in words]


@two_cpus
def test_a_job_that_fills_the_mask_is_bound_inside_it(jobs):
    assert sorted(masks(jobs, CPUS[-2:], "-n", 2)) == [CPUS[-2:-1], CPUS[-1:]]


@two_cpus
@pytest.mark.parametrize("flags", ["-n 1", "-n 3", "-n 2 --bind-to none"])
def test_other_jobs_keep_the_whole_mask(jobs, flags):
    assert masks(jobs, CPUS[-2:], *flags.split()) == [CPUS[-2:]] * int(flags.split()[1])


def test_asked_for_binding_stays_inside_the_mask(jobs):
    assert masks(jobs, CPUS[-1:], "-n", 2, "--bind-to", "package") == [CPUS[-1:]] * 2


def test_without_n_each_core_gets_a_rank_and_bindings_can_be_reported(jobs):
    result = jobs.run("--report-bindings", "true", env={"HWLOC_SYNTHETIC": "package:2 core:2 pu:2"})
    reported = re.findall(r"rank (\d) on \S+ is bound to CPUs (\S+)", result.stderr)
    assert reported == [("0", "0-1"), ("1", "2-3"), ("2", "4-5"), ("3", "6-7")]


@two_cpus
def test_ranks_adopt_the_launchers_topology_or_load_their_own(jobs, rank):
    def ask(*arguments):
        lines = sorted_lines(jobs.run("-n", 2, rank, "hardware", *arguments, **within(CPUS[:2])))
        assert lines.count("1 on this CPU") == 2
        return [line.split("-")[0] for line in lines if "weft-topology" in line]

    addresses = ask()
    assert len(addresses) == 2
    assert ask(addresses[0]) == []


def test_a_rank_that_does_not_ask_never_loads_hwloc(jobs, rank):
    maps = jobs.run("-n", 2, rank, "print_maps").stdout
    assert "libweft-kernel" in maps
    assert "hwloc" not in maps


@pytest.mark.parametrize("size", [2, 5])
def test_a_waiting_rank_leaves_the_cpu_alone(jobs, rank, size):
    seconds = 2
    spent = [float(line) for line in sorted_lines(jobs.run("-n", size, rank, "idle", seconds, **within(CPUS[:2])))]
    assert len(spent) == size - 1
    assert max(spent) < 0.1 + 0.02 * seconds


@pytest.mark.parametrize("call", ["test", "probe"])
def test_polling_ranks_do_not_starve_the_others(jobs, rank, call):
    # If each of the 400 hops waited for a poller's time slice to run out, they would take over a second.
    spent = [float(line) for line in sorted_lines(jobs.run("-n", 4, rank, "poll_for_token", call, **within(CPUS[:1])))]
    assert len(spent) == 4
    assert sum(spent) < 0.25
