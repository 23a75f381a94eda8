"""Lays out each package's files.

Weft keeps a prefix of its own, so that it clashes with no other MPI. The system's folders get its commands and their
pages as NAME.weft.
"""

import json
import os
import re
import shutil
import subprocess
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from tools.packages.split import Package, PackagingError, read_packages


@dataclass
class System:
    """Where a distribution keeps things."""

    libraries: Path
    modules: Path
    documents: Path


def files_in(root: Path) -> set[Path]:
    """By the paths that they will have once installed."""
    return {"/" / path.relative_to(root) for path in root.rglob("*") if path.is_symlink() or not path.is_dir()}


class Build:
    """A finished build, which is installed whole under a scratch root.

    Meson cannot install one tag alone if that has a link to a file of another.
    """

    def __init__(self, folder: Path, scratch: Path) -> None:
        self.folder, self.root = folder, scratch.absolute()
        options = json.loads((folder / "meson-info/intro-buildoptions.json").read_text())
        self.prefix = Path(next(option["value"] for option in options if option["name"] == "prefix"))
        self.install()
        self.files = files_in(self.root)

    def install(self, *options: str) -> None:
        command = ["meson", "install", "-C", str(self.folder), "--no-rebuild", "--quiet", f"--destdir={self.root}"]
        subprocess.run([*command, *options], check=True)

    def claimed_by(self, packages: Iterable[Package]) -> set[Path]:
        claims = [self.prefix / claim for package in packages for claim in package.claims]
        return {path for path in self.files if any(map(path.is_relative_to, claims))}

    def files_of(self, packages: list[Package]) -> set[Path]:
        self.install("--dry-run", "--tags=" + ",".join(package.tag for package in packages if package.tag))
        lines = (self.folder / "meson-logs/install-log.txt").read_text().splitlines()
        tagged = {path for path in self.files if f"{self.root}{path}" in lines}
        return tagged - self.claimed_by(read_packages().values()) | self.claimed_by(packages)

    def unpackaged(self, packages: list[Package]) -> list[Path]:
        return sorted(self.files - self.files_of(packages))


def public_name(command: str) -> str:
    return command if command == "weft" else f"{command}.weft"


class Tree:
    """One package's files under a root, which are named by the paths that they will have once installed."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def at(self, path: Path) -> Path:
        return self.root / path.relative_to("/")

    def listing(self, folder: Path) -> list[Path]:
        return sorted(folder / path.name for path in self.at(folder).glob("*"))

    def new(self, path: Path) -> Path:
        self.at(path).parent.mkdir(parents=True, exist_ok=True)
        return self.at(path)

    def link(self, path: Path, target: Path) -> None:
        self.new(path).symlink_to(os.path.relpath(target, path.parent))

    def move(self, folder: Path, to: Path, rename: Callable[[str], str] = str) -> None:
        """Links within the folder follow the new names."""
        for path in self.listing(folder):
            old, new = self.at(path), self.new(to / rename(path.name))
            if old.is_symlink():
                new.symlink_to(rename(os.readlink(old)))
                old.unlink()
            else:
                old.rename(new)
            if not any(old.parent.iterdir()):
                os.removedirs(old.parent)


def stage(package: Package, build: Build, root: Path, system: System) -> None:
    if not package.tag:
        return
    prefix, tree, files = build.prefix, Tree(root), build.files_of([package])
    if not files:
        raise PackagingError(f"{package.name} would be empty: no installed file has the tag {package.tag}")
    for path in files:
        shutil.copy2(Tree(build.root).at(path), tree.new(path), follow_symlinks=False)
    for command in tree.listing(prefix / "bin"):
        tree.link(Path("/usr/bin") / public_name(command.name), command)
    for module in tree.listing(prefix / "share/weft/modulefiles/mpi"):
        tree.link(system.modules / "mpi" / module.name, module)
    for path in tree.listing(prefix / "lib/pkgconfig"):
        # pkg-config would look for the prefix beside a link.
        text = re.sub(r"^prefix=.*$", f"prefix={prefix}", tree.at(path).read_text(), flags=re.MULTILINE)
        name = re.sub(r"^(mpi|weft)?(?=\W)|^", lambda match: "weft" if match[1] else "weft-", path.name, count=1)
        tree.new(system.libraries / "pkgconfig" / name).write_text(text)
    tree.move(prefix / "share/man/man1", Path("/usr/share/man/man1"), lambda page: public_name(page[:-2]) + ".1")
    tree.move(prefix / "share/bash-completion/completions", Path("/usr/share/bash-completion/completions"), public_name)
    tree.move(prefix / "share/doc/weft", system.documents / package.name)
