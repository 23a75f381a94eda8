"""`weft swap`, and the loss of a sidecar."""

import json
import os
import signal
from pathlib import Path

import pytest

from tests.launch.jobs import wait_until
from tests.swap.steered import reset_connections


def test_a_job_that_is_swapped_crashed_and_upgraded_gives_the_same_bits(site):
    job = site.start(3, "mixed", 1)
    assert job.transports() == {(site.version, "in_process")}

    job.swap("tcp:sidecar")
    assert job.transports() == {(site.version, "sidecar")}
    job.wait_for_traffic()

    victim = job.figures("sidecar_pid")[1]
    os.kill(victim, signal.SIGKILL)
    wait_until(lambda: job.figures("sidecar_pid")[1] not in (0, victim))
    job.wait_for_traffic()

    site.install_tcp("99.0")
    job.swap("tcp@99.0")
    assert job.transports() == {("99.0", "in_process")}
    job.wait_for_traffic()
    wait_until(lambda: not site.jobs.named("weft-sidecar"))

    result = job.finish()
    undisturbed = site.jobs.run("-n", 3, *site.program("mixed", 1, result.split()[1]))
    assert undisturbed.stdout == "ready\n" + result


@pytest.mark.parametrize(
    ("ranks", "program", "flags"),
    [
        (3, ["pending"], ()),
        (2, ["large", 1], ()),
        (2, ["mixed", 3], ()),
        (5, ["mixed", 1], ("--set", "split_host=2")),
    ],
    ids=["outside MPI with unmatched sends", "within large messages", "with threads", "with uneven nodes"],
)
def test_swaps_lose_nothing(site, ranks, program, flags):
    job = site.start(ranks, *program, flags=flags)
    for placement in ["sidecar", "sidecar", "in_process", "in_process", "sidecar"]:
        job.swap(f"tcp:{placement}")
        assert job.transports() == {(site.version, placement)}
    job.finish()


def test_a_swap_says_what_it_did_and_unloads_the_old_code(site):
    job = site.start(2, "mixed", 1)
    site.install_tcp("99.0")
    rank = job.ranks()[1]["pid"]
    answer = json.loads(site.weft("swap", rank, "tcp", "--json"))
    assert answer == {"pid": job.pid, "from": f"tcp@{site.version}", "to": "tcp@99.0", "ranks": 2}
    wait_until(lambda: site.tcp.stem not in Path(f"/proc/{rank}/maps").read_text())
    assert (
        site.weft("swap", job.pid, "tcp:sidecar")
        == f"job {job.pid}: 2 ranks switched from tcp@99.0 to tcp@99.0:sidecar\n"
    )
    job.finish()


def test_a_swap_that_cannot_be_made_changes_nothing(site):
    job = site.start(2, "mixed", 1, flags=("--transport", "tcp:sidecar"))
    sidecars = job.figures("sidecar_pid")
    site.install_tcp("99.0").write_text("no library")
    for request, cause in [
        ("tpc", 'Did you mean "tcp"?'),
        ("tcp@7", "not installed"),
        ("tcp:side", "NAME[@VERSION]"),
        ("tcp", "tcp@99.0"),
    ]:
        complaint = site.complaint("swap", job.pid, request)
        assert cause in complaint
        assert "rank 0 (" in complaint and "Nothing has changed" in complaint
    assert "NAME[@VERSION]" in site.complaint("swap", job.pid, "")
    assert job.figures("sidecar_pid") == sidecars
    job.wait_for_traffic()
    job.finish()


def test_one_rank_that_cannot_prepare_stops_the_swap_for_all(site, tmp_path):
    program = site.program("mixed", 1)
    other = tmp_path / "other"
    job = site.launch("-n", 2, *program, ":", "-env", "WEFT_PLUGIN_PATH", other, *program)
    job.wait_until_ready()
    library = site.install_tcp("99.0")
    assert "rank 2 (" in site.complaint("swap", job.pid, "tcp@99.0:sidecar")

    other.mkdir()
    (other / library.name).write_text("no library")
    (other / library.name).with_suffix(".descriptor").symlink_to(library.with_suffix(".descriptor"))
    complaint = site.complaint("swap", job.pid, "tcp@99.0:sidecar")
    assert "rank 2 (" in complaint and str(other) in complaint
    assert job.transports() == {(site.version, "in_process")}
    wait_until(lambda: not site.jobs.named("weft-sidecar"))
    job.wait_for_traffic()
    job.finish()


def test_a_stopped_rank_makes_swaps_time_out_and_change_nothing(site):
    job = site.start(3, "mixed", 1)
    with job.stopped(1) as pid:
        complaint = site.complaint("swap", job.pid, "tcp:sidecar", "--timeout", 0.3)
        assert "no answer within 0.3 s from rank " in complaint and "Nothing has changed" in complaint
        assert [(rank["pid"], rank["state"]) for rank in job.ranks()][1] == (pid, "not answering")
    job.wait_for_traffic()
    assert job.transports() == {(site.version, "in_process")}
    job.swap("tcp:sidecar")
    job.finish()


def test_a_transport_is_not_blamed_for_a_stopped_rank(site):
    job = site.start(2, "mixed", 1, flags=("--set", "link_timeout=100"))
    dialler = job.ranks()[0]["pid"]
    with job.stopped(1):
        if reset_connections(dialler, abruptly=True) == 0:
            pytest.skip("needs pidfd_getfd")
        wait_until(lambda: "an earlier swap" in site.complaint("swap", job.pid, "tcp", "--timeout", 0.01))
    job.wait_for_traffic()
    assert job.transports() == {(site.version, "in_process")}
    job.finish()


def test_swaps_at_once_take_turns(site):
    job = site.start(2, "mixed", 1)
    site.install_tcp("99.0")
    requests = [f"tcp@{version}{placement}" for version in (site.version, "99.0") for placement in ("", ":sidecar")]
    swaps = [site.start_weft("swap", job.pid, request, "--json") for request in requests]
    answers = [json.loads(site.jobs.finish(swap).stdout) for swap in swaps]
    assert [answer["to"] for answer in answers] == requests
    # Each began where another ended.
    last = json.loads(site.weft("status", job.pid, "--json"))["transport"]
    assert sorted([last, *(answer["from"] for answer in answers)]) == sorted([f"tcp@{site.version}", *requests])
    job.finish()


def test_a_swap_ends_well_when_its_command_is_killed(site):
    job = site.start(2, "mixed", 1)
    with job.stopped(1):
        swap = site.start_weft("swap", job.pid, "tcp:sidecar", "--timeout", 30)
        wait_until(lambda: "an earlier swap" in site.complaint("swap", job.pid, "tcp", "--timeout", 0.01))
        swap.kill()
        site.jobs.finish(swap)
    wait_until(lambda: job.transports() == {(site.version, "sidecar")})
    job.wait_for_traffic()
    job.finish()


def test_a_swap_waits_for_no_rank_that_has_not_begun(site, tmp_path):
    job = site.launch(*site.program("mixed", 1), ":", *site.after(tmp_path / "late", "mixed", 1))
    wait_until(lambda: job.pid in site.listed_jobs() and job.states() == ["running", "starting"])
    assert "MPI has not been initialized yet on rank 1" in site.complaint("swap", job.pid, "tcp:sidecar")
    (tmp_path / "late").touch()
    job.wait_until_ready()
    job.finish()


def test_ranks_that_have_finalized_hold_up_no_swap(site):
    job = site.start(3, "linger", 1)
    wait_until(lambda: job.states() == ["running", "finalized", "ended"])
    job.swap("tcp:sidecar")
    job.finish()


def test_a_job_that_has_finalized_has_nothing_to_swap(site):
    job = site.start(2, "linger", 0)
    wait_until(lambda: job.states() == ["finalized", "ended"])
    assert "all ranks have finalized" in site.complaint("swap", job.pid, "tcp:sidecar")
    job.finish()


def test_a_sidecar_that_cannot_be_restarted_gives_way_to_the_next_transport(site):
    library = site.install_tcp("99.0")
    job = site.start(2, "mixed", 1, flags=("--transport", "tcp@99.0:sidecar"))
    library.unlink()
    library.write_text("A damaged file has replaced it.")
    os.kill(job.figures("sidecar_pid")[0], signal.SIGKILL)
    wait_until(lambda: job.transports() == {(site.version, "in_process")})
    job.wait_for_traffic()
    job.finish(notices=rf"mpiexec: using the transport tcp@{site.version} instead\. rank 0 .*99\.0.*\n")


def test_a_window_shares_its_communicators_link_unless_threads_may_call(site, build_program):
    site.traffic = build_program(Path(__file__).with_name("window_traffic.c"))
    for level, links in [("single", 1), ("threads", 2)]:
        job = site.start(2, level)
        assert job.figures("links") == [links, links]
        job.swap("tcp:sidecar")
        job.wait_for_traffic()
        job.finish()
        site.go.unlink()
