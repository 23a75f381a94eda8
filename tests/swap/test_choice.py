"""How a host is split into nodes, and which transport a job starts with."""

from pathlib import Path

import pytest

from tests.launch.jobs import sorted_lines, wait_until
from tests.swap.steered import inet_sockets


@pytest.mark.parametrize(
    ("split", "nodes"),
    [(0, [5]), (1, [1, 1, 1, 1, 1]), (2, [2, 2, 1]), (9, [5])],
)
def test_a_host_is_split_into_runs_of_ranks(site, build_program, split, nodes):
    expected = []
    for size in nodes:
        first = len(expected)
        expected += [f"{first + rank}: first {first}, {rank} of {size}, {rank} of {size}" for rank in range(size)]
    program = build_program(Path(__file__).with_name("nodes.c"))
    assert sorted_lines(site.jobs.run("-n", 5, program, env={"WEFT_SPLIT_HOST": str(split)})) == expected


@pytest.mark.parametrize(("name", "value"), [("split_host", "2"), ("transport", "tcp:sidecar")])
def test_ranks_must_agree_on_the_settings_that_shape_the_job(site, name, value):
    program = site.program("mixed", 1, 1)
    result = site.jobs.run(*program, ":", "-env", f"WEFT_{name.upper()}", value, *program)
    assert result.returncode != 0
    assert f"needs all ranks to agree on {name}" in result.stderr


def test_a_job_of_one_node_has_no_transport(site):
    job = site.start(2, "mixed", 1, flags=("--set", "split_host=0", "--transport", "tcp"))
    for rank in job.ranks():
        assert rank["transport"]["name"] == ""
        assert "transport-tcp" not in Path(f"/proc/{rank['pid']}/maps").read_text()
        assert not list(inet_sockets(rank["pid"]))
    assert "the job has one node" in site.complaint("swap", job.pid, "tcp")
    job.finish()


@pytest.mark.parametrize("split", ["0", "1"])
def test_a_transport_that_is_not_installed_is_an_error(site, split):
    result = site.jobs.run("-n", 2, "--transport", "tpc", *site.program("mixed", 1, 1), env={"WEFT_SPLIT_HOST": split})
    assert result.returncode != 0
    assert 'the transport plugin "tpc" is not installed. Did you mean "tcp"?' in result.stderr


def test_a_broken_transport_is_skipped_unless_it_was_named(site):
    library = site.install_tcp("99.0")
    library.write_text("no library")
    named = site.jobs.run("-n", 2, "--transport", "tcp@99.0", *site.program("mixed", 1, 1))
    assert (named.returncode, named.stdout) == (1, "")
    assert "the job has no transport" in named.stderr and str(library) in named.stderr

    job = site.start(2, "mixed", 1)
    assert job.transports() == {(site.version, "in_process")}
    job.finish(notices=rf"mpiexec: using the transport tcp@{site.version} instead\. .*{library}.*\n")


def test_the_default_is_the_best_that_even_a_late_rank_can_use(site, tmp_path):
    site.install_tcp("99.0")
    late = ["-env", "WEFT_PLUGIN_PATH", tmp_path, *site.after(tmp_path / "late", "mixed", 1)]
    job = site.launch(*site.program("mixed", 1), ":", *late)
    wait_until(lambda: job.pid in site.listed_jobs() and ("99.0", "in_process") in job.transports())
    (tmp_path / "late").touch()
    job.wait_until_ready()
    assert job.transports() == {(site.version, "in_process")}
    job.finish(notices=r"mpiexec: using the transport .* rank 1 .*\n")


def test_each_program_of_a_script_gets_its_own_transport(site):
    result = site.jobs.run("-n", 2, "sh", "-c", '"$@" && "$@"', "sh", *site.program("mixed", 1, 3))
    lines = sorted_lines(result)
    assert len(lines) == 4 and lines[2] == lines[3]
