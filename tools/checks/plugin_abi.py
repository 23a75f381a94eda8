"""Holds the plugins' C headers to their recorded ABI, with libabigail.

After a change that old plugins survive, record it anew: python3 -m tools.checks.plugin_abi PREFIX
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

RECORD = Path(__file__).resolve().parents[2] / "schemas/plugin.abi"
BARE = ["--no-corpus-path", "--no-comp-dir-path", "--no-show-locs", "--no-architecture", "--no-elf-needed"]


def probe(headers: list[Path]) -> str:
    """A library with a function for each type and constant, since abidiff sees only what a function reaches."""
    text = "".join(header.read_text() for header in headers)
    code = re.sub(r"/\*.*?\*/|//[^\n]*", "", text, flags=re.DOTALL)
    types = re.findall(r"^((?:struct|union|enum) weft_\w+) \{", code, re.MULTILINE)
    types += re.findall(r"^typedef [^;(]*\b(weft_\w+)\(", code, re.MULTILINE)
    constants = re.findall(r"^#define (WEFT_\w+) \(?[\d-]", code, re.MULTILINE)
    for members in re.findall(r"^enum \{(.*?)\}", code, re.MULTILINE | re.DOTALL):
        constants += re.findall(r"(?:^|,)\s*(WEFT_\w+)", members)
    lines = [f'#include "schemas/{header.name}"' for header in headers]
    lines += [f"void has_{name.split()[-1]}({name}* it) {{}}" for name in types]
    for name in constants:
        lines.append(f"enum value_{name} {{ is_{name} = {name} }}; void has_{name}(enum value_{name} it) {{}}")
    return "\n".join(lines)


def describe(include: Path) -> str:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "plugin.c").write_text(probe(sorted(include.glob("weft/schemas/*.h"))))
        flags = ["-g", "-shared", "-fPIC", f"-I{include}", f"-I{include}/weft"]
        subprocess.run(["gcc", *flags, "plugin.c", "-o", "plugin.so"], cwd=folder, check=True)
        return subprocess.check_output(["abidw", *BARE, "--type-id-style", "hash", "plugin.so"], cwd=folder, text=True)


def structures(description: ElementTree.Element) -> dict[str, ElementTree.Element]:
    return {each.attrib["name"]: each for each in description.iter("class-decl") if len(each) > 0}


def without_growth(description: str, record: str) -> str:
    """Drops what was appended to the tables that begin with their size: a plugin can tell whether it is there."""
    tree, known = ElementTree.fromstring(description), structures(ElementTree.fromstring(record))
    for name, structure in structures(tree).items():
        if name in known and len(structure) > len(known[name]) and structure[0][0].get("name") == "size":
            del structure[len(known[name]) :]
            structure.set("size-in-bits", known[name].attrib["size-in-bits"])
    return ElementTree.tostring(tree, encoding="unicode")


def breaches(include: Path) -> str:
    """What abidiff has to say; empty if plugins that were built to the record still work."""
    with tempfile.NamedTemporaryFile("w") as present:
        present.write(without_growth(describe(include), RECORD.read_text()))
        present.flush()
        command = ["abidiff", "--no-added-syms", "--no-default-suppression", str(RECORD), present.name]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
    return "" if result.returncode == 0 else f"abidiff ended with {result.returncode}\n{result.stdout}{result.stderr}"


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    RECORD.write_text(describe(Path(sys.argv[1]).absolute() / "include"))
