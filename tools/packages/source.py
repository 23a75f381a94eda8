"""A copy of the source tree for a package builder to work in."""

import shutil
from pathlib import Path
from string import Template

from tools.packages.split import SOURCE, release

FOLDERS = ["docs", "ipc", "kernel", "packaging", "plugins", "schemas", "tests", "tools"]


class Form(Template):
    """Both packaging languages are full of dollars."""

    delimiter = "@"


def fill(path: Path, **values: str) -> str:
    return Form(path.read_text()).substitute(values)


def export(folder: Path) -> Path:
    """Gives FOLDER/weft-VERSION, which is made anew."""
    tree = folder / f"weft-{release()}"
    shutil.rmtree(tree, ignore_errors=True)
    for name in FOLDERS:
        shutil.copytree(SOURCE / name, tree / name, symlinks=True, ignore=shutil.ignore_patterns("__pycache__"))
    for path in SOURCE.iterdir():
        if path.is_file() and path.name != ".git":
            shutil.copy2(path, tree)
    return tree
