import json

import pytest

from tests.tools.installation import PROGRAMS


def test_every_benchmark_runs_on_an_odd_number_of_ranks(weft):
    report = json.loads(weft.run("weft", "bench", "--json", "--ranks", "3", "--sizes", "1001", "--depths", "5"))
    sized = ["latency", "rate", "bandwidth", "halo", "bcast", "reduce", "allreduce", "iallreduce", "reduce_scatter"]
    sized += ["scan", "gather", "scatter", "allgather", "alltoall"]
    assert report["ranks"] == 3
    assert {row["name"]: row["size"] for row in report["results"]} == {
        **dict.fromkeys(sized, 1001),
        "matching": 5,
        "barrier": 0,
        "startup": 0,
    }
    assert all(row["value"] > 0 for row in report["results"])


def test_the_table_has_a_row_for_each_size(weft):
    rows = [line.split() for line in weft.run("weft", "bench", "--sizes", "0,64KiB", "latency").splitlines()[1:]]
    assert [(row[0], row[1], row[3]) for row in rows] == [("latency", "0", "ns"), ("latency", "64K", "ns")]


def test_mistakes_are_explained(weft):
    assert '"latancy" is not one of latency,' in weft.complaint("weft", "bench", "latancy")
    assert "must be at most 1G" in weft.complaint("weft", "bench", "--sizes", "2G")


def test_wrong_data_fails_the_benchmark(weft, tmp_path):
    weft.run("mpicc", weft.prefix / "share/weft/benchmark.c", PROGRAMS / "spoil_receives.c", cwd=tmp_path)
    command = ["weft", "bench", "latency", "--sizes", "64", "--program", tmp_path / "a.out", "--mpiexec", "mpiexec -l"]
    assert "latency at size 64: wrong data arrived" in weft.complaint(*command)


@pytest.mark.parametrize("ranks", ["1", "6"])
def test_the_heat_example_equals_its_serial_answer(weft, tmp_path, pytestconfig, ranks):
    weft.run("mpicc", "-Wall", "-Wextra", "-Werror", pytestconfig.rootpath / "docs/examples/heat.c", cwd=tmp_path)
    assert weft.run("mpiexec", "-n", ranks, tmp_path / "a.out", "31", "200").endswith("equals the serial answer.")
