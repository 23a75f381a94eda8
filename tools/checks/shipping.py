"""The stages that build Weft once more in a form that it ships in. They run only when named, and need root."""

import json
import os
import shutil
from pathlib import Path

from tools.checks.steps import CORES, WORK, meson_tests, pytest_tests, require
from tools.checks.tally import Tally
from tools.packages.split import KERNEL, read_packages

SUITE = "bookworm"


def fresh(name: str) -> Path:
    require(["tools/install-packages", "shipping"])
    shutil.rmtree(WORK / name, ignore_errors=True)
    return WORK / name


def bare_debian() -> Path:
    """The tests work in copies of it."""
    root = WORK / "bare"
    if not root.exists():
        unfinished = fresh("bare.new")
        require(["debootstrap", "--variant=minbase", SUITE, unfinished])
        unfinished.rename(root)
    return root


def build_packages(kind: str) -> Path:
    folder = fresh(kind)
    require(["packaging/build", kind, "--output", folder, *(["--with", "cuda"] if shutil.which("nvcc") else [])])
    return folder


def debian() -> Tally:
    """the Debian packages: lintian, and a bare system where they are upgraded under a job"""
    folder = build_packages("deb")
    return pytest_tests("tests/shipping/debian.py", WEFT_TEST_PACKAGES=folder, WEFT_TEST_ROOT=bare_debian())


def rpm() -> Tally:
    """the RPMs: their relations, and a job from their files"""
    return pytest_tests("tests/shipping/rpm.py", WEFT_TEST_PACKAGES=build_packages("rpm"))


def dist() -> Tally:
    """a clone of the last commit, and its tarball on a system without the optional libraries"""
    return pytest_tests("tests/shipping/dist.py", WEFT_TEST_ROOT=bare_debian())


def arm_libraries() -> Path:
    root = WORK / "arm64"
    if not root.exists():
        packages = read_packages()
        wanted = [*packages[KERNEL].debian.build, "libc6-dev", "libgmock-dev"]
        wanted += [
            name for each in packages.values() if each.version and not each.machines for name in each.debian.build
        ]
        libraries = ",".join(name.split()[0] for name in wanted if name.startswith("lib"))
        unfinished = fresh("arm64.new")
        require(["mmdebstrap", "--variant=extract", "--arch=arm64", f"--include={libraries}", SUITE, unfinished])
        # An absolute link would lead to this machine's library.
        for path in unfinished.rglob("*"):
            if path.is_symlink() and (target := path.readlink()).is_absolute():
                path.unlink()
                path.symlink_to(os.path.relpath(unfinished / target.relative_to("/"), path.parent))
        unfinished.rename(root)
    return root


def aarch64() -> Tally:
    """a cross build for 64-bit Arm, and its unit tests under qemu"""
    folder, constants = WORK / "aarch64", WORK / "arm64.ini"
    if not (folder / "build.ninja").exists():
        constants.write_text(f"[constants]\nroot = '{arm_libraries()}'\n")
        files = [f"--cross-file={constants}", "--cross-file=packaging/aarch64.ini"]
        require(["meson", "setup", folder, *files, "-Dtests=true"])
    require(["ninja", "-C", folder, "--quiet", "-j", str(CORES)])
    # Under qemu a program cannot start another, as the transports' tests do for their sidecars.
    tests = json.loads((folder / "meson-info/intro-tests.json").read_text())
    names = [test["name"] for test in tests if "weft:unit" in test["suite"] and test["name"] != "transports"]
    return meson_tests(folder, "--timeout-multiplier", "10", *names)


STAGES = (debian, rpm, dist, aarch64)
