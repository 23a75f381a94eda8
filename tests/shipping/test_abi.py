"""What the installed libraries export and need, and the ABI that plugins are built to."""

import re
import shutil
from pathlib import Path

import pytest

from tools.checks import plugin_abi


def symbols(weft, library, which):
    return [line.split()[-1] for line in weft.run("nm", "--dynamic", "--demangle", which, library).splitlines()]


def needed(weft, file):
    return re.findall(r"\(NEEDED\).*\[(.*)\]", weft.run("readelf", "--dynamic", file))


def test_a_plugin_exports_its_entry_alone_and_needs_nothing_of_the_kernel(weft):
    info = weft.info()
    assert info["plugins"]
    for plugin in info["plugins"]:
        assert symbols(weft, plugin["library"], "--defined-only") == [
            f"weft_{plugin['kind']}_v{info['plugin_abi_version']}"
        ]
        assert [name for name in needed(weft, plugin["library"]) if re.search("weft|mpi", name)] == []


def test_the_kernel_exports_only_private_versioned_names(weft):
    version = f"WEFT_PRIVATE_{weft.info()['version']}"
    names = weft.run(
        "nm", "--dynamic", "--defined-only", "--just-symbols", weft.prefix / "lib/libweft-kernel.so"
    ).split()
    assert names and [name for name in names if not re.fullmatch(rf"(_Z\w*4weft\w+@@)?{version}", name)] == []


def test_only_plugins_link_to_a_network_or_gpu_library(weft):
    files = [path for path in weft.prefix.rglob("*") if path.is_file() and not path.is_symlink()]
    programs = [path for path in files if path.parent.name != "plugins" and path.read_bytes()[:4] == b"\x7fELF"]
    assert len(programs) > 5
    libraries = {name for program in programs for name in needed(weft, program)}
    assert [name for name in libraries if re.match("lib(uc[mpst]|fabric|psm|pmix|ibverbs|cuda|nccl)", name)] == []


def test_the_plugin_abi_is_the_recorded_one(prefix):
    assert plugin_abi.breaches(prefix / "include") == ""


@pytest.mark.parametrize(
    ("header", "old", "new", "breaks"),
    [
        ("plugin.h", "};\n", "void (*more)(void);\n};\n", False),
        ("plugin.h", "  uint64_t size;\n", "  uint64_t size;\n  void (*more)(void);\n", True),
        ("plugin.h", "int64_t (*setting_number)", "int32_t (*setting_number)", True),
        ("datatypes.h", "struct weft_block {\n", "struct weft_block {\n  int64_t more;\n", True),
        ("transport.h", "WEFT_FETCH_ADD, WEFT_SWAP", "WEFT_SWAP, WEFT_FETCH_ADD", True),
        ("transport.h", "WEFT_LARGEST_HEAD (80", "WEFT_LARGEST_HEAD (81", True),
    ],
    ids=["appended service", "inserted service", "narrower result", "moved field", "enumerator", "constant"],
)
def test_a_change_of_the_plugin_abi_is_judged(prefix, tmp_path, header, old, new, breaks):
    path = Path(shutil.copytree(prefix / "include", tmp_path / "include"), "weft/schemas", header)
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))
    assert plugin_abi.breaches(tmp_path / "include").startswith("abidiff ended with 4") == breaks
