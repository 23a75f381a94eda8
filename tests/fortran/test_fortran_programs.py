"""Each program is compiled for Weft, for MPICH and for Open MPI, and must run on Weft all the same."""

import re
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
SUFFIXES = {"weft": "", "mpich": ".mpich", "openmpi": ".openmpi"}
INTERFACES = {"mpif.h": ["-DMPIFH"], "mpi": [], "mpi_f08": ["-DF08"]}
OWN_LIBRARIES = {
    "mpich": ["libmpichfort.so.12"],
    "openmpi": ["libmpi_mpifh.so.40", "libmpi_usempi_ignore_tkr.so.40", "libmpi_usempif08.so.40"],
}


@pytest.fixture
def run(weft, tmp_path):
    """Builds with one MPI's wrappers, and gives the output of the program on Weft."""

    def build_and_run(mpi, source, *flags, ranks=2):
        weft.run("mpicc" + SUFFIXES[mpi], "-c", HERE / "neighbour.c", cwd=tmp_path)
        flags += ("-w", "-fallow-argument-mismatch", "-ffree-line-length-none") * (mpi != "weft")
        flags += (f"-DBUILT_FOR_{mpi}",)
        weft.run("mpifort" + SUFFIXES[mpi], HERE / source, "neighbour.o", *flags, cwd=tmp_path)
        return weft.run("mpiexec", "-n", str(ranks), tmp_path / "a.out", cwd=tmp_path)

    return build_and_run


@pytest.mark.parametrize("interface", INTERFACES)
@pytest.mark.parametrize("mpi", SUFFIXES)
def test_every_kind_of_argument_crosses(run, mpi, interface):
    assert "Weft" in run(mpi, "calls.F90", *INTERFACES[interface], "-ffree-line-length-none")


@pytest.mark.parametrize("mpi", SUFFIXES)
def test_the_calls_of_mpi_1_and_a_profiling_procedure(run, mpi):
    assert run(mpi, "legacy.f", "-no-pie", "-fno-pie", ranks=1) == "20 MPI_LB -5 T\nprofiled"


def test_array_sections_of_a_program_built_for_mpich(run):
    assert "Weft" in run("mpich", "sections.F90")


def test_array_sections_and_the_message_for_one_that_is_too_small(run, weft, tmp_path):
    assert "Weft" in run("weft", "sections.F90", "-O1", "-ffree-line-length-none")
    complaint = weft.complaint("mpiexec", "-n", "2", tmp_path / "a.out", "overrun")
    assert "MPI_Send: 8 elements of the datatype reach outside the array section, which has 28 bytes" in complaint


def symbols(library):
    listed = subprocess.run(["nm", "-D", "--defined-only", library], capture_output=True, text=True, check=True)
    return {line.split()[-1] for line in listed.stdout.splitlines()}


@pytest.mark.parametrize(("mpi", "name"), [(mpi, name) for mpi, names in OWN_LIBRARIES.items() for name in names])
def test_the_libraries_have_all_that_a_program_can_import(prefix, mpi, name):
    internal = re.compile(
        # Only the libraries themselves use these.
        r"^(p?ompix?_(?!f08_mpi_)|MPIR_|MPII_|mpirinitc|mpiext_|cdesc_|__mpi_c_interface)|^P?MPIX?_[A-Z].*_f(08)?$"
        r"|_MOD_(__copy_|mpi_\w+_(c2f|f2c)$|mpi_status_\w+_assign_)"
    )
    theirs = {symbol for symbol in symbols(next(Path("/usr/lib").glob(f"*/{name}"))) if not internal.search(symbol)}
    assert len(theirs) > 300
    folder = prefix / "lib/weft/abi" / mpi
    assert theirs - symbols(folder / name) - symbols(folder / "libmpi.so") == set()
