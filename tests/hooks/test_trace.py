"""The timeline, the picture and the table of hook/trace."""

import csv
import os
from collections import Counter
from xml.etree import ElementTree

import pytest

from tests.hooks.timeline import Timeline

NEWS = "weft: trace: wrote weft-trace.pftrace (for ui.perfetto.dev), weft-trace.svg and weft-trace.csv"


def timeline(stage, stem="weft-trace"):
    return Timeline(stage.folder / f"{stem}.pftrace")


def traffic(stage, kind):
    with open(stage.folder / "weft-trace.csv") as table:
        rows = [row for row in csv.DictReader(table) if row["kind"] == kind]
    return {(int(row["from"]), int(row["to"])): (int(row["messages"]), int(row["bytes"])) for row in rows}


def check_letters(stage, output):
    letters = [tuple(map(int, line.split())) for line in output.splitlines()]
    trace = timeline(stage)
    assert trace.unreceived == {}
    arrows = trace.tagged_arrows()
    drawn = [(sent.rank, got.rank, sent.arguments["tag"], sent.arguments["bytes"]) for sent, got in arrows]
    assert sorted(drawn) == sorted(letters)
    for sent, got in arrows:
        assert got.arguments == sent.arguments | {"peer": sent.rank}
        assert got.within.name in ("MPI_Recv", "MPI_Mrecv", "MPI_Wait", "MPI_Test")
    return letters


@pytest.mark.parametrize(("seed", "split_host"), [(1, 0), (2, 1), (3, 2)])
def test_each_message_has_an_arrow_to_the_call_that_receives_it(stage, seed, split_host):
    result = stage.play(4, "letters", seed, hook="trace", split_host=split_host)
    assert result.stderr == NEWS + "\n"
    letters = check_letters(stage, result.stdout)
    counts = Counter(letter[:2] for letter in letters)
    model = {pair: (count, sum(one[3] for one in letters if one[:2] == pair)) for pair, count in counts.items()}
    assert traffic(stage, "point_to_point") == model
    tips = [tip.text for tip in ElementTree.parse(stage.folder / "weft-trace.svg").findall("{*}g[1]/{*}rect/{*}title")]
    assert {(tip.split(":")[0], int(tip.split()[-1])) for tip in tips} == {
        (f"rank {source} to rank {target}", count) for (source, target), count in counts.items()
    }


def test_the_clocks_of_nodes_are_brought_into_line(stage):
    shifted = ["unshare", *([] if os.geteuid() == 0 else ["--map-current-user"]), "--time", "--monotonic", "5000"]
    if stage.jobs.run_command(*shifted, "true").returncode != 0:
        pytest.skip("needs time namespaces")
    scene = [stage.program, "barrier"]
    flags = ["--set", "hook=trace", "--set", "split_host=1"]
    result = stage.jobs.run(*flags, "-n", 1, *scene, ":", "-n", 1, *shifted, *scene, cwd=stage.folder)
    assert result.returncode == 0, result.stderr
    first, second = (
        found.time for found in Timeline(stage.folder / "weft-trace.pftrace", with_arrows=False).named("MPI_Barrier")
    )
    assert second - first < 60e9


@pytest.mark.parametrize("split_host", [0, 1])
def test_a_message_that_is_matched_while_it_arrives_has_one_arrow(stage, split_host):
    stage.play(2, "overlap", hook="trace", split_host=split_host)
    sizes = [(sent.arguments["bytes"], got.arguments["bytes"]) for sent, got in timeline(stage).tagged_arrows()]
    assert sizes == [(size, size) for size in range(30000, 30200)]


def test_a_message_that_is_taken_back_shifts_no_arrow(stage):
    stage.play(2, "withdrawal", hook="trace")
    trace = timeline(stage)
    assert [(sent.arguments["bytes"], got.arguments["bytes"]) for sent, got in trace.tagged_arrows()] == [
        (1, 1),
        (3, 3),
    ]
    assert [sent.arguments["bytes"] for sent in trace.unreceived.values()] == [2]


def test_phases_lie_within_init_and_one_sided_calls_count_as_traffic(stage):
    stage.play(3, "shortcuts", 10, hook="timing,trace", split_host=2)
    trace = timeline(stage)
    assert [phase.within.name for name in ("settings", "join") for phase in trace.named(name)] == [
        "MPI_Init_thread"
    ] * 6
    assert len(trace.named("MPI_Finalize")) == 3
    assert len(trace.tagged_arrows()) == 30
    assert traffic(stage, "put") == {(rank, (rank + 1) % 3): (20, 160) for rank in range(3)}
    assert traffic(stage, "get") == {((rank + 1) % 3, rank): (10, 80) for rank in range(3)}


def test_threads_have_tracks_of_their_own(stage):
    stage.play(2, "threads", hook="trace")
    trace = timeline(stage)
    assert list(Counter(call.track for call in trace.named("MPI_Sendrecv_replace")).values()) == [50] * 6
    assert len(trace.tagged_arrows()) == 300


def test_pcontrol_pauses_the_recording(stage):
    stage.play(1, "paused", hook="trace")
    assert len(timeline(stage).named("MPI_Comm_size")) == 1 + 1 + 2


def test_events_pass_through_a_file_and_not_through_memory(stage):
    def peak(calls):
        result = stage.play(2, "many", calls, hook="trace")
        assert result.stderr == NEWS + "\n"
        return max(map(int, result.stdout.split()))

    little = peak(10_000)
    assert len(timeline(stage).named("MPI_Comm_size")) == 2 * 10_001
    # These would take 14 MiB.
    assert peak(300_000) < little + 4096


def test_a_timeline_that_finds_no_room_ends_early_and_says_so(stage):
    errors = stage.play(2, "many", 5000, hook="trace", trace_limit=4800).stderr
    assert "because trace_limit was reached. 2 ranks are incomplete" in errors
    assert len(timeline(stage).slices) == 200
    stage.jobs.environment["TMPDIR"] = str(stage.folder / "absent")
    assert "absent: No such file or directory. Set TMPDIR" in stage.play(1, "many", 5000, hook="trace").stderr


def test_a_file_that_cannot_be_written_stops_the_job_at_its_start(stage):
    assert "cannot write absent/run.pftrace" in stage.refusal(2, "barrier", hook="trace", trace_output="absent/run")


def test_later_sessions_add_to_the_files_and_lone_ranks_write_their_own(stage):
    stage.play(2, "sessions", "mpi://WORLD", "mpi://WORLD", "mpi://SELF", hook="trace")
    assert len(timeline(stage).tagged_arrows()) == 4
    for rank in range(2):
        assert [sent.rank for sent, _ in timeline(stage, f"weft-trace.rank-{rank}").arrows] == [rank]


def test_a_spawned_job_writes_files_of_its_own(stage):
    stage.play(1, "spawn", hook="trace")
    [child] = stage.folder.glob("weft-trace.spawned-*.pftrace")
    assert len(Timeline(child).named("MPI_Comm_spawn")) == 0
    assert len(timeline(stage).named("MPI_Comm_spawn")) == 1


@pytest.mark.parametrize("victim", [0, 2])
def test_the_ranks_that_outlive_another_sum_up_without_it(stage, victim):
    flags = ["--with-ft", "ulfm", "--set", "hook=timing,trace", "--set", "split_host=2"]
    result = stage.jobs.run("-n", 4, *flags, stage.program, "death", victim, cwd=stage.folder)
    assert result.returncode == 0, result.stderr
    if victim != 0:
        assert "the times of scenes, on 3 of 4 ranks" in result.stderr
        assert "rank 2 is missing" in result.stderr
        trace = Timeline(stage.folder / "weft-trace.pftrace", with_arrows=False)
        assert sorted(call.rank for call in trace.named("MPIX_Comm_revoke")) == [0, 1, 3]
