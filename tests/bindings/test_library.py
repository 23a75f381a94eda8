"""The installed mpi.h and libmpi_abi, as a user's program meets them."""

import subprocess
from pathlib import Path

import pytest

from tools.bindings import table

HERE = Path(__file__).parent


def run(*command):
    return subprocess.run(command, capture_output=True, text=True, timeout=60)


@pytest.mark.parametrize(("language", "standard"), [("c", "c89"), ("c", "c17"), ("c++", "c++98"), ("c++", "c++20")])
def test_the_header_compiles_without_a_warning(prefix, language, standard):
    flags = ["-fsyntax-only", "-pedantic", "-Wall", "-Wextra", "-Wundef", f"-std={standard}", f"-I{prefix}/include"]
    compiled = run("gcc", *flags, "-x", language, HERE / "profiled.c")
    assert (compiled.returncode, compiled.stderr) == (0, "")


def test_the_library_exports_all_calls_of_the_table_and_nothing_else(prefix):
    topics = table.read(HERE.parents[1] / "schemas" / "api").topics
    names = [call.symbol for calls in topics.values() for call in calls]
    assert sum(name.startswith("MPI_") for name in names) == 664
    listing = run("nm", "--dynamic", "--defined-only", prefix / "lib" / "libmpi.so").stdout
    exported = {tuple(line.split()[1:]) for line in listing.splitlines()}
    assert exported == {("W", f"P{name}") for name in names} | {("W", name) for name in names}


def test_a_job_of_a_c_program_loads_no_cxx_library(prefix):
    plugins = [next(prefix.glob(f"lib/weft/plugins/collective-{name}-*.so")) for name in ("classic", "node")]
    loaded = run("ldd", prefix / "lib/libmpi.so", prefix / "bin/mpiexec", *plugins).stdout
    assert "libweft-kernel" in loaded
    assert "libstdc++" not in loaded and "libfmt" not in loaded


def test_a_profiler_sees_the_programs_calls_and_none_of_the_librarys_own(mpiexec, build_program):
    job = run(mpiexec, "-n", "2", build_program(HERE / "profiled.c"))
    assert (job.returncode, job.stderr) == (0, "")


@pytest.mark.parametrize(
    ("mistake", "status", "message"),
    [
        ("early", 5, "MPI_Comm_rank: comm cannot be used before MPI_Init"),
        ("late", 5, "MPI_Comm_rank: comm cannot be used after MPI_Finalize"),
        ("at_exit", 5, "MPI_Comm_rank: comm is MPI_COMM_NULL"),
        ("rank", 6, "MPI_Send: dest is 7, but the ranks are 0 to 0"),
        ("stale", 5, "is no communicator: it was freed, or never made"),
        ("member", 3, "MPI_Type_create_struct: at index 1, array_of_types is MPI_DATATYPE_NULL"),
        ("raised", 16, "MPI_Comm_call_errhandler: the program raised error code 16384: the mesh is tangled"),
    ],
)
def test_a_fatal_error_names_the_rank_the_call_and_the_cause(mpiexec, build_program, mistake, status, message):
    job = run(mpiexec, "-n", "1", build_program(HERE / "mistakes.c"), mistake)
    assert job.returncode == status
    assert job.stderr.splitlines()[0].endswith(message)
    assert job.stderr.count("rank 0") == 1
