import shlex
import shutil

import pytest

from tests.tools.installation import HELLO


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "project"
    folder.mkdir()
    for name in ["hello.c", "hello.cpp"]:
        shutil.copy(HELLO, folder / name)
    return folder


def assert_both_greet(weft, folder):
    for name in ["in_c", "in_cpp"]:
        assert weft.greets(folder / name)
        assert f"{weft.prefix}/lib" in weft.run("ldd", folder / name)


def test_cmake_finds_a_tree_with_a_space_in_its_path(weft, project, tmp_path):
    moved = weft.copied_to(tmp_path / "a b")
    (project / "CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.20)
        project(hello C CXX)
        find_package(MPI 5.0 REQUIRED)
        add_executable(in_c hello.c)
        target_link_libraries(in_c MPI::MPI_C)
        add_executable(in_cpp hello.cpp)
        target_link_libraries(in_cpp MPI::MPI_CXX)
    """)
    moved.run("cmake", "-G", "Ninja", "-B", "build", cwd=project, PKG_CONFIG_PATH="")
    moved.run("ninja", "-C", project / "build")
    assert_both_greet(moved, project / "build")


def test_meson_finds_it_where_there_is_no_other_mpi(weft, project):
    (project / "meson.build").write_text("""project('hello', 'c', 'cpp')
        executable('in_c', 'hello.c', dependencies: dependency('mpi', language: 'c'))
        executable('in_cpp', 'hello.cpp', dependencies: dependency('mpi', language: 'cpp'))
    """)
    weft.run("meson", "setup", "build", cwd=project, PKG_CONFIG_PATH="", PKG_CONFIG_LIBDIR=project)
    weft.run("ninja", "-C", project / "build")
    assert_both_greet(weft, project / "build")


@pytest.mark.parametrize("package", ["mpi", "mpi-c", "mpi-cxx"])
def test_pkg_config_follows_a_moved_tree(weft, tmp_path, package):
    moved = weft.copied_to(tmp_path / "moved")
    flags = moved.run("pkg-config", "--cflags", "--libs", package)
    assert str(weft.prefix) not in flags
    moved.run("cc", HELLO, *shlex.split(flags), cwd=tmp_path)
    assert moved.greets(tmp_path / "a.out")
