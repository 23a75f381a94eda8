"""The table's reader and the C back end."""

import re
import shutil
from pathlib import Path

import pytest

from tools.bindings import table
from tools.bindings.c_header import header
from tools.bindings.c_syntax import signature
from tools.bindings.c_wrappers import wrappers

TABLE = Path(__file__).parents[2] / "schemas" / "api"


@pytest.fixture
def read(tmp_path):
    def read_topic(text):
        for name in ("callbacks.api", "constants.api"):
            shutil.copy(TABLE / name, tmp_path)
        (tmp_path / "topic.api").write_text(text)
        return table.read(tmp_path).topics["topic"]

    return read_topic


def test_the_header_has_every_function_of_the_standard_abi_and_its_profiling_twin():
    text = header(table.read(TABLE))
    functions = re.findall(r"^\w+ MPI_(\w+\(.*)", text, re.MULTILINE)
    assert len({function.split("(")[0] for function in functions}) == len(functions) == 664
    assert re.findall(r"^\w+ PMPI_(\w+\(.*)", text, re.MULTILINE) == functions


def test_an_extension_keeps_its_own_prefix(read):
    (call,) = read("+ MPIX_Comm_mend(comm)")
    assert (call.symbol, call.entry_point) == ("MPIX_Comm_mend", "comm_mend")
    assert "int weft_MPIX_Comm_mend(MPI_Comm comm)" in wrappers("topic", [call])
    assert "\n#define MPIX_BFLOAT16 ((MPI_Datatype)0x2ff)\n" in header(table.read(TABLE))


def test_one_line_gives_the_three_forms_of_a_collective_and_their_large_twins(read):
    calls = read("+ Mix(inout data(buf, n, type), # a comment\n    shifts: displacement[], comm) forms")
    assert [call.name for call in calls] == ["Mix", "Mix_c", "Imix", "Imix_c", "Mix_init", "Mix_init_c"]
    assert signature(calls[0], "f") == "int f(void *buf, int n, MPI_Datatype type, const int shifts[], MPI_Comm comm)"
    assert signature(calls[-1], "f") == (
        "int f(void *buf, MPI_Count n, MPI_Datatype type, const MPI_Aint shifts[], MPI_Comm comm, MPI_Info info, "
        "MPI_Request *request)"
    )
    assert ["async" in call.parameters[0].qualifiers for call in calls[::2]] == [False, True, True]


def test_hooks_have_a_number_for_every_call():
    [limit] = re.findall(r"WEFT_HOOK_CALL_LIMIT = (\d+)", (TABLE.parent / "hook.h").read_text())
    assert sum(map(len, table.read(TABLE).topics.values())) < int(limit)


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("Send(comm)", "as a call"),
        ("+ Send(comm sideways)", 'cannot read "comm sideways" as a parameter'),
        ("+ Send(dest: planet)", 'no kind "planet"'),
        ("+ Send(ranks: int[n])", 'refers to "n"'),
        ("+ Send(result comm, result group)", "one result"),
        ("+ Send(dest: destination)", 'nothing to check "dest" against'),
    ],
)
def test_a_mistake_is_reported_with_its_line(read, line, complaint):
    with pytest.raises(table.TableError, match=f"topic.api:3: .*{complaint}"):
        read(f"# A topic.\n\n{line}\n")
