"""The table of hook/timing."""

import re

import pytest

UNITS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1}
TIME = r" +([\d.]+ [num]?s)"
ROW = re.compile(rf" *(\S+(?: [a-z]+)?) +([\d.]+[kM]?)? +([\d.]+ \w*B)?{TIME}{TIME} +(\d+){TIME} +(\d+) +[\d.]+%")


def seconds(text):
    number, unit = text.split()
    return float(number) * UNITS[unit]


def rows(table):
    found = {}
    for line in table.splitlines()[1:]:
        if "AVERAGE" not in line:
            name, calls, size, average, least, least_rank, most, most_rank = ROW.fullmatch(line).groups()
            assert seconds(least) <= seconds(average) <= seconds(most)
            found[name] = (calls, size, (seconds(least), int(least_rank)), (seconds(most), int(most_rank)))
    return found


def test_no_call_escapes_through_a_shortcut(stage):
    table = stage.play(2, "shortcuts", 200, hook="timing").stderr
    assert table.startswith("weft: the times of scenes, on 2 ranks\n")
    counted = {name: row[:2] for name, row in rows(table).items()}
    for name in ("Send", "Irecv", "Allreduce", "Put", "Get", "Fetch_and_op"):
        assert counted[f"MPI_{name}"] in (("400", "3.12 KiB"), ("400", "3.13 KiB"))
    for name in ("Ibarrier", "Waitall", "Win_lock", "Win_unlock"):
        assert counted[f"MPI_{name}"] == ("400", None)
    assert counted["MPI_Win_flush"] == ("800", None)
    assert {"MPI_Init_thread", "settings", "join", "messaging", "transport", "MPI_Finalize"} <= counted.keys()


def test_the_extremes_name_their_ranks_and_count_a_missing_call_as_none(stage):
    assert stage.play(5, "letters", 1, hook="timing", timing_output="times").stderr == ""
    assert rows((stage.folder / "times").read_text())["MPI_Comm_split"][0] == "5"
    table = rows(stage.play(2, "withdrawal", hook="timing").stderr)
    assert table["MPI_Cancel"][0] == "1"
    assert table["MPI_Cancel"][2] == (0, 1)
    assert table["MPI_Cancel"][3][1] == 0
    assert table["MPI_Recv"][2] == (0, 0)
    assert table["MPI_Recv"][3][1] == 1


def test_the_times_of_many_ranks_all_arrive(stage):
    table = stage.play(67, "barrier", hook="timing").stderr
    assert "on 67 ranks" in table
    assert rows(table)["MPI_Barrier"][0] == "67"


def test_a_file_that_cannot_be_written_stops_the_job_at_its_start(stage):
    complaint = stage.refusal(2, "barrier", hook="timing", timing_output="absent/times")
    assert "MPI_Init_thread: timing: cannot write absent/times: No such file or directory" in complaint


@pytest.mark.parametrize(
    ("scene", "subjects"),
    [
        (["sessions", "mpi://WORLD", "mpi://WORLD"], ["2 ranks", "2 ranks"]),
        (["sessions", "mpi://SELF"], ["rank 0 of 2 ranks", "rank 1 of 2 ranks"]),
        (["library"], ["2 ranks"]),
    ],
)
def test_sessions_sum_up_together_where_they_can(stage, scene, subjects):
    errors = stage.play(2, *scene, hook="timing").stderr
    assert sorted(re.findall("the times of scenes, on (.*)", errors)) == subjects
    assert errors.count("MPI_Sendrecv_replace") == len(subjects)
