"""Checked messages and windows under random swaps, sidecar kills and connection resets.

WEFT_TEST_EVENTS sets how many there are, and WEFT_TEST_SEED which.
"""

import contextlib
import os
import random
import signal
import time
from collections import Counter
from pathlib import Path

import pytest

from tests.launch.jobs import wait_until
from tests.swap.steered import LIBRARIES, footprint_of, reset_connections

EVENTS = int(os.environ.get("WEFT_TEST_EVENTS", "60"))
SEED = int(os.environ.get("WEFT_TEST_SEED", "1"))


class Chaos:
    def __init__(self, site, job, transports):
        self.site, self.job, self.transports = site, job, transports
        self.random = random.Random(SEED)
        self.ranks = [rank["pid"] for rank in job.ranks()]
        self.done = Counter()
        self.abrupt_share = 0.5

    def request(self):
        return self.random.choice(self.transports) + self.random.choice(["", ":sidecar", ":sidecar"])

    def swap(self):
        self.job.swap(self.request())
        return True

    def kill(self):
        sidecars = self.site.jobs.named("weft-sidecar")
        if sidecars:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.random.choice(sidecars), signal.SIGKILL)
        return bool(sidecars)

    def kill_during_swap(self):
        before = set(self.site.jobs.named("weft-sidecar"))
        swap = self.site.start_weft("swap", self.job.pid, self.request())
        while swap.poll() is None and set(self.site.jobs.named("weft-sidecar")) <= before:
            time.sleep(0.0002)
        killed = self.kill()
        result = self.site.jobs.finish(swap)
        assert result.returncode == 0 or "Nothing has changed" in result.stderr, result.stderr
        return killed

    def reset(self):
        holders = self.site.jobs.named("weft-sidecar") or self.ranks
        return reset_connections(self.random.choice(holders), abruptly=self.random.random() < self.abrupt_share) > 0

    def run(self, events):
        goal = self.done.total() + events
        while self.done.total() < goal:
            event = self.random.choice([self.swap, self.kill, self.kill_during_swap, self.reset])
            self.done[event.__name__] += event()
            time.sleep(self.random.choice([0, 0.002, 0.02]))
            if self.random.random() < 0.2:
                self.job.wait_for_traffic()

    def footprint(self):
        """Descriptors and KiB of the agent and of each rank, in a state that is always the same."""
        self.job.swap(self.transports[-1])
        self.job.wait_for_traffic()
        wait_until(lambda: not self.site.jobs.named("weft-sidecar"))
        return zip(*map(footprint_of, [*self.site.jobs.named("weft-agent"), *self.ranks]), strict=True)


def test_nothing_is_lost_doubled_or_reordered_and_nothing_grows(site):
    site.install_tcp("99.0")
    # Otherwise malloc keeps what the worst moment so far has needed.
    job = site.start(3, "windows", 2, flags=("-x", "MALLOC_MMAP_THRESHOLD_=32768"))
    chaos = Chaos(site, job, [f"tcp@{site.version}", "tcp@99.0"])
    chaos.run(EVENTS // 3)
    descriptors, memory = chaos.footprint()
    chaos.run(EVENTS - EVENTS // 3)
    later_descriptors, later_memory = chaos.footprint()
    print(dict(chaos.done), descriptors, later_descriptors, memory, later_memory)

    # A pair of ranks has one connection on a lane, or two if both dialled at once.
    assert all(later <= earlier + 10 for earlier, later in zip(descriptors, later_descriptors, strict=True))
    # Each of two busy lanes may fill its 3 MiB of spare blocks only now.
    assert all(later <= earlier + 2 * 3072 for earlier, later in zip(memory, later_memory, strict=True))
    assert job.finish(notices=r"(mpiexec: using the transport .*\n)*").startswith("rounds ")


@pytest.mark.parametrize("library", LIBRARIES)
def test_nothing_is_lost_over_a_network_library(site, library):
    name = site.use_library(library)
    job = site.start(3, "windows", 2, flags=("--transport", name))
    chaos = Chaos(site, job, [name])
    # libfabric 1.17 never notices that its own socket was disconnected under it, which no network can do.
    chaos.abrupt_share = 0 if name == "ofi" else chaos.abrupt_share
    for event in [chaos.reset, lambda: job.swap(f"{name}:sidecar"), chaos.kill]:
        event()
        job.wait_for_traffic()
    assert {rank["transport"]["name"] for rank in job.ranks()} == {name}
    # Each start of a sidecar takes up to half a second, as these libraries are slow to load.
    chaos.run(EVENTS // 20)
    job.wait_for_traffic()
    # A library may complain, or crash its sidecar, when a peer is killed as they connect. No link may stay broken.
    assert job.finish(notices=r"(?s)(?!.*its link to rank).*").startswith("rounds ")


@pytest.mark.parametrize("library", ["ucx-shm", "ofi-shm"])
def test_network_atomics_hand_over_to_the_processor_at_a_swap(site, library):
    name = site.use_library(library)
    job = site.start(3, "windows", 1, flags=("--transport", name, "--set", "onesided_network_atomics=true"))
    job.wait_for_traffic()
    for transport in ["tcp", name]:
        job.swap(transport)
        job.wait_for_traffic()
    assert job.finish().startswith("rounds ")


@pytest.mark.parametrize("library", [None, "ucx-tcp", "ofi-tcp", "psm2-shm"])
def test_openshmem_loses_and_doubles_nothing(site, build_program, library):
    if not (site.prefix / "bin/oshcc").exists():
        pytest.skip("OpenSHMEM was not built")
    site.traffic = build_program(Path(__file__).with_name("symmetric_traffic.c"), "-lweft-shmem")
    name = site.use_library(library) if library else "tcp"
    job = site.start(3, flags=("--transport", name))
    job.wait_for_traffic()
    job.swap("classic")
    job.swap("tcp")
    Chaos(site, job, ["tcp"]).run(0 if library else EVENTS // 4)
    job.wait_for_traffic()
    assert job.finish(notices=r"(mpiexec: using the transport .*\n)*").startswith("rounds ")
