"""Jobs that another launcher starts: Slurm's srun, MPICH's Hydra and Open MPI's mpirun, each on two hosts."""

import json
import os
import shutil
import signal
from pathlib import Path

import pytest

from tests.launch.jobs import greetings, sorted_lines, wait_until

SRUN = {
    "srun pmi2": ["--mpi=pmi2"],
    "srun pmi1": ["--mpi=pmi2", "--export=ALL,WEFT_PMI_VERSION=1"],
    "srun pmix": ["--mpi=pmix"],
}
HYDRA = {"hydra": [], "hydra pmi2": ["-genv", "WEFT_PMI_VERSION", "2"], "hydra port": ["-pmi-port"]}
ONE_OF_EACH = ["srun pmi2", "srun pmix", "hydra", "open mpi"]


def every(names):
    return pytest.mark.parametrize("launcher", names, indirect=True)


@pytest.fixture
def launcher(request, jobs, network, prefix):
    """launcher(*words) is the other launcher's command for 3 ranks on n1 and n2, unless the words say otherwise."""
    name = request.param
    plugin = "pmix" if name in ("srun pmix", "open mpi") else "pmi"
    if not any(prefix.glob(f"lib*/**/bootstrap-{plugin}-*.so")):
        pytest.skip(f"needs the {plugin} plugin")
    on_host = network["n1"].command
    if name in SRUN:
        on_host = request.getfixturevalue("slurm").command
        start = ["srun", *SRUN[name], "--quiet", "--overlap", "-N2"]  # else it tells of a wait for the job before
    elif name in HYDRA:
        start = ["mpiexec.hydra", *HYDRA[name], "-launcher", "rsh", "-launcher-exec", network.light_shell]
        start += ["-hosts", "n1:2,n2:2"]
    else:
        start = ["mpirun.openmpi", "--allow-run-as-root", "--bind-to", "none", "--host", "n1:2,n2:2"]
        start += ["--mca", "plm_rsh_agent", network.light_shell, "--mca", "odls_base_sigkill_timeout", "0"]
    if not shutil.which(start[0]):
        pytest.skip(f"needs {start[0]}")

    def command(*words):
        return on_host(*start, *([] if "-n" in words else ["-n", 3]), *words)

    command.name = name
    yield command
    # An agent ends a moment after the last of its ranks.
    wait_until(lambda: not jobs.processes())


@pytest.fixture(scope="session")
def neighbours(build_program):
    return build_program(Path(__file__).with_name("neighbours.c"))


def placed(*hosts):
    """What `neighbours` prints if the ranks are on these hosts."""
    beside = {host: " ".join(str(rank) for rank, other in enumerate(hosts) if other == host) for host in hosts}
    return [f"{rank} {host} {beside[host]}" for rank, host in enumerate(hosts)]


@every([*SRUN, *HYDRA, "open mpi"])
def test_sessions_run_one_after_the_other_on_unevenly_filled_hosts(jobs, launcher, neighbours):
    assert sorted_lines(jobs.run_command(*launcher(neighbours))) == placed("n1", "n1", "n2")


@pytest.mark.parametrize(
    ("launcher", "flags", "hosts"),
    [
        ("srun pmi2", "-n 6 -m cyclic", "n1 n2 n1 n2 n1 n1"),
        ("srun pmix", "-n 6 -m cyclic", "n1 n2 n1 n2 n1 n1"),
        ("srun pmi2", "-n 6 -m plane=2", "n1 n1 n2 n2 n1 n1"),
        ("srun pmi2", "-n 4 -m arbitrary -w n2,n1,n1,n2", "n2 n1 n1 n2"),
        ("srun pmix", "-n 4 -m arbitrary -w n2,n1,n1,n2", "n2 n1 n1 n2"),
        ("srun pmi2", "-n 2 -N1 -w n2", "n2 n2"),
        ("srun pmix", "-n 2 -N1 -w n2", "n2 n2"),
        ("hydra", "-n 5", "n1 n1 n2 n2 n1"),
        ("open mpi", "-n 4 --map-by node", "n1 n2 n1 n2"),
        ("open mpi", "-n 2", "n1 n1"),
    ],
    indirect=["launcher"],
)
def test_the_ranks_of_a_host_share_memory_however_they_are_dealt(jobs, launcher, neighbours, flags, hosts):
    assert sorted_lines(jobs.run_command(*launcher(*flags.split(), neighbours))) == placed(*hosts.split())


@every(["hydra", "open mpi"])
def test_the_launcher_gives_the_application_number_and_the_universe_size(jobs, launcher, rank):
    universe = [] if launcher.name == "open mpi" else ["-usize", 4]
    result = jobs.run_command(*launcher(*universe, "-n", 1, rank, "attributes", ":", "-n", 2, rank, "attributes"))
    assert sorted_lines(result) == [f"rank {number}, application {min(number, 1)}, universe 4" for number in range(3)]


@every(["hydra"])
def test_a_job_of_one_rank_has_its_universe_too(jobs, launcher, rank):
    result = jobs.run_command(*launcher("-usize", 9, "-n", 1, rank, "attributes"))
    assert sorted_lines(result) == ["rank 0, application 0, universe 9"]


@every(ONE_OF_EACH)
def test_abort_ends_the_job_and_says_why(jobs, launcher, rank):
    result = jobs.run_command(*launcher(rank, "abort_with", 7))
    # Slurm's PMI-2 has no status in an abort, and srun reports the signal that has killed the other ranks.
    assert result.returncode == 7 or (launcher.name.startswith("srun") and result.returncode > 128)
    assert "unfinished" in result.stdout
    assert result.stderr.count("weft: rank 2 (n2, ") == 1


@every(ONE_OF_EACH)
@pytest.mark.parametrize("action", ["crash", "exit_with 0"])
def test_a_rank_that_ends_without_finalizing_ends_the_job(jobs, launcher, rank, action):
    result = jobs.run_command(*launcher(rank, *action.split()))
    assert result.returncode != 0
    # The others end such a job themselves, and may do so before an agent has spoken.
    if launcher.name.startswith("srun"):
        assert "rank 2 (n2, " in result.stderr


@every(["srun pmi2", "open mpi"])
def test_an_mpi_program_that_a_rank_runs_is_a_job_of_one(jobs, launcher, rank):
    result = jobs.run_command(*launcher("sh", "-c", '"$@"; exit', "sh", rank, "run_command", f"{rank} hello"))
    assert sorted_lines(result) == greetings(1) * 3


@every(["hydra"])
def test_a_rank_sees_no_child_and_its_children_no_descriptor_of_weft(jobs, launcher, rank):
    assert sorted_lines(jobs.run_command(*launcher(rank, "fork_and_exit"))) == greetings(3)
    result = jobs.run_command(*launcher(rank, "run_command", "[ ! -e /proc/$$/fd/$PMI_FD ] && echo closed"))
    assert sorted_lines(result) == ["closed"] * 3


@every(["srun pmi2"])
def test_split_host_divides_the_ranks_of_a_cyclic_placement(jobs, launcher, neighbours):
    result = jobs.run_command(*launcher("-n", 6, "-m", "cyclic", neighbours), env={"WEFT_SPLIT_HOST": "2"})
    assert sorted_lines(result) == ["0 n1 0 2", "1 n2 1 3", "2 n1 0 2", "3 n2 1 3", "4 n1 4 5", "5 n1 4 5"]


@every(["srun pmix", "hydra"])
def test_weft_finds_and_steers_the_job_from_either_host(jobs, launcher, network, prefix, rank):
    def weft(host, *arguments):
        result = jobs.run_command(*network[host].command(prefix / "bin/weft", *arguments))
        assert result.returncode == 0, result.stderr
        return result.stdout

    job = jobs.start_command(*launcher(rank, "hang"))
    pids = {int(job.stdout.readline()) for _ in range(3)}
    [listed] = json.loads(weft("n2", "ps", "--json"))["jobs"]
    assert (listed["size"], listed["nodes"], listed["command"]) == (3, 2, f"{rank} hang")

    ranks = json.loads(weft("n2", "status", listed["pid"], "--json"))["ranks"]
    assert ({member["pid"] for member in ranks}, [member["host"] for member in ranks]) == (pids, ["n1", "n1", "n2"])
    weft("n2", "swap", ranks[2]["pid"], "tcp:sidecar")
    ranks = json.loads(weft("n1", "status", ranks[1]["pid"], "--json"))["ranks"]
    assert [member["transport"]["placement"] for member in ranks] == ["sidecar"] * 3

    os.kill(ranks[0]["pid"], signal.SIGKILL)
    assert jobs.finish(job).returncode != 0


@every(["srun pmi2"])
def test_the_job_ends_if_an_agent_is_killed(jobs, launcher, rank):
    job = jobs.start_command(*launcher(rank, "hang"))
    for _ in range(3):
        job.stdout.readline()
    os.kill(jobs.named("weft-agent")[0], signal.SIGKILL)
    assert jobs.finish(job).returncode != 0


def test_srun_without_pmi_is_reported(jobs, slurm, rank):
    result = jobs.run_command(*slurm.command("srun", "--quiet", "--mpi=none", "-N2", rank, "hello"))
    assert (result.returncode != 0, result.stdout) == (True, "")
    assert "a launcher that Weft cannot talk to" in result.stderr


@every(["srun pmi2"])
def test_the_setting_rules_out_other_plugins(jobs, launcher, rank):
    result = jobs.run_command(*launcher(rank, "hello"), env={"WEFT_BOOTSTRAP": "pmix"})
    assert (result.returncode != 0, result.stdout) == (True, "")
    assert "pmi: the setting bootstrap allows only pmix" in result.stderr


@pytest.fixture(scope="session")
def meet(build_program):
    return build_program(Path(__file__).with_name("meet.c"))


@pytest.mark.parametrize(
    ("launcher", "hint", "children"),
    [("srun pmi2", "", "n1 n1"), *((name, "n2,n1", "n2 n1") for name in ONE_OF_EACH)],
    indirect=["launcher"],
)
def test_a_job_spawns_on_the_roots_host_or_where_it_is_told(jobs, launcher, network, meet, hint, children):
    # Within a Slurm job, the children's agents are started by srun.
    shell = {} if launcher.name.startswith("srun") else {"MPIEXEC_REMOTE_SHELL": str(network.light_shell)}
    result = jobs.run_command(*launcher(meet, "spawn", hint, "child"), env=shell)
    assert sorted_lines(result) == [f"5 on n1 n1 n2 {children}"] * 2


@every(["srun pmix"])
def test_the_job_waits_for_children_that_outlive_their_parents(jobs, launcher, meet):
    assert sorted_lines(jobs.run_command(*launcher(meet, "spawn", "", "linger"))).count("lingered") == 2


@every(["srun pmi2"])
def test_a_childs_failure_ends_the_job(jobs, launcher, meet):
    result = jobs.run_command(*launcher(meet, "spawn", "", "abort"))
    assert result.returncode != 0
    assert "called MPI_Abort with error code 42" in result.stderr
