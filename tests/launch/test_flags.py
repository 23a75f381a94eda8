"""mpiexec understands command lines written for Open MPI and for Hydra."""

import re
import socket

import pytest

from tests.launch.jobs import greetings, sorted_lines


def echo(text):
    return ["sh", "-c", f'echo "{text}"']


@pytest.mark.parametrize(
    "flags",
    [
        "-n 3",
        "--np 3",
        "--np=3",
        "-n 3 --",
        "-n 3 --oversubscribe --allow-run-as-root --mca btl self,vader -mca pml ob1",
        "-n 3 -genvall -hosts localhost -launcher fork",
        "-n 3 --bind-to none --map-by :OVERSUBSCRIBE",
        f"-n 3 -H {socket.gethostname()}",
        "--host localhost:3",
        "-H localhost,localhost,127.0.0.1",
        "-ppn 3",
        "--map-by ppr:3:node",
    ],
)
def test_ways_to_ask_for_three_ranks(jobs, flags):
    assert sorted_lines(jobs.run(*flags.split(), *echo("$PMI_RANK/$PMI_SIZE"))) == ["0/3", "1/3", "2/3"]


def test_ranks_get_the_options_that_a_job_of_their_own_needs_to_reach_hosts(jobs):
    flags = ["--port-range", "40000:40100", "--iface", "lo", "--prefix", "/opt/weft 1", "-n", 1]
    result = jobs.run(*flags, *echo("$MPIEXEC_PORT_RANGE,$MPIEXEC_IFACE,$MPIEXEC_PREFIX"))
    assert sorted_lines(result) == ["40000:40100,lo,/opt/weft 1"]


def test_a_host_file_gives_slots(jobs, tmp_path):
    (tmp_path / "hosts").write_text("# mine\nlocalhost\tslots=2 max_slots=4\n\n  localhost:3 # more\n")
    assert sorted_lines(jobs.run("--hostfile", tmp_path / "hosts", *echo("$PMI_SIZE"))) == ["5"] * 5


@pytest.mark.parametrize(
    "text",
    ["\ufefflocalhost slots=2\r\nlocalhost\r\n", "localhost:2\rlocalhost\r", "LOCALHOST Slots = 2\n\nlocalhost : 1"],
    ids=["windows", "carriage returns", "case and spaces"],
)
def test_a_host_file_may_be_saved_any_way(jobs, tmp_path, text):
    (tmp_path / "hosts").write_bytes(text.encode())
    assert sorted_lines(jobs.run("--hostfile", tmp_path / "hosts", *echo("$PMI_SIZE"))) == ["3"] * 3


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("# ours\r\n\r\nlocalhost slots=two\r\n", 'line 3 of the host file "hosts": .* not "two"'),
        ("localhost\nlocalhost slot=2", 'line 2 .*"slot=2" is not understood'),
        ("localhost other", 'line 1 .*"other" is not understood'),
        ("localhost:2 slots=3", "line 1 .* twice"),
        ("localhost,2", 'line 1 .*"localhost,2" is not the name of a host'),
        ("localhost:2".encode("utf-16").decode("latin-1"), "Save it as UTF-8"),
        ("# nothing\n", "names no host"),
        ("localhost slots=1 max-slots=2", "would get 3 ranks, but has max_slots=2"),
    ],
)
def test_a_mistake_in_a_host_file_is_named(jobs, tmp_path, text, complaint):
    (tmp_path / "hosts").write_bytes(text.encode("latin-1"))
    result = jobs.run("-f", "hosts", "-n", 3, "true", cwd=tmp_path)
    assert result.returncode == 2
    assert re.search(complaint, result.stderr)


def test_ranks_get_the_variables_of_both_launchers(jobs):
    ranks = "$OMPI_COMM_WORLD_RANK $OMPI_COMM_WORLD_LOCAL_RANK $OMPI_COMM_WORLD_NODE_RANK $PMI_RANK $MPI_LOCALRANKID"
    sizes = "$OMPI_COMM_WORLD_SIZE $OMPI_COMM_WORLD_LOCAL_SIZE $PMI_SIZE $MPI_LOCALNRANKS"
    result = jobs.run("-n", 2, *echo(f"{ranks}, {sizes}"), env={"PMI_RANK": "9"})
    assert sorted_lines(result) == ["0 0 0 0 0, 2 2 2 2", "1 1 1 1 1, 2 2 2 2"]


def test_variables_reach_one_program_or_all(jobs):
    show = echo("$PMI_RANK $A $B $C $D $E")
    first = ["-x", "A=x=1", "-x", "E", "-genv", "B", "all", "-env", "C", "first", *show]
    second = ["-env", "B=own", "-x", "D=second", *show]
    result = jobs.run(*first, ":", *second, env={"A": "old", "C": "-", "D": "-", "E": "kept"})
    assert sorted_lines(result) == ["0 x=1 all first - kept", "1 x=1 own - second kept"]


def test_each_program_has_its_own_directory(jobs, tmp_path):
    result = jobs.run("-wdir", tmp_path, "pwd", ":", "-n", 2, "--wdir", "/", "printenv", "PWD")
    assert sorted_lines(result) == ["/", "/", str(tmp_path.resolve())]


def test_programs_joined_by_colons_form_one_world(jobs, rank):
    assert sorted_lines(jobs.run("-n", 1, rank, "hello", ":", "-n", 2, rank, "hello")) == greetings(3)
    assert sorted_lines(jobs.run("-usize", 9, "-n", 2, rank, "attributes", ":", rank, "attributes")) == [
        "rank 0, application 0, universe 9",
        "rank 1, application 0, universe 9",
        "rank 2, application 1, universe 9",
    ]


def test_flags_after_the_program_are_its_own(jobs):
    assert sorted_lines(jobs.run("-n", 1, "printf", "<%s>", "-n", "", "--help")) == ["<-n><><--help>"]


def test_a_counted_command_may_hold_any_word(jobs):
    result = jobs.run("--words", 4, "printf", "<%s>\\n", ":", "-n", ":", "echo", "second")
    assert sorted_lines(result) == ["<-n>", "<:>", "second"]


@pytest.mark.parametrize("name", ["reproducible", "Reproducible ", "WEFT_REPRODUCIBLE"])
def test_set_changes_a_setting_of_the_ranks(jobs, name):
    result = jobs.run("-n", 1, "--set", f"{name}=false", *echo("$WEFT_REPRODUCIBLE"))
    assert sorted_lines(result) == ["false"]


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("", "no program to run"),
        ("echo :", "no program to run"),
        ("-n", "-n needs a value"),
        ("-n 0 echo", 'at least 1, not "0"'),
        ("-n 2x echo", 'not "2x"'),
        ("-n 99999999999 echo", 'not "99999999999"'),
        ("-n 2000000000 echo", "one host takes at most"),
        ("--frobnicate echo", "unknown option --frobnicate"),
        ("--tag-output=yes echo", "takes no value"),
        ("--timeout soon echo", 'seconds, not "soon"'),
        ("--timeout nan echo", 'seconds, not "nan"'),
        ("-x =1 echo", "NAME=VALUE"),
        ("--bind-to chair echo", '--bind-to does not know "chair"'),
        ("--map-by core:fast echo", 'modifier "fast"'),
        ("--map-by ppr:2 echo", "incomplete"),
        ("--map-by core:PE=9999 echo", "is to have 9999 CPUs"),
        ("-H -oProxyCommand=x echo", "is not the name of a host"),
        ("-H a,,b echo", "is not the name of a host"),
        ("-H n[3-1] echo", "at least 3"),
        ("-H n[1,2 echo", "is not closed"),
        ("-H localhost:0 echo", "none of the hosts has a slot"),
        ("--port-range 9 echo", "FIRST:LAST"),
        ("--rank-by chair echo", "--rank-by does not know"),
        ("-f / echo", "Is a directory"),
        ("-f /no/such/file echo", "cannot read the host file"),
        ("--set reproducible echo", "NAME=VALUE"),
        ("--set reproducibel=true echo", "reproducibel"),
        ("--set reproducible=perhaps echo", "perhaps"),
    ],
)
def test_a_bad_command_line_is_explained(jobs, arguments, complaint):
    result = jobs.run(*arguments.split())
    [message] = result.stderr.splitlines()
    assert (result.returncode, result.stdout) == (2, "")
    assert complaint in message


def test_a_missing_directory_is_named(jobs):
    result = jobs.run("-wdir", "/no/such/folder", "true")
    assert result.returncode == 1
    assert 'cannot enter "/no/such/folder"' in result.stderr


def test_help_fits_a_screen(jobs):
    lines = sorted_lines(jobs.run("--help"))
    assert any("--bind-to" in line for line in lines)
    assert len(lines) <= 24
    assert max(map(len, lines)) <= 80


def test_the_version_names_weft(jobs):
    assert jobs.run("--version").stdout.startswith("mpiexec (Weft) ")
