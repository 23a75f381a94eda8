import re
import shlex

import pytest

from tests.tools.installation import HELLO, PROGRAMS


@pytest.mark.parametrize("wrapper", ["mpicc", "mpicxx", "mpic++", "mpiCC"])
def test_a_program_built_in_two_steps_finds_the_library(weft, tmp_path, wrapper):
    weft.run(wrapper, "-Wall", "-Werror", "-c", HELLO, cwd=tmp_path)
    weft.run(wrapper, "hello.o", cwd=tmp_path)
    assert weft.greets(tmp_path / "a.out")


@pytest.mark.parametrize("dashes", ["-", "--"])
def test_both_dialects_are_answered(weft, dashes):
    include, lib = f"{weft.prefix}/include", f"{weft.prefix}/lib"
    link = [f"-L{lib}", f"-Wl,-rpath,{lib}", "-lmpi_abi"]
    whole = ["my-cc", f"-I{include}", *link]
    answers = {
        "show": whole,
        "showme": whole,
        "link-info": whole,
        "link_info": whole,
        "compile-info": whole[:2],
        "showme:compile": [f"-I{include}"],
        "showme:link": link,
        "showme:incdirs": [include],
        "showme:libdirs": [lib],
        "showme:libs": ["mpi_abi"],
        "showme:command": ["my-cc"],
    }
    assert {query: shlex.split(weft.run("mpicc", "-cc=my-cc", dashes + query)) for query in answers} == answers
    assert re.fullmatch(
        r"mpicxx: Weft \d+\.\d+\.\d+ \(Language: C\+\+\)", weft.run("mpicxx", dashes + "showme:version")
    )
    assert "incdirs" in weft.complaint("mpicc", dashes + "showme:nonsense")


@pytest.mark.parametrize(
    ("arguments", "links"),
    [
        ("-c a.c", False),
        ("-E a.c", False),
        ("-MM a.c", False),
        ("-v", False),
        ("-MMD a.c", True),
        ("a.o -Xlinker -E", True),
    ],
)
def test_link_flags_are_passed_only_when_linking(weft, arguments, links):
    assert ("-lmpi_abi" in weft.run("mpicc", "-cc=echo", *arguments.split())) == links


@pytest.mark.parametrize("family", ["WEFT", "OMPI", "MPICH", "I_MPI"])
def test_a_variable_chooses_the_compiler(weft, family):
    variables = {f"{family}_CC": "echo for C", f"{family}_CXX": "echo for C++"}
    assert weft.run("mpicc", "a.c", **variables).startswith("for C -I")
    assert weft.run("mpicxx", "a.cpp", **variables).startswith("for C++ -I")
    assert weft.run("mpicxx", "-cxx=echo", "a.cpp", **variables).startswith("-I")


def test_a_wrong_compiler_is_named(weft):
    assert 'cannot run the compiler "no-such-cc"' in weft.complaint("mpicc", "a.c", OMPI_CC="no-such-cc")
    assert "is itself an MPI wrapper" in weft.complaint("mpicc", "a.c", MPICH_CC="mpicc")


def test_a_shown_command_survives_the_shell(weft):
    awkward = ['-DNAME="a b"', "it's $HOME.c", ""]
    line = weft.run("mpicc", "-cc=printf", "-show", "-c", *awkward).replace("printf", r"printf '<%s>'", 1)
    assert weft.run("sh", "-c", line).endswith("".join(f"<{word}>" for word in ["-c", *awkward]))


@pytest.mark.parametrize("folder", ["with space", "with,comma"])
def test_a_moved_tree_uses_only_itself_even_through_a_link(weft, tmp_path, folder):
    moved = weft.copied_to(tmp_path / folder)
    link = tmp_path / "other-name"
    link.symlink_to(moved.prefix / "bin/mpicc")
    moved.run(link, HELLO, cwd=tmp_path)
    assert moved.greets(tmp_path / "a.out")
    loaded = moved.attempt(tmp_path / "a.out", LD_DEBUG="files").stderr
    assert f"{moved.prefix}/lib/weft/plugins/" in loaded
    assert str(weft.prefix) not in loaded


def test_the_library_works_when_loaded_locally(weft, tmp_path):
    weft.run("mpicc", "-shared", "-fPIC", HELLO, "-o", tmp_path / "module.so")
    weft.run("cc", PROGRAMS / "load_locally.c", "-o", tmp_path / "loader")
    assert weft.greets(tmp_path / "loader", tmp_path / "module.so")
    assert weft.greets(tmp_path / "loader", tmp_path / "module.so", cwd=weft.prefix, LD_LIBRARY_PATH="lib")


@pytest.mark.parametrize("launcher", [[], ["mpiexec", "-n", "2"]])
def test_hello_is_clean_under_address_sanitizer(weft, tmp_path, launcher):
    weft.run("mpicc", "-fsanitize=address", HELLO, cwd=tmp_path)
    result = weft.attempt(*launcher, tmp_path / "a.out", ASAN_OPTIONS="detect_leaks=1")
    assert (result.returncode, result.stderr) == (0, "")
