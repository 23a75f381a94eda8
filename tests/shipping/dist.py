"""Weft from a clone of the last commit, and from the tarball that `meson dist` makes of it."""

import subprocess

import pytest

from tests.tools.installation import HELLO, Installation
from tools.packages.split import KERNEL, SOURCE, read_packages, release


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clone")
    subprocess.run(["git", "clone", "--quiet", SOURCE.as_uri(), folder], check=True)
    subprocess.run(["meson", "setup", "build", "-Doptimization=0", f"--prefix={folder}/prefix"], cwd=folder, check=True)
    return folder


def test_a_clone_installs_to_a_prefix_and_runs(clone, tmp_path):
    subprocess.run(["meson", "install", "-C", clone / "build"], check=True)
    weft = Installation(clone / "prefix")
    weft.run("mpicc", HELLO, "-o", tmp_path / "hello")
    assert weft.greets(tmp_path / "hello", WEFT_SPLIT_HOST=1)


def test_the_tarball_builds_and_runs_with_no_optional_library(clone, root):
    subprocess.run(["meson", "dist", "-C", clone / "build", "--no-tests", "--formats=gztar"], check=True)
    root.take(*clone.glob("build/meson-dist/*.tar.gz"))
    root.apt(f"satisfy 'g++, {', '.join(read_packages()[KERNEL].debian.build)}'")
    summary = root.run(f"tar xf *.tar.gz; meson setup build weft-{release()} -Doptimization=0 --prefix=/opt/weft")
    assert "ucx was not found" in summary and "libfabric was not found" in summary and "pmix was not found" in summary
    root.run("meson install -C build; rm -r build weft-*")
    root.run("PATH=/opt/weft/bin:$PATH; mpicc /opt/weft/share/doc/weft/docs/examples/heat.c -o heat")
    root.run("WEFT_SPLIT_HOST=1 /opt/weft/bin/mpiexec -n 2 ./heat 64 50")
