"""The libraries of the other ABIs, against the headers and libraries of the MPIs themselves."""

import re
import subprocess
from pathlib import Path

import pytest

from tests.abi.others import ABIS, CXX_SONAMES, SONAMES, abis_in, libraries
from tools.bindings import abi_table, table

SCHEMAS = Path(__file__).parents[2] / "schemas"


def output(*command, **options):
    return subprocess.run(command, check=True, text=True, capture_output=True, **options).stdout


def exports(library):
    """The size of each object, and 0 for each function. Inline functions are left out."""
    rows = (line.split() for line in output("nm", "-DS", "--defined-only", library).splitlines())
    return {
        row[3]: int(row[1], 16) if row[2] in "BDRV" else 0
        for row in rows
        if len(row) == 4 and not (row[2] == "W" and row[3].startswith("_Z"))
    }


@pytest.fixture
def own(abi, prefix, build_for):
    build_for(abi, "greet.c")
    return prefix / "lib/weft/abi" / abi


@pytest.mark.parametrize("options", [[], ["--set", "hook=timing"]], ids=["plain", "watched"])
def test_every_kind_of_argument_is_translated(abi, build_for, jobs, tmp_path, options):
    result = jobs.run("-n", 2, *options, build_for(abi, "calls.c", "-no-pie"), tmp_path / "file")
    assert (result.returncode, abis_in(result.stdout)) == (0, [ABIS[abi]] * 2), result.stderr


def test_a_deadlock_report_names_a_call_with_an_array_and_its_requests(build_for, jobs, tmp_path):
    program = build_for("mpich", "../diagnosis/hangs.c", "-pthread")
    options = ([], ["--set", "hook=timing"])
    for job in [jobs.start("-n", 2, *flags, program, "alternatives", tmp_path / "gate") for flags in options]:
        report = jobs.finish(job).stderr
        assert "ranks 0-1: MPI_Waitany " in report
        assert "or for rank 1 to receive 4 bytes with tag 2 " in report


def test_the_cxx_bindings_work(abi, build_for, jobs):
    result = jobs.run("-n", 2, build_for(abi, "classes.cpp", "-O1"))
    assert (result.returncode, abis_in(result.stdout)) == (0, [ABIS[abi]] * 2), result.stderr


def test_the_library_has_every_public_symbol_of_the_real_one(abi, own):
    # Names in capitals with no O in front are Fortran's.
    public = re.compile(
        r"[OPQ]?MPIX?_[A-Z](_?[a-z]\w*)|OMPI_C_MPI_\w+|MPIR_Dup_fn|MPI_(UNW|WEIGHTS|T_PVAR|F_STATUS)\w+"
    )
    real = exports(libraries() / SONAMES[abi])
    wanted = {name: size for name, size in real.items() if public.fullmatch(name)}
    wanted |= {name: size for name, size in real.items() if name.startswith("ompi_mpi_") and size >= 256}
    assert len(wanted) > 800
    assert wanted.items() - exports(own / SONAMES[abi]).items() == set()


def test_the_cxx_library_has_the_real_ones_objects_and_tables(abi, own):
    real = exports(libraries() / CXX_SONAMES[abi])
    internal = re.compile("InitDatatypeNames|libcxx_version")
    wanted = {name: size for name, size in real.items() if re.match(r"_Z\w+3MPI", name) and not internal.search(name)}
    assert len(wanted) > 100
    assert wanted.items() - exports(own / CXX_SONAMES[abi]).items() == set()


def slots(library):
    """The methods in each virtual table, with the number of their parameters."""
    rows = (line.split() for line in output("nm", "-DS", "--defined-only", library).splitlines())
    tables = {row[3]: (int(row[0], 16), int(row[1], 16)) for row in rows if row[-1].startswith("_ZTVN3MPI")}
    named = {
        int(at, 16): name for at, name in re.findall(r"^(\w+) [TW] (.*)", output("nm", "-DC", library), re.MULTILINE)
    }
    methods = {}
    for place, target in re.findall(r"^(\w{16}) \w+ +(.*)", output("objdump", "-RC", library), re.MULTILINE):
        name = named.get(int(target[6:], 16), "") if target.startswith("*ABS*+") else target
        if method := re.match(r"MPI::\w+::(\w+)\((.*)", name):
            methods[int(place, 16)] = (method[1], method[2].count(","))
    return {name: [methods.get(at) for at in range(start, start + size, 8)] for name, (start, size) in tables.items()}


def test_virtual_methods_are_in_the_slots_of_the_real_ones(abi, own):
    real = slots(libraries() / CXX_SONAMES[abi])
    assert ("Allreduce", 4) in real["_ZTVN3MPI9IntracommE"]
    assert slots(own / CXX_SONAMES[abi]) == real


def test_constants_and_fortran_handles_are_those_of_the_real_mpi(abi, own, tmp_path):
    described = abi_table.read(SCHEMAS / "abi" / abi, table.read(SCHEMAS / "api"))
    source = tmp_path / "print.c"
    source.write_text("#include <mpi.h>")
    header = output(f"mpicc.{abi}", "-E", "-dD", source)
    known = set(re.findall(r"\w+", header)) - {
        "MPI_VERSION",
        "MPI_LB",
        "MPI_UB",
        *described.variables,
        *described.callbacks,
    }
    values = {f"(long){name}": value for name, value in described.constants.items() if name in known}
    for kind, handles in described.handles.items():
        to_fortran = f"MPI_{'Type' if kind == 'datatype' else kind.capitalize()}_c2f"
        for handle in reversed(handles.named):
            # MPICH defines those that its compiler lacks as null.
            if handle.name in known and not re.search(rf"define {handle.name} .*MPI_DATATYPE_NULL", header):
                values[f"(long){to_fortran}({handle.name})"] = handle.number
    prints = "".join(f'printf("%ld ", {expression});' for expression in values)
    source.write_text(
        f"#include <mpi.h>\n#include <stdio.h>\nint main() {{ MPI_Init(0, 0); {prints} MPI_Finalize(); }}"
    )
    output(f"mpicc.{abi}", "-w", source, "-o", tmp_path / "print")
    assert len(values) > 300
    for launcher in ([], [own.parents[3] / "bin/mpiexec", "-n", "1"]):
        printed = output(
            *launcher, tmp_path / "print", env={"PATH": "/usr/bin", "OMPI_MCA_ess_singleton_isolated": "1"}
        )
        assert dict(zip(values, map(int, printed.split()), strict=True)) == values
