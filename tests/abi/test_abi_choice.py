"""mpiexec gives each program the ABI that it needs, and leaves others alone."""

import subprocess
import sys

import pytest

from tests.abi.others import ABIS, SONAMES, abis_in, libraries

PRINT_VERSION = """
import ctypes, os, sys
text = ctypes.create_string_buffer(8192)
ctypes.CDLL(os.path.expandvars(sys.argv[1])).MPI_Get_library_version(text, ctypes.byref(ctypes.c_int()))
print("0:", text.value.decode())
"""


@pytest.fixture(scope="module")
def native(build_program, request):
    return build_program(request.path.with_name("greet.c"))


@pytest.fixture
def library(abi, build_for):
    return build_for(abi, "greet.c", "-DLIBRARY", "-shared", "-fPIC")


def ran_on(result):
    assert (result.returncode, result.stderr) == (0, "")
    return abis_in(result.stdout)


def test_programs_of_all_abis_make_one_job(build_for, native, jobs):
    result = jobs.run(*(word for abi in ABIS for word in ("-n", 1, build_for(abi, "greet.c"), ":")), "-n", 1, native)
    assert ran_on(result) == ["MPICH", "Open MPI", "standard"]
    assert result.stdout.count(" of 3: ") == 3


def test_a_script_may_start_the_program(abi, build_for, jobs):
    assert ran_on(jobs.run("-n", 2, "sh", "-c", '"$0"; true', build_for(abi, "greet.c"))) == [ABIS[abi]] * 2


def test_mpi_may_be_needed_by_a_library_only(abi, library, jobs, tmp_path):
    source = "int greet(int, char**); int main() { return greet(0, 0); }"
    subprocess.run(["cc", "-xc", "-", "-xnone", library, "-o", tmp_path / "main"], input=source, text=True, check=True)
    assert ran_on(jobs.run("-n", 2, tmp_path / "main")) == [ABIS[abi]] * 2


def test_mpi_may_be_needed_by_a_module_that_is_loaded_later(abi, library, jobs):
    script = "import ctypes, sys; sys.exit(ctypes.CDLL(sys.argv[1]).greet(0, None))"
    assert ran_on(jobs.run("-n", 2, sys.executable, "-c", script, library)) == [ABIS[abi]] * 2


def test_a_spawned_program_gets_its_own_abi(abi, build_for, jobs):
    (other,) = ABIS.keys() - {abi}
    result = jobs.run("-n", 1, build_for(abi, "greet.c"), "spawn", build_for(other, "greet.c"))
    assert sorted(ran_on(result)) == ["MPICH", "Open MPI"]


def test_a_profiler_that_is_linked_first_still_comes_first(abi, build_for, jobs):
    profiler = build_for(abi, "profiler.c", "-shared", "-fPIC")
    result = jobs.run("-n", 1, build_for(abi, "greet.c", str(profiler)))
    assert (result.stderr, abis_in(result.stdout)) == ("seen\n", [ABIS[abi]])


def test_a_program_with_a_sanitizer_starts(build_for, jobs):
    result = jobs.run("-n", 1, build_for("mpich", "greet.c", "-fsanitize=leak"), env={"LSAN_OPTIONS": "detect_leaks=0"})
    assert ran_on(result) == ["MPICH"]


def test_the_programs_that_a_rank_starts_are_left_alone(abi, build_for, jobs):
    show = 'echo "[$LD_AUDIT] [$GLIBC_TUNABLES] ${MPI4PY_LIBMPI-unset}"; ! grep weft /proc/self/maps'
    environment = {"GLIBC_TUNABLES": "glibc.malloc.perturb=1"}
    result = jobs.run("-n", 1, build_for(abi, "greet.c"), "run", show, env=environment)
    assert ran_on(result) == [ABIS[abi], "[] [glibc.malloc.perturb=1] unset"]


def test_a_native_program_gets_no_loader(native, jobs):
    assert ran_on(jobs.run("-n", 1, native, "run", 'echo "${LD_AUDIT-unset}"')) == ["standard", "unset"]


def test_the_choice_can_be_turned_off(jobs):
    assert jobs.run("--abi", "none", "-n", 1, "sh", "-c", 'echo "${LD_AUDIT-unset}"').stdout == "unset\n"


def test_a_plain_name_gets_the_abi_that_it_leads_to(abi, library, jobs, tmp_path):
    (tmp_path / "libmpi.so").symlink_to(libraries() / SONAMES[abi])
    python = ["-n", 1, sys.executable, "-c", PRINT_VERSION]
    assert ran_on(jobs.run(*python, tmp_path / "libmpi.so")) == [ABIS[abi]]
    for name in ("libmpi.so", "$MPI4PY_LIBMPI"):
        assert ran_on(jobs.run(*python, name, env={"LD_LIBRARY_PATH": str(tmp_path)})) == [ABIS[abi]]
        assert ran_on(jobs.run("--abi", abi, *python, name)) == [ABIS[abi]]


def test_mpi4py_never_gets_the_standard_abi(library, prefix, jobs):
    python = ["-n", 1, "-x", f"LD_LIBRARY_PATH={prefix}/lib", sys.executable, "-c", PRINT_VERSION]
    assert ran_on(jobs.run(*python, "libmpi.so")) == ["standard"]
    assert ran_on(jobs.run(*python, "$MPI4PY_LIBMPI"))[0] in ABIS.values()


def test_the_library_for_mpi4py_loads_without_mpiexec(build_for, prefix, jobs):
    build_for("mpich", "greet.c")
    result = jobs.run_command(sys.executable, "-c", PRINT_VERSION, prefix / "lib/weft/abi/libmpi.so")
    assert ran_on(result) == ["MPICH"]


def test_an_mpi_that_weft_cannot_replace_is_pointed_out(jobs):
    result = jobs.run("-n", 1, sys.executable, "-c", PRINT_VERSION, "libmpi.so.20")
    assert "this program needs libmpi.so.20, and Weft has none" in result.stderr


def test_an_unknown_abi_is_refused(jobs):
    result = jobs.run("--abi", "lam", "true")
    assert result.returncode != 0
    assert 'the ABI is "lam", but must be mpich, openmpi' in result.stderr


def test_the_version_names_the_mpis_whose_options_are_taken(jobs):
    assert all(name in jobs.run("--version").stdout for name in ABIS.values())
