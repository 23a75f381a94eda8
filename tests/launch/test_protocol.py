"""What the agent tells a process that joins, seen without the library."""

import os
import re
import shlex
import sys
from collections import Counter
from pathlib import Path

import pytest

from tests.launch.jobs import CPUS, sorted_lines, two_cpus

MEMBER = [sys.executable, "-S", str(Path(__file__).with_name("member.py"))]
JOIN = [*MEMBER, "join { rank: RANK }"]


def crowded(result):
    [answer] = {"crowded: true" in line for line in sorted_lines(result)}
    return answer


def test_each_generation_shares_a_new_job_id_and_an_empty_segment(jobs):
    lines = sorted_lines(jobs.run("-n", 2, "sh", "-c", f"{shlex.join(JOIN)}; {shlex.join(JOIN)}"))
    shared = Counter(re.search(r"job: (\d+) .* file: (\d+) bytes: 0$", line).groups() for line in lines)
    assert list(shared.values()) == [2, 2]
    assert all(first != second for first, second in zip(*shared, strict=True))


def test_only_a_job_of_several_nodes_has_a_secret_and_each_has_its_own(jobs):
    split = shlex.join([*MEMBER, "join { rank: RANK split_host: 1 }"])
    lines = sorted_lines(jobs.run("-n", 2, "sh", "-c", f"{split}; {split}; {shlex.join(JOIN)}"))
    secrets = Counter(found[1] for line in lines if (found := re.search(r'secret: "(.{20,})" }', line)))
    assert list(secrets.values()) == [2, 2]
    assert len({re.search(r"file: (\d+)", line)[1] for line in lines}) == 2 + 2 + 1


@two_cpus
@pytest.mark.parametrize(
    ("flags", "expected"),
    [("-n 2", False), ("-n 3", True), ("-n 2 --map-by ppr:2:hwthread", True)],
)
def test_a_job_is_crowded_when_ranks_must_share_cpus(jobs, flags, expected):
    result = jobs.run(*flags.split(), *JOIN, preexec_fn=lambda: os.sched_setaffinity(0, CPUS[:2]))
    assert crowded(result) == expected


@two_cpus
@pytest.mark.parametrize(("quota", "expected"), [(200, False), (150, True)])
def test_a_job_is_crowded_when_its_cpu_quota_is_too_small(jobs, quota, expected):
    setup = (
        f"mount -t tmpfs none /sys/fs/cgroup && cd /sys/fs/cgroup && mkdir cpu && echo {quota} 100 > cpu.max"
        f" && echo {quota} > cpu/cpu.cfs_quota_us && echo 100 > cpu/cpu.cfs_period_us"
    )
    assert crowded(jobs.run_in_namespaces(["--mount"], setup, "-n", 2, *JOIN)) == expected


@pytest.mark.parametrize(
    ("request_text", "reply"),
    [
        ("join { rank: 1 }", 'refusal { reason: "mpiexec started no rank 1" }'),
        ("join { rank: -1 }", 'refusal { reason: "mpiexec started no rank -1" }'),
        ("abort { status: 3 }", "closed"),
        ("", "closed"),
    ],
)
def test_a_bad_request_does_not_disturb_the_job(jobs, request_text, reply):
    assert sorted_lines(jobs.run("-n", 1, *MEMBER, request_text)) == [reply]


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_another_user_gets_no_answer(jobs):
    assert sorted_lines(jobs.run("-n", 1, *JOIN, 54321)) == ["closed"]
