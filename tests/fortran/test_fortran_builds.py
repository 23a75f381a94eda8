import shlex
import shutil
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "docs/examples/halo.f90"


@pytest.fixture
def project(tmp_path):
    shutil.copy(EXAMPLE, tmp_path)
    return tmp_path


def assert_runs(weft, program):
    assert weft.run("mpiexec", "-n", "3", program) == "rank 0 has rows from ranks 2 and 1"
    assert f"{weft.prefix}/lib" in weft.run("ldd", program)


@pytest.mark.parametrize("wrapper", ["mpifort", "mpif77", "mpif90"])
def test_a_standard_program_built_in_two_steps(weft, project, wrapper):
    weft.run(wrapper, "-std=f2018", "-Wall", "-Werror", "-c", "halo.f90", cwd=project)
    weft.run(wrapper, "halo.o", cwd=project)
    assert_runs(weft, project / "a.out")


def test_only_gfortran_is_told_to_allow_mismatched_buffers(weft):
    include = f"-I{weft.prefix}/include"
    assert weft.run("mpifort", "--showme:compile") == f"{include} -fallow-argument-mismatch"
    assert weft.run("mpifort", "-compile-info", WEFT_FC="my-fc") == f"my-fc {include}"
    assert weft.run("mpifort", "--showme:libs") == "weft-fortran mpi_abi"
    assert "-fc=COMMAND" in weft.run("mpifort", "--help")


def test_cmake_finds_all_three_interfaces(weft, project):
    (project / "CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.20)
        project(halo Fortran)
        find_package(MPI 5.0 REQUIRED)
        if(NOT (MPI_Fortran_HAVE_F77_HEADER AND MPI_Fortran_HAVE_F90_MODULE AND MPI_Fortran_HAVE_F08_MODULE))
          message(FATAL_ERROR "an interface is missing")
        endif()
        add_executable(halo halo.f90)
        target_link_libraries(halo MPI::MPI_Fortran)
    """)
    weft.run("cmake", "-G", "Ninja", "-B", "build", cwd=project, PKG_CONFIG_PATH="")
    weft.run("ninja", "-C", project / "build")
    assert_runs(weft, project / "build/halo")


def test_meson_finds_it(weft, project):
    (project / "meson.build").write_text("""project('halo', 'fortran')
        executable('halo', 'halo.f90', dependencies: dependency('mpi', language: 'fortran'))
    """)
    weft.run("meson", "setup", "build", cwd=project, PKG_CONFIG_PATH="", PKG_CONFIG_LIBDIR=project)
    weft.run("ninja", "-C", project / "build")
    assert_runs(weft, project / "build/halo")


def test_pkg_config_finds_it(weft, project):
    weft.run(
        "gfortran", "halo.f90", *shlex.split(weft.run("pkg-config", "--cflags", "--libs", "mpi-fort")), cwd=project
    )
    assert_runs(weft, project / "a.out")
