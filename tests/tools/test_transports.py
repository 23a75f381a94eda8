"""Transport plugins as a user meets them: listed, built outside the tree, and failing."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.tools.installation import HELLO


def test_the_manuals_example_builds_and_carries_a_job(weft, pytestconfig, tmp_path):
    docs = pytestconfig.rootpath / "docs"
    for name in ("datagram.c", "datagram.txtpb", "heat.c"):
        shutil.copy(docs / "examples" / name, tmp_path)
    commands = re.findall(r"```sh\n(.*?)```", (docs / "writing-a-plugin.md").read_text(), re.DOTALL)[0]
    commands = commands.replace("PREFIX", str(weft.prefix))
    assert "transport datagram@1.0.0, priority 1" in weft.run("bash", "-ec", commands, cwd=tmp_path)


def test_info_lists_tcp_in_both_placements(weft):
    tcp = next(plugin for plugin in weft.info()["plugins"] if plugin["name"] == "tcp")
    assert (tcp["kind"], tcp["usable"], tcp["placements"]) == ("transport", True, ["in_process", "sidecar"])


@pytest.fixture
def troubled(weft, pytestconfig, tmp_path):
    """troubled(trouble) installs a transport that outranks TCP, and gives the variables of a job that sees it."""

    def install(trouble, more=""):
        stem = tmp_path / "transport-troubled-1"
        include = weft.run("pkg-config", "--cflags", "weft-plugin").split()
        source = pytestconfig.rootpath / "tests/transport/troubled.c"
        weft.run("cc", "-shared", "-fPIC", *include, source, "-o", stem.with_suffix(".so"))
        tcp = next(plugin["library"] for plugin in weft.info()["plugins"] if plugin["name"] == "tcp")
        text = f"""name: "troubled" kind: "transport" version: "1" priority: 99 abi_version: 1 {more}
            environment: ["TROUBLE={trouble}", "CARRIER={tcp}"]"""
        schemas = weft.run("pkg-config", "--variable=schemadir", "weft-plugin")
        command = ["protoc", "--encode=weft.PluginDescriptor", "-I", schemas, "descriptor.proto"]
        stem.with_suffix(".descriptor").write_bytes(subprocess.check_output(command, input=text.encode()))
        return {"WEFT_PLUGIN_PATH": tmp_path, "WEFT_SPLIT_HOST": 1, "WEFT_PROBE_TIMEOUT": 3000}

    return install


@pytest.mark.parametrize(("trouble", "reason"), [("crash_loading", "crashed with SIGSEGV"), ("hang", "probe_timeout")])
def test_one_that_fails_while_probing_is_skipped_unless_named(weft, hello, troubled, trouble, reason):
    variables = troubled(trouble)
    result = weft.attempt("mpiexec", "-n", "2", hello, **variables)
    assert (result.returncode, result.stdout) == (0, "hello from 2\n"), result.stderr
    assert reason in result.stderr
    assert reason in weft.complaint("mpiexec", "-n", "2", "--transport", "troubled", hello, **variables)


def test_a_job_leaves_a_sidecar_that_keeps_crashing(weft, hello, troubled):
    assert weft.greets(hello, **troubled("crash_posting", "placements: SIDECAR"))


def test_info_says_why_one_is_unusable(weft, troubled):
    variables = troubled("none", 'hardware: "/no/such/card*"')
    assert "troubled@1, unusable: its hardware is absent" in weft.run("weft", "info", **variables)


def test_a_job_on_one_node_loads_none(weft, hello, troubled):
    variables = troubled("crash_loading") | {"WEFT_SPLIT_HOST": 0, "LD_DEBUG": "files"}
    loaded = weft.attempt("mpiexec", "-n", "2", hello, **variables).stderr
    assert "libweft-kernel" in loaded
    assert not re.search("transport-|libsodium|weft-sidecar", loaded)


def test_a_missing_sidecar_program_is_named(weft, tmp_path):
    moved = weft.copied_to(tmp_path / "prefix")
    hello = tmp_path / "hello"
    moved.run("mpicc", HELLO, "-o", hello)
    assert moved.greets(hello, WEFT_SPLIT_HOST=1, WEFT_TRANSPORT="tcp:sidecar")
    program = next(Path(moved.prefix).rglob("weft-sidecar"))
    program.unlink()
    assert f"cannot start {program}" in moved.complaint("mpiexec", "-n", "2", hello, WEFT_SPLIT_HOST=1)
