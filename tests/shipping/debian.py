"""The built Debian packages, on a bare system. The tests follow each other, as an administrator's steps would."""

import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from tests.launch.jobs import PATIENCE, wait_until
from tests.tools.installation import HELLO
from tools.packages.split import SOURCE, read_packages, release

PACKAGES = read_packages()
SPECIAL_LIBRARIES = "ucx|fabric|psm|pmix|ibverbs|rdma|cuda|nccl|nvidia"


def fields(package, *names):
    return subprocess.check_output(["dpkg-deb", "--field", package, *names], text=True).strip()


def publish(root, files):
    archive = root.folder / "srv/weft"
    archive.mkdir(exist_ok=True)
    for file in files:
        shutil.copy(file, archive)
    (archive / "Packages").write_bytes(subprocess.check_output(["apt-ftparchive", "packages", "."], cwd=archive))
    (root.folder / "etc/apt/sources.list.d/weft.list").write_text("deb [trusted=yes] file:/srv/weft ./\n")
    root.apt("update")


@pytest.fixture(scope="module")
def debs(built_packages):
    files = {fields(file, "Package"): file for file in built_packages.glob("*.deb")}
    return {name: file for name, file in files.items() if name in PACKAGES}


@pytest.fixture(scope="module")
def system(root, debs):
    publish(root, debs.values())
    root.apt("install weft")
    return root


@pytest.fixture(scope="module")
def newer_tcp(built_packages, tmp_path_factory):
    """The TCP plugin's package alone, built again in the same tree with a higher version."""
    tree, output = built_packages / f"weft-{release()}", tmp_path_factory.mktemp("newer")
    descriptor = tree / "plugins/transport/tcp/descriptor.txtpb"
    original = descriptor.read_text()
    descriptor.write_text(re.sub(r'^version: ".*"', 'version: "99.0.0"', original, flags=re.MULTILINE))
    try:
        subprocess.run(["ninja", "-C", tree / "build", "--quiet"], check=True)
        variables = {"DH_OPTIONS": "-pweft-transport-tcp", "DEB_RULES_REQUIRES_ROOT": "no"}
        subprocess.run(["debian/rules", "binary"], cwd=tree, env=os.environ | variables, check=True)
    finally:
        descriptor.write_text(original)
    return [shutil.move(file, output) for file in built_packages.glob("weft-transport-tcp*_99.0.0*.deb")]


class Job:
    def __init__(self, system):
        self.system = system
        script = "WEFT_SPLIT_HOST=1 WEFT_UCX_TRANSPORTS=tcp exec mpiexec -n 2 ./traffic go mixed 1"
        self.process = subprocess.Popen(system.command(script), stdout=subprocess.PIPE, text=True)
        # A copy, to watch the job with once the packages are gone.
        self.weft = system.run("cp -a /usr/lib/*/weft steering; echo $PWD/steering/bin/weft")

    def transports(self):
        assert self.process.poll() is None
        status = json.loads(self.system.run(f"{self.weft} status {self.process.pid} --json"))
        return [rank["transport"] for rank in status["ranks"]]

    def runs_on(self, name, version):
        before = self.transports()[0]["bytes_received"]
        wait_until(lambda: self.transports()[0]["bytes_received"] > before + 10000)
        return {(each["name"], each["version"]) for each in self.transports()} == {(name, version)}

    def swap(self, request):
        self.system.run(f"weft swap {self.process.pid} {request}")


def test_lintian_has_nothing_to_say(built_packages):
    [changes] = built_packages.glob("*.changes")
    result = subprocess.run(["lintian", "--fail-on", "error,warning", changes], capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (0, ""), result.stdout + result.stderr


def test_each_plugin_has_its_own_version_and_needs_only_the_abi(debs):
    assert {name for name, each in PACKAGES.items() if not each.extra and not each.machines} <= set(debs)
    abi = fields(debs["weft-kernel"], "Provides")
    for name, file in debs.items():
        if PACKAGES[name].version:
            assert fields(file, "Version").startswith(PACKAGES[name].version + "+")
            assert re.findall(r"weft[^,]*", fields(file, "Depends")) == [abi, *PACKAGES[name].needs]


def test_the_default_set_compiles_and_runs_a_job_without_any_network_library(system):
    assert [name for name in system.installed() if re.search(SPECIAL_LIBRARIES, name)] == []
    system.take(SOURCE / "docs/examples/heat.c")
    system.run("mpicc heat.c -o heat; mpiexec -n 4 ./heat 64 50; WEFT_SPLIT_HOST=1 mpirun -n 2 ./heat 64 50")
    system.run("gcc -I /usr/include/*/mpi heat.c -lmpi -o plain; mpiexec -n 2 ./plain 64 50")


def test_the_site_s_settings_are_in_etc(system):
    system.run("mkdir /etc/weft; echo 'reproducible = false' > /etc/weft/settings.toml")
    assert "from /etc/weft/settings.toml:1" in system.run("weft info; rm -r /etc/weft")


def test_a_job_outlives_the_installation_upgrade_and_removal_of_packages(system, newer_tcp):
    system.take(SOURCE / "tests/swap/traffic.cpp")
    system.run("mpicxx -pthread traffic.cpp -o traffic")
    job = Job(system)
    try:
        assert job.process.stdout.readline() == "ready\n"
        assert job.runs_on("tcp", PACKAGES["weft-transport-tcp"].version)

        system.apt("install weft-transport-ucx")
        job.swap("ucx")
        assert job.runs_on("ucx", PACKAGES["weft-transport-ucx"].version)

        job.swap("tcp")
        publish(system, newer_tcp)
        system.apt("install --only-upgrade weft-transport-tcp")
        assert job.runs_on("tcp", PACKAGES["weft-transport-tcp"].version)
        job.swap("tcp")
        assert job.runs_on("tcp", "99.0.0")

        job.swap("tcp:sidecar")
        system.apt("purge '?and(?installed, ?source-package(^weft$))'")
        assert list(system.folder.glob("usr/**/*weft*")) == []
        victim = job.transports()[0]["sidecar_pid"]
        os.kill(victim, signal.SIGKILL)
        wait_until(lambda: job.transports()[0]["sidecar_pid"] not in (0, victim))
        assert job.runs_on("tcp", "99.0.0")

        (system.folder / "root/go").touch()
        assert job.process.wait(PATIENCE) == 0
    finally:
        job.process.kill()


def test_everything_installs_beside_open_mpi_and_mpich_and_is_an_alternative(system, debs):
    system.take(HELLO)
    system.apt("install openmpi-bin mpich libmpich-dev pkgconf environment-modules weft")
    system.apt("install " + " ".join(name for name in debs if not PACKAGES[name].extra))
    assert "Open MPI" in system.run("mpirun --version")
    system.run(
        "update-alternatives --set mpi /usr/bin/mpicc.weft; update-alternatives --set mpirun /usr/bin/mpirun.weft"
    )
    for command in ("mpicc", "mpicxx", "mpifort", "mpiexec", "mpirun"):
        assert Path(system.run(f"readlink -f /usr/bin/{command}")).parent.match("weft/bin")
    for compiler in ("mpicc.mpich hello.c", "gcc hello.c $(pkg-config --cflags --libs weft)"):
        assert system.run(f"{compiler} -o hello; mpiexec -n 2 ./hello") == "hello from 2"
    system.run("mpifort /usr/share/doc/weft-doc/docs/examples/halo.f90 -o halo; mpiexec -n 3 ./halo")
    system.run("oshcc.weft /usr/share/doc/weft-doc/docs/examples/ring.c -o ring; oshrun.weft -n 3 ./ring")
    assert system.run(". /usr/share/modules/init/bash; module load mpi/weft; type -P mpicc").endswith("weft/bin/mpicc")

    system.apt("purge '?and(?installed, ?source-package(^weft$))'")
    assert "Open MPI" in system.run("mpirun --version")
    assert "weft" not in system.run("ls -l /etc/alternatives")
