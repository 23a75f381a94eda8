"""Writes docs/settings-reference.md from the registry of an installed Weft: python3 -m tools.manual.settings PREFIX"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

PAGE = Path(__file__).resolve().parents[2] / "docs/settings-reference.md"
UNLIMITED = 2**63 - 1
OPENING = """# All settings

<!-- Written by `python3 -m tools.manual.settings PREFIX`, from kernel/control/setting_list.hpp and the descriptors. -->

[Settings](settings.md) says where to set these. `weft info` shows them with their present values.
"""


def spell(number: int, kind: str) -> str:
    for power, unit in ((40, "T"), (30, "G"), (20, "M"), (10, "K")):
        if kind == "size" and number != 0 and number % (1 << power) == 0:
            return f"{number >> power}{unit}"
    return f"{number:,}"


def values(setting: dict[str, Any]) -> str:
    kind, least, most = setting["type"], setting.get("least", 0), setting.get("most", UNLIMITED)
    if most != UNLIMITED:
        return f"{kind}, {spell(least, kind)} to {spell(most, kind)}"
    return str(kind) if least in (0, -UNLIMITED) else f"{kind}, from {spell(least, kind)}"


def section(owner: str, settings: list[dict[str, Any]]) -> str:
    lines = [owner, "", "| setting | values | default | |", "|---|---|---|---|"]
    for setting in settings:
        default = f"`{setting['default']}`" if setting["default"] else ""
        meaning = "".join("\\" + letter if letter in "|*<" else letter for letter in setting["help"])
        lines.append(f"| `{setting['name']}` | {values(setting)} | {default} | {meaning} |")
    return "\n".join(lines) + "\n"


def page(prefix: Path) -> str:
    """The sections of plugins that were not built stay as they are."""
    info = json.loads(subprocess.check_output([prefix / "bin/weft", "info", "--json"], env={}))
    sections = {text.split("\n")[0]: text for text in PAGE.read_text().split("\n## ")[1:]} if PAGE.exists() else {}
    for owner in ["kernel", *(plugin["name"] for plugin in info["plugins"])]:
        settings = [setting for setting in info["settings"] if setting["owner"] == owner]
        sections[owner] = section(owner, settings) if settings else ""
    order = sorted(sections, key=lambda owner: (owner != "kernel", owner))
    return "\n## ".join([OPENING, *(sections[owner] for owner in order if sections[owner])])


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    PAGE.write_text(page(Path(sys.argv[1])))
