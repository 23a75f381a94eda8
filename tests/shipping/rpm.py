"""The built RPMs. They link to this system's libraries, so their files are tried here."""

import subprocess

import pytest

from tests.tools.installation import HELLO, Installation
from tools.packages.rpm import rpm_name
from tools.packages.split import read_packages

PACKAGES = {rpm_name(name): package for name, package in read_packages().items()}


def ask(file, *options):
    return subprocess.check_output(["rpm", "--query", "--package", *options, file], text=True).splitlines()


@pytest.fixture(scope="module")
def rpms(built_packages):
    files = {ask(file, "--queryformat", "%{name}")[0]: file for file in built_packages.glob("RPMS/*/*.rpm")}
    return {name: file for name, file in files.items() if name in PACKAGES}


def test_each_plugin_has_its_own_version_and_needs_only_the_abi(rpms):
    assert {name for name, each in PACKAGES.items() if not each.extra and not each.machines} <= set(rpms)
    [abi] = [name for name in ask(rpms["weft-kernel"], "--provides") if name.startswith("weft-plugin-abi")]
    for name, file in rpms.items():
        if PACKAGES[name].version:
            assert ask(file, "--queryformat", "%{version}") == [PACKAGES[name].version]
            assert {need for need in ask(file, "--requires") if "weft" in need} == {abi, *PACKAGES[name].needs}


def test_only_its_plugin_needs_a_network_library_and_none_offers_another_mpi_s(rpms):
    assert [name for name, file in rpms.items() if "libucp" in str(ask(file, "--requires"))] == ["weft-transport-ucx"]
    assert [offer for file in rpms.values() for offer in ask(file, "--provides") if "weft" not in offer] == []


def test_they_install_together_and_run_a_job(rpms, tmp_path):
    rpm = ["rpm", "--root", tmp_path, "--nodeps"]
    subprocess.run([*rpm, "--install", *rpms.values()], check=True)
    weft = Installation(tmp_path / "usr/lib64/weft")
    weft.run(tmp_path / "usr/bin/mpicc.weft", HELLO, "-o", tmp_path / "hello")
    assert weft.greets(tmp_path / "hello", WEFT_SPLIT_HOST=1)
    subprocess.run([*rpm, "--erase", *rpms], check=True)
    assert list(tmp_path.glob("usr/**/*weft*")) == []
