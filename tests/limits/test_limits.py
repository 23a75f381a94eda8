"""Messaging far above usual sizes, and while one side is slow or away."""

import os
import re
import subprocess
from pathlib import Path

import pytest

MIB = 1 << 20
# Otherwise the peak counts a backlog twice, if the service thread takes in one and the program the next.
ONE_HEAP = {"MALLOC_ARENA_MAX": "1"}
COPY_SETTINGS = pytest.mark.parametrize("direct", ["true", "false"])


@pytest.fixture
def run(mpiexec, build_program):
    program = build_program(Path(__file__).with_name("pressure.cpp"), "-O1", "-std=c++17", "-pthread")

    def run_case(ranks, *arguments, direct="true", split=0, crowded=False):
        one_core = ["taskset", "-c", str(min(os.sched_getaffinity(0)))] if crowded else []
        heap = ONE_HEAP if arguments[0] == "flood" else {}
        done = subprocess.run(
            [*one_core, mpiexec, "-n", str(ranks), program, *map(str, arguments)],
            env=os.environ | heap | {"WEFT_CROSS_PROCESS_COPY": direct, "WEFT_SPLIT_HOST": str(split)},
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert (done.returncode, done.stderr) == (0, "")
        return {name: int(value) for name, value in map(str.split, done.stdout.splitlines())}

    return run_case


@pytest.mark.parametrize("how", ["blocked", "polled"])
@pytest.mark.parametrize(("count", "size"), [(2_000_000, 8), (200_000, 1000), (5000, 60_000)])
def test_a_flooding_sender_is_held_back(run, count, size, how):
    assert run(3, "flood", count, size, how)["growth"] < 64 * MIB


@pytest.mark.parametrize(("ranks", "how"), [(2, "listened"), (3, "third polls")])
def test_a_flood_is_held_back_while_anyone_could_still_go_on(run, ranks, how):
    assert run(ranks, "flood", 5000, 60_000, how)["growth"] < 64 * MIB


def test_a_pending_send_costs_its_receiver_only_an_envelope(run):
    count = 1_000_000
    assert run(3, "flood", count, 1000, "isend")["growth"] < 64 * MIB + 128 * count


@pytest.mark.parametrize("ranks", [1, 2, 5])
@pytest.mark.parametrize(("count", "size"), [(100_000, 1000), (5, 200_000)])
def test_a_program_that_leans_on_buffering_finishes(run, ranks, count, size):
    assert run(ranks, "lean", count, size) == {}


def test_a_million_requests_can_be_pending(run):
    assert run(2, "pending", 1_000_000) == {}


@COPY_SETTINGS
def test_a_message_can_exceed_four_gibibytes(run, direct):
    if os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") < 8 << 30:
        pytest.skip("needs 8 GiB of memory")
    assert run(2, "huge", direct=direct) == {}


@COPY_SETTINGS
@pytest.mark.parametrize("absent_rank", [0, 1])
@pytest.mark.parametrize(
    ("messages", "count", "stride"), [(1, 2_000_000, 1), (1, 1_000_000, 2), (3, 20_000, 1), (5000, 10, 1)]
)
def test_messages_arrive_while_one_side_computes(run, tmp_path, direct, absent_rank, messages, count, stride):
    assert run(2, "absent", absent_rank, messages, count, stride, tmp_path / "done", direct=direct) == {}


@pytest.mark.parametrize("crowded", [False, True])
@pytest.mark.parametrize("absent_rank", [0, 1])
def test_they_do_once_a_channel_has_earned_frames(run, tmp_path, absent_rank, crowded):
    assert run(2, "absent", absent_rank, 6, 1_000_000, 1, tmp_path / "done", crowded=crowded) == {}


@pytest.mark.parametrize("ranks", [1, 3])
def test_sends_that_nobody_receives_do_not_hang_the_end(run, ranks):
    assert run(ranks, "unreceived") == {}


def test_a_rank_is_small_after_init(run):
    assert run(2, "resident")["resident"] < 8 * MIB


def test_256_ranks_exchange_within_a_gibibyte(run):
    assert run(256, "everyone")["total"] < 1024 * MIB


@pytest.mark.parametrize(("count", "size", "how"), [(2_000_000, 8, "blocked"), (5000, 60_000, "polled")])
def test_a_flood_from_another_node_is_held_back(run, count, size, how):
    assert run(3, "flood", count, size, how, split=1)["growth"] < 64 * MIB


def test_a_pending_send_from_another_node_costs_only_an_envelope(run):
    count = 100_000
    assert run(3, "flood", count, 1000, "isend", split=1)["growth"] < 64 * MIB + 128 * count


@pytest.mark.parametrize(("ranks", "split"), [(2, 1), (3, 2)])
@pytest.mark.parametrize(("count", "size"), [(100_000, 1000), (5, 200_000)])
def test_a_program_that_leans_on_buffering_finishes_between_nodes(run, ranks, split, count, size):
    assert run(ranks, "lean", count, size, split=split) == {}


@pytest.mark.parametrize("absent_rank", [0, 1])
@pytest.mark.parametrize(("messages", "count", "stride"), [(1, 2_000_000, 1), (1, 1_000_000, 2), (5000, 10, 1)])
def test_messages_cross_nodes_while_one_side_computes(run, tmp_path, absent_rank, messages, count, stride):
    assert run(2, "absent", absent_rank, messages, count, stride, tmp_path / "done", split=1) == {}


def test_held_frames_leave_with_no_further_call(run, tmp_path):
    assert run(2, "burst", tmp_path / "done", split=1) == {}


@pytest.mark.parametrize("split", [1, 2])
def test_sends_that_no_other_node_receives_do_not_hang_the_end(run, split):
    assert run(3, "unreceived", split=split) == {}


def test_streamed_sends_complete_before_their_match_and_free_their_buffers(run, tmp_path):
    assert run(2, "streamed", tmp_path / "done", split=1) == {}


def test_a_finalized_rank_acknowledges_but_leaves_the_program_s_memory_alone(run, tmp_path):
    assert run(2, "late", tmp_path / "first", tmp_path / "second", split=1) == {}


def test_a_rank_that_waits_for_another_node_sleeps(run):
    assert run(2, "waiting", split=1)["microseconds"] < 100_000


def test_an_unreachable_peer_ends_the_job_once_every_transport_has_been_tried(mpiexec, build_program):
    forbid_tcp = "ip link set lo up && ip rule add pref 1 lookup local && ip rule del pref 0"
    forbid_tcp += " && ip rule add pref 0 ipproto tcp prohibit"
    isolated = ["unshare", "--map-root-user", "--net", "sh", "-c"]
    if subprocess.run([*isolated, forbid_tcp], capture_output=True).returncode != 0:
        pytest.skip("needs network namespaces and routing rules")
    program = build_program(Path(__file__).with_name("pressure.cpp"), "-O1", "-std=c++17")
    done = subprocess.run(
        [*isolated, f'{forbid_tcp} && exec "$@"', "sh", mpiexec, "-n", "2", program, "lean", "1", "8"],
        env=os.environ | {"WEFT_SPLIT_HOST": "1", "WEFT_LINK_TIMEOUT": "50"},
        capture_output=True,
        text=True,
        timeout=60,
    )
    host = re.escape(os.uname().nodename)
    assert done.returncode == 1
    assert ":sidecar instead" in done.stderr
    assert re.search(rf"no transport.*rank . \({host},.*link to rank . on {host} failed.*127.0.0.1", done.stderr)
