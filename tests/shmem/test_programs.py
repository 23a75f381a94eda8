"""OpenSHMEM as a user meets it: its commands, headers, start, end and messages."""

import re
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.mark.parametrize(
    "compiler",
    [
        "oshcc -std=c89",
        "oshcc -std=c11 -no-pie -Wl,-z,norelro",
        "oshcc -fsanitize=address",
        "oshc++ -x c++",
    ],
)
def test_wrappers_build_a_program_that_profiles_itself(weft, compiler, tmp_path):
    weft.run(*compiler.split(), "-Wall", "-Wextra", "-pedantic", "-Werror", HERE / "profiled.c", "-o", tmp_path / "a")
    assert weft.run("oshrun", "-np", "2", tmp_path / "a", ASAN_OPTIONS="detect_leaks=0") == "1 3 4"


def test_pkg_config_builds_a_program_that_needs_no_launcher(weft, tmp_path):
    flags = weft.run("pkg-config", "--cflags", "--libs", "oshmem").split()
    weft.run("cc", HERE / "profiled.c", "-o", tmp_path / "a", *flags)
    assert weft.run(tmp_path / "a") == "1 3 4"


def test_the_library_exports_what_the_headers_declare(weft):
    declared = set()
    for header in ["shmem.h", "pshmem.h"]:
        prototypes = (weft.prefix / "include" / header).read_text().split('extern "C++"')[0]
        declared |= set(re.findall(r"^\w.*? (\w+)\(.*;$", prototypes, re.MULTILINE))
    symbols = weft.run("nm", "-D", "--defined-only", "-j", weft.prefix / "lib/libweft-shmem.so")
    assert set(symbols.split()) == declared
    assert {"shmem_ctx_put128_signal_nbi", "pshmem_complexf_prod_to_all", "shmem_alltoallsmem", "_my_pe"} < declared


@pytest.mark.parametrize("way", ["plain", "start_pes", "again", "fork", "mpi", "pending", "thread"])
def test_ways_to_start_and_end(weft, life, way):
    assert weft.run("oshrun", "-n", "2", life, way) == "well"


@pytest.mark.parametrize(("arguments", "status"), [("exit 0", 0), ("exit 9", 9), ("failure", 3)])
def test_one_pe_ends_the_job_with_its_status(weft, life, arguments, status):
    result = weft.attempt("oshrun", "-n", "2", life, *arguments.split())
    assert (result.returncode, result.stdout, result.stderr == "") == (status, "", status == 0)


@pytest.mark.parametrize(
    ("way", "message"),
    [
        ("early", "shmem_barrier_all: this call must come between shmem_init and shmem_finalize"),
        ("stack", "shmem_p: the address 0x[0-9a-f]+ is not symmetric"),
        ("pe", "shmem_atomic_inc: pe is 2, but there are 2 PEs"),
        ("range", "shmem_put: the 1099511627776 bytes at .* reach beyond the symmetric memory"),
        ("alignment", "is not aligned to 8 bytes"),
        ("context", "shmem_p: the context has been destroyed"),
        ("team", "shmem_team_sync: the team is the invalid one"),
        ("free", "shmem_free: .* is no block of the symmetric heap"),
        ("comparison", "cmp is 17"),
        ("set", "PE_start 0, logPE_stride 1 and PE_size 2 are no set of the 2 PEs"),
        ("lock", "shmem_clear_lock: the lock is not set"),
    ],
)
def test_a_mistake_is_named(weft, life, way, message):
    assert re.search(message, weft.complaint("oshrun", "-n", "2", life, way))


def test_the_environment_is_heeded(weft, life):
    told = weft.run("oshrun", "-n", "2", life, "plain", SMA_INFO=1, SMA_SYMMETRIC_SIZE=1, SHMEM_SYMMETRIC_SIZE="3.1M")
    assert told.count("OpenSHMEM 1.5") == 1
    assert " 3250586 bytes" in told
    assert "must be a size" in weft.complaint("oshrun", "-n", "2", life, "plain", SHMEM_SYMMETRIC_SIZE="lots")
    assert "pending operation" in weft.attempt("oshrun", "-n", "2", life, "pending", SHMEM_DEBUG=1).stderr
