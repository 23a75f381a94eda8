"""What comes with each command: its help, its manual page, its completion and the module."""

import re
import shlex

import pytest

from tests.launch.jobs import wait_until
from tests.tools.installation import HELLO

COMPLETE = """
. "$0/share/bash-completion/completions/weft"
COMP_LINE=$1 COMP_POINT=${#1}
$(complete -p "${1%% *}" | sed 's/.* -F \\([^ ]*\\) .*/\\1/')
printf '%s\\n' "${COMPREPLY[@]}"
"""


@pytest.fixture(scope="module")
def subcommands(weft):
    return re.findall(r"^  (\w+) ", weft.run("weft", "--help").partition("Subcommands:")[2], re.MULTILINE)


@pytest.fixture(scope="module")
def helps(weft, subcommands):
    commands = [(path.name,) for path in (weft.prefix / "bin").iterdir()] + [("weft", name) for name in subcommands]
    return {command: weft.run(*command, "--help") for command in commands}


def completions(weft, line):
    return weft.run("bash", "-c", COMPLETE, weft.prefix, line).split()


def test_each_help_fits_a_screen(helps):
    assert ("weft", "swap") in helps
    for command, text in helps.items():
        assert len(text.splitlines()) <= 24 and max(map(len, text.splitlines())) <= 80, command


def test_each_command_has_a_well_formed_page_with_all_that_its_help_lists(weft, helps):
    pages = {}
    for command, text in helps.items():
        path = (weft.prefix / f"share/man/man1/{command[0]}.1").resolve()
        if path not in pages:
            pages[path] = weft.attempt("man", "--warnings", "--local-file", path, MANWIDTH=2000, LC_ALL="C")
        assert (pages[path].returncode, pages[path].stderr) == (0, "")
        words = [*command, *re.findall(r"(?<![\w-])--?[a-zA-Z][\w-]*", text)]
        assert [word for word in words if word not in pages[path].stdout] == [], command


@pytest.mark.parametrize(
    ("line", "offers"),
    [
        ("weft sw", ["swap"]),
        ("weft bench --si", ["--sizes"]),
        ("weft check unexp", ["unexpected_limit="]),
        ("weft swap 4700 tcp:", ["sidecar"]),
        ("weft swap 4700 classic:s", ["sidecar"]),
        ("weft swap 4700 posix", []),
        ("mpiexec -n 2 --report", ["--report-bindings"]),
        ("mpirun --set reprod", ["reproducible="]),
        ("mpiexec --bind-to n", ["numa", "none"]),
        ("mpiexec --transport cla", []),
        ("mpiexec -n 2 ./", []),
    ],
)
def test_completion(weft, line, offers):
    assert completions(weft, line) == offers


def test_completion_offers_running_jobs(weft, jobs):
    job = jobs.start("-n", 1, "sleep", 60)
    wait_until(lambda: str(job.pid) in completions(weft, "weft status "))
    job.terminate()
    jobs.finish(job)


def test_the_module_finds_a_moved_tree_through_a_link(weft, tmp_path):
    moved = weft.copied_to(tmp_path / "moved").prefix
    (tmp_path / "modules/mpi").mkdir(parents=True)
    (tmp_path / "modules/mpi/weft").symlink_to(moved / "share/weft/modulefiles/mpi/weft")
    script = f"""
        . /usr/share/modules/init/bash; module use modules; module load mpi/weft
        type -P mpicc; mpicc {shlex.quote(str(HELLO))} && mpiexec -n 2 ./a.out; pkg-config --exists weft-plugin
        module unload mpi/weft; type -P mpicc"""
    assert weft.run("bash", "-c", script, cwd=tmp_path, PKG_CONFIG_PATH="").splitlines() == [
        f"{moved}/bin/mpicc",
        "hello from 2",
        f"{weft.prefix}/bin/mpicc",
    ]
