"""The transports over network libraries in a running job: when they are chosen, and what they leave behind."""

import glob
import ipaddress
import os
import signal
from pathlib import Path

import pytest

from tests.launch.jobs import status_field
from tests.swap.steered import LIBRARIES, inet_sockets

CARDS = ["/dev/infiniband/uverbs*", "/dev/cxi[0-9]*", "/dev/kgni*", "/dev/hfi1_*"]


def caught_signals(pid):
    # The C library takes two for itself once a thread is cancelled or started.
    return int(status_field(pid, "SigCgt"), 16) & ~(0b11 << 31)


def files_of(pid):
    return glob.glob(f"/dev/shm/{pid}:*") + glob.glob(f"/dev/shm/psm2_shm.*{pid:08x}0000000?0")


@pytest.mark.parametrize("devices", ["tcp", "shm"])
def test_a_job_is_swapped_through_every_library_and_left_as_it_was(site, devices):
    names = [site.use_library(library) for library in (f"ucx-{devices}", f"ofi-{devices}", "psm2-shm")]
    job = site.start(2, "mixed", 2, flags=("--transport", "tcp"))
    pids = [rank["pid"] for rank in job.ranks()]
    before = [(caught_signals(pid), status_field(pid, "Cpus_allowed")) for pid in pids]
    for name in [*names, "psm2", "tcp"]:
        job.swap(name)
        job.wait_for_traffic()
        assert {rank["transport"]["name"] for rank in job.ranks()} == {name}
        ends = [found.getsockname() for found in inet_sockets(pids[0])]
        assert all(ipaddress.ip_address(host).is_loopback for host, port, *_ in ends if port != 0)
    assert [(caught_signals(pid), status_field(pid, "Cpus_allowed")) for pid in pids] == before
    assert job.finish().startswith("rounds ")
    assert not any(files_of(pid) for pid in pids)


def test_ucx_can_be_swapped_out_while_ranks_connect(site):
    job = site.start(5, "mixed", 3, flags=("--transport", "tcp"))
    for name in [site.use_library("ucx-tcp"), "tcp"] * 15:
        job.swap(name)
    job.wait_for_traffic()
    assert job.finish().startswith("rounds ")


@pytest.mark.skipif(any(glob.glob(pattern) for pattern in CARDS), reason="this machine has a card")
def test_without_a_card_the_default_is_tcp_and_no_library_is_loaded(site):
    job = site.start(2, "mixed", 1)
    for rank in job.ranks():
        assert rank["transport"]["name"] == "tcp"
        maps = Path(f"/proc/{rank['pid']}/maps").read_text()
        assert not any(library in maps for library in ("libucp", "libfabric", "libpsm2"))
    job.finish()


@pytest.mark.parametrize(("library", "placement"), [("ofi-shm", ""), ("psm2-shm", ":sidecar")])
def test_a_killed_rank_leaves_no_file(site, library, placement):
    job = site.start(2, "mixed", 1, flags=("--transport", site.use_library(library) + placement))
    ranks = job.ranks()
    holders = [rank["transport"]["sidecar_pid"] or rank["pid"] for rank in ranks]
    assert all(files_of(pid) for pid in holders)
    os.kill(ranks[0]["pid"], signal.SIGKILL)
    assert site.jobs.finish(job.process).returncode != 0
    assert not any(files_of(pid) for pid in holders)


@pytest.mark.parametrize(
    ("library", "complaint"),
    [("ucx-tcp", "with the transports nonsense"), ("ofi-tcp", "libfabric has no provider nonsense")],
)
def test_a_device_that_the_library_lacks_is_named(site, library, complaint):
    flags = ("-n", 2, "--transport", site.use_library(library))
    result = site.jobs.run(*flags, *site.program("mixed", 1, 1), env=dict.fromkeys(LIBRARIES[library], "nonsense"))
    assert result.returncode == 1
    assert complaint in result.stderr
