"""Which ranks run on which host, and what they find there."""

import re
import shutil
from pathlib import Path

import pytest

from tests.cluster.launcher import WHERE, Launcher, hosts_of
from tests.cluster.network import Network
from tests.launch.jobs import CPUS, greetings, sorted_lines


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("-H n2:2,n1,n3", "n2 n2 n1 n3"),
        ("-hosts n1,n2 -n 5", "n1 n1 n1 n2 n2"),
        ("-H n[2-4] -ppn 2 -n 5", "n2 n2 n3 n3 n4"),
        ("-H n2:3,n3:1,n4:2 --map-by node", "n2 n3 n4 n2 n4 n2"),
        ("-H n2,n3 --map-by ppr:2:node", "n2 n2 n3 n3"),
        ("-H 10.77.0.1:2,N1,n2:2,unused.invalid:8 -n 4", "n1 n1 n1 n2"),
        ("-H n4,n3,n2,n1 --tree-width 1", "n4 n3 n2 n1"),
    ],
)
def test_ranks_go_where_the_command_line_says(launcher, flags, expected):
    assert hosts_of(launcher.run(*flags.split(), *WHERE)) == expected


def test_each_program_may_name_its_hosts(launcher, tmp_path):
    (tmp_path / "hosts").write_text("n2 slots=1\nn3 slots=2\n")
    parts = ["-n", 2, *WHERE, ":", "-host", "n4", "-n", 2, *WHERE, ":", *WHERE]
    assert hosts_of(launcher.run("-f", tmp_path / "hosts", *parts)) == "n2 n3 n4 n4 n3"


@pytest.mark.parametrize(
    ("variable", "text"),
    [
        ("HYDRA_HOST_FILE", "\ufeffn2:2 # fast\r\n\r\nn3 : 1\r\n"),
        ("OMPI_MCA_orte_default_hostfile", "n1 slots=0\nn2\tSlots = 2 max_slots=4\nn3\u00a0slots=1"),
        ("PBS_NODEFILE", "n2\nn2\nn3\n"),
        ("PE_HOSTFILE", "n2 2 all.q@n2 UNDEFINED\nn3 1 all.q@n3 UNDEFINED\n"),
    ],
)
def test_a_file_that_the_environment_names_gives_the_hosts(launcher, tmp_path, variable, text):
    (tmp_path / "hosts").write_bytes(text.encode())
    assert hosts_of(launcher.run(*WHERE, env={variable: str(tmp_path / "hosts")})) == "n2 n2 n3"


def test_lsf_gives_the_hosts_but_not_to_a_job_within_the_job(launcher):
    allocation = {"LSB_MCPU_HOSTS": "n2 2 n3 1 "}
    assert hosts_of(launcher.run(*WHERE, env=allocation)) == "n2 n2 n3"
    assert hosts_of(launcher.run("-n", 1, launcher.jobs.mpiexec, "-n", 3, *WHERE, env=allocation)) == "n2 n2 n2"


def test_kubeflows_shell_needs_no_stdin(launcher, network, rank, tmp_path):
    shell = tmp_path / "kubexec.sh"
    shell.write_text(f'#!/bin/sh\n[ "$1" = --quiet ] && shift && exec {network.light_shell} "$@" < /dev/null\n')
    shell.chmod(0o755)
    (tmp_path / "hostfile").write_text("n2\nn3\n")
    launcher.flags = []
    operator = {
        "OMPI_MCA_plm_rsh_agent": str(shell),
        "OMPI_MCA_plm_rsh_args": "--quiet",
        "OMPI_MCA_orte_default_hostfile": str(tmp_path / "hostfile"),
        "OMPI_MCA_orte_set_default_slots": "2",
    }
    assert sorted_lines(launcher.run(rank, "hello", env=operator)) == greetings(4)


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--map-by ppr:1:package:PE=2", ["n2 0-1", "n2 4-5", "n3 0-1", "n3 2-3", "n3 4-5"]),
        ("--map-by slot:PE=3", ["n2 0-2", "n2 3-5", "n3 0-2", "n3 3-5"]),
        ("--map-by node:PE=2 -n 3", ["n2 0-1", "n3 0-1", "n2 2-3"]),
        ("--bind-to package", [*["n2 0-3", "n2 4-7"] * 4, *["n3 0-1", "n3 2-3", "n3 4-5"] * 2]),
    ],
)
def test_each_host_places_ranks_by_its_own_hardware(launcher, network, tmp_path, flags, expected):
    for name, packages, cores in [("n2", 2, 4), ("n3", 3, 2)]:
        network[name].profile.write_text(f"VARIABLES='HWLOC_SYNTHETIC=package:{packages}core:{cores}pu:1'")
    (tmp_path / "hosts").write_text("n2\nn3\n")
    result = launcher.run("-f", tmp_path / "hosts", *flags.split(), "--report-bindings", "true")
    assert result.returncode == 0, result.stderr
    found = re.findall(r"rank (\d+) on (\S+) is bound to CPUs (\S+)", result.stderr)
    assert [f"{host} {cpus}" for _, host, cpus in sorted(found, key=lambda each: int(each[0]))] == expected


@pytest.mark.parametrize(
    ("flags", "variables", "expected"),
    [
        ("-H n2:2,n1:1 --map-by node", {}, ["0: first 0, 0 of 2", "1: first 1, 0 of 1", "2: first 0, 1 of 2"]),
        (
            "-H n2:3,n3:1 --map-by node",
            {"WEFT_SPLIT_HOST": "2"},
            ["0: first 0, 0 of 2", "1: first 1, 0 of 1", "2: first 0, 1 of 2", "3: first 3, 0 of 1"],
        ),
    ],
)
def test_the_ranks_of_a_host_share_a_node(launcher, build_program, flags, variables, expected):
    nodes = build_program(Path(__file__).parents[1] / "swap" / "nodes.c")
    lines = sorted_lines(launcher.run(*flags.split(), nodes, env=variables))
    assert lines == [f"{line}, {line.split(', ')[1]}" for line in expected]


def test_a_script_may_run_one_program_after_another(launcher, rank):
    result = launcher.run("-H", "n2:2,n3,n4", "--tree-width", 1, "sh", "-c", f"{rank} hello; {rank} hello")
    assert sorted_lines(result) == sorted(greetings(4) * 2)


def test_the_universe_is_all_slots(launcher, rank):
    result = launcher.run("-H", "n2,n3:2,n4:4", "-n", 1, rank, "attributes", ":", rank, "attributes")
    assert sorted_lines(result) == [f"rank {number}, application {number}, universe 7" for number in range(2)]


def test_hosts_must_agree_on_the_transport(launcher, rank):
    result = launcher.run("-H", "n2,n3", rank, "hello", ":", "-env", "WEFT_TRANSPORT", "tcp", rank, "hello")
    assert result.returncode == 1
    assert "the job needs all ranks to agree on transport" in result.stderr


def test_variables_about_one_host_stay_there(launcher, network):
    network["n2"].profile.write_text("VARIABLES='HOSTNAME=own ONLY=there BOTH=there'")
    show = ["sh", "-c", 'echo "$HOSTNAME $ONLY $BOTH $DISPLAY $SSH_TTY."']
    variables = {"HOSTNAME": "first", "BOTH": "here", "DISPLAY": ":0", "SSH_TTY": "tty"}
    assert sorted_lines(launcher.run("-H", "n2:1", "-x", "DISPLAY", *show, env=variables)) == ["own there here :0 ."]


def test_a_host_without_the_working_directory_says_so(launcher, network, tmp_path):
    (tmp_path / "work").mkdir()
    network["n2"].profile.write_text(f"cd /; rmdir {tmp_path}/work")
    result = launcher.run("-H", "n2:1", "pwd", cwd=tmp_path / "work")
    assert (result.returncode, result.stdout) == (0, "/\n")
    assert f'n2 has no folder "{tmp_path}/work"' in result.stderr


def test_ssh_changes_no_argument_and_no_variable(launcher, sshd, prefix, rank, tmp_path):
    awkward = ["a b", "", "it's", '"$HOME"', "`id`;*", "two\nlines", "back\\slash", "\u00e9", "-n"]
    folder = tmp_path / "it's a $folder"
    (folder / "bin").mkdir(parents=True)
    shutil.copy(prefix / "bin/mpiexec", folder / "bin")
    script = f'printf "<%s>" "$@" "$ONE" "$TWO" "$(pwd)" > "$PMI_RANK"; exec {rank} hello'
    launcher.flags = ["--prefix", folder, "--tree-width", 1, "-H", "n1,n2,n3", "-x", f"ONE={''.join(awkward)}"]
    result = launcher.run("sh", "-c", script, "sh", *awkward, env={"TWO": " ".join(awkward)}, cwd=folder)
    assert sorted_lines(result) == greetings(3)
    expected = "".join(f"<{word}>" for word in [*awkward, "".join(awkward), " ".join(awkward), folder])
    assert [(folder / str(number)).read_text() for number in range(3)] == [expected] * 3


def test_agents_keep_to_an_interface_and_to_ports_that_they_close_at_the_start(launcher):
    result = launcher.run("-H", "n1:1,n2:1", "--iface", "eth0", "--port-range", "4100:4101", "ss", "-Htan")
    sockets = [line.split() for line in sorted_lines(result) if "10.77.0.1:4100 " in f"{line} "]
    assert [state for state, *_ in sockets] == ["ESTAB", "ESTAB"]
    assert "n1 has no network address on ib0" in launcher.run("-H", "n2", "--iface", "ib0", "true").stderr


def test_made_up_hosts_need_no_network_and_may_be_unevenly_crowded(jobs, rank):
    many = len(CPUS) + 1
    result = jobs.run("-launcher", "fork", "-hosts", f"a:{many},b,c,d", "--map-by", "node", rank, "hello")
    assert sorted_lines(result) == greetings(many + 3)


def test_64_hosts_form_one_job(jobs, rank, tmp_path):
    network = Network(64, tmp_path)
    try:
        assert sorted_lines(Launcher(jobs, network).run("-H", "n[1-64]", rank, "hello")) == greetings(64)
    finally:
        network.close()
