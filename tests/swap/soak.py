"""A job that uses everything for half an hour, under swaps. `tools/check soak` runs it.

WEFT_TEST_MINUTES sets another length.
"""

import os
import random
import time
from pathlib import Path

from tests.launch.jobs import status_field
from tests.swap.steered import footprint_of

MINUTES = float(os.environ.get("WEFT_TEST_MINUTES", "30"))
PERIODS = 10


def test_memory_and_descriptors_stay_flat(site, build_program):
    site.traffic = build_program(Path(__file__).with_name("mixture.cpp"), "-O2", "-std=c++17", "-pthread")
    site.jobs.environment["WEFT_SPLIT_HOST"] = "2"
    transports = ["tcp", site.use_library("ucx-tcp"), site.use_library("ofi-tcp")]
    requests = [name + placement for name in [*transports, "classic"] for placement in ("", ":sidecar")]
    job = site.start(4)
    ranks = [rank["pid"] for rank in job.ranks()]
    watched = {job.pid, *ranks, *(int(status_field(pid, "PPid")) for pid in ranks)}
    choices = random.Random(1)
    swaps = 0
    peaks = []
    for _ in range(PERIODS):
        samples = []
        end = time.monotonic() + 60 * MINUTES / PERIODS
        while time.monotonic() < end:
            job.swap(choices.choice(requests))
            swaps += 1
            time.sleep(1)
            samples += map(footprint_of, watched)
        peaks.append([max(column) for column in zip(*samples, strict=True)])
        print(f"after {swaps} swaps: at most {peaks[-1][0]} descriptors and {peaks[-1][1]} KiB")

    print(job.finish(notices=r"(?s)(?!.*its link to rank).*"))
    # Pools and malloc fill up during the first part, and a sample may catch a rank at any point of its round.
    for column in zip(*peaks, strict=True):
        assert max(column[-3:]) <= 1.1 * max(column[2:5])
