"""Builds programs with Debian's MPICH and Open MPI, and with an RPATH to them, as conda's programs have."""

import functools
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

import pytest

from tests.abi.others import ABIS, libraries


@pytest.fixture(scope="session", params=ABIS)
def abi(request: pytest.FixtureRequest) -> str:
    return str(request.param)


@pytest.fixture(scope="session")
def build_for(prefix: Path, tmp_path_factory: pytest.TempPathFactory) -> Callable[..., Path]:
    """build_for(abi, source, *flags) compiles a file of this folder, once."""

    @functools.cache
    def build(abi: str, name: str, *flags: str) -> Path:
        source = Path(__file__).parent / name
        wrapper = shutil.which(f"{'mpicc' if source.suffix == '.c' else 'mpicxx'}.{abi}")
        if wrapper is None or not (prefix / "lib/weft/abi" / abi).exists():
            pytest.skip(f"needs Debian's lib{abi}-dev, and Weft's libraries of that ABI")
        program = tmp_path_factory.mktemp(abi) / source.stem
        run_path = f"-Wl,--disable-new-dtags,-rpath,{libraries()}"
        subprocess.run([wrapper, "-w", source, "-o", program, run_path, *flags], check=True)
        return program

    return build
