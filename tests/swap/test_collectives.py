"""`weft swap` of collective plugins, and what `weft status` shows of them."""

import json
import os
import signal
from pathlib import Path

import pytest

from tests.launch.jobs import wait_until
from tests.swap.steered import Site


@pytest.fixture(scope="session")
def collectives(build_program):
    return build_program(Path(__file__).with_name("collectives.cpp"), "-std=c++17")


@pytest.fixture
def site(jobs, prefix, collectives, tmp_path):
    site = Site(jobs, prefix, collectives, tmp_path)
    jobs.environment["WEFT_SPLIT_HOST"] = "0"
    return site


def shown(job, part, field):
    return {rank["collective"][part][field] for rank in job.ranks()}


def test_plugins_are_swapped_with_every_form_in_flight(site):
    job = site.start(3, "busy")
    for _ in range(3):
        wait_until(lambda: min(shown(job, "mover", "serves")) >= 3)
        assert (shown(job, "mover", "name"), shown(job, "planner", "name")) == ({"node"}, {"classic"})
        job.swap("classic:sidecar")
        assert (shown(job, "mover", "name"), shown(job, "planner", "placement")) == ({""}, {"sidecar"})
        wait_until(lambda: shown(job, "mover", "serves") == {0})
        os.kill(max(shown(job, "planner", "sidecar_pid")), signal.SIGKILL)
        swapped = json.loads(site.weft("swap", job.pid, "node", "--json"))
        assert (swapped["to"], swapped["ranks"]) == ("node@1.1.0," + swapped["from"], 3)
        job.swap("node,classic")
    assert "node@1.1.0,classic@" in site.weft("status", job.pid)
    job.finish()


def test_collectives_and_the_transport_are_swapped_apart(site):
    site.jobs.environment["WEFT_SPLIT_HOST"] = "2"
    job = site.start(4, "busy")
    for request in ["classic:sidecar", "tcp:sidecar", "node,classic"]:
        job.swap(request)
    assert shown(job, "planner", "placement") == {"in_process"}
    assert job.transports() == {(site.version, "sidecar")}
    job.finish()


@pytest.mark.parametrize(("first", "second"), [("node", "classic"), ("classic", "node")])
def test_ranks_that_are_far_apart_change_over_at_the_same_collective(site, first, second):
    site.jobs.environment["WEFT_COLLECTIVE"] = first
    job = site.start(2, "ahead")
    job.swap(second)
    job.finish()


def test_shared_memory_is_bounded_and_a_swap_reaches_many_communicators(site):
    site.jobs.environment["WEFT_NODE_MEMORY_LIMIT"] = "3M"
    job = site.start(2, "many", 300)
    assert shown(job, "mover", "serves") == {4}
    job.swap("classic")
    job.finish()


def test_a_refused_swap_changes_nothing(site):
    job = site.start(2, "busy")
    assert "Installed: " in site.complaint("swap", job.pid, "classic@9")
    assert "does not allow" in site.complaint("swap", job.pid, "node:sidecar")
    assert "at most one planner" in site.complaint("swap", job.pid, "classic,classic")
    assert "not a collective plugin" in site.complaint("swap", job.pid, "nothing")
    with job.stopped(1):
        assert "Nothing has changed" in site.complaint("swap", job.pid, "classic", "--timeout", "0.1")
    assert shown(job, "mover", "name") == {"node"}
    job.finish()
