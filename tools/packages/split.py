"""The packages of a source tree, from packaging/packages.toml and the plugins' descriptors."""

import re
import textwrap
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

SOURCE = Path(__file__).resolve().parents[2]
KERNEL = "weft-kernel"
ABOUT = """Weft is an implementation of the Message Passing Interface, MPI 5.0. It is a microkernel, whose transports
and collectives are plugins that can be replaced under a running job."""


class PackagingError(Exception):
    """Its text is for the user."""


@dataclass
class Relations:
    """To the packages of one distribution."""

    build: list[str] = field(default_factory=list)
    needs: list[str] = field(default_factory=list)
    suggests: list[str] = field(default_factory=list)


@dataclass
class Package:
    """packaging/packages.toml explains the fields."""

    name: str
    summary: str
    description: str
    tag: str = ""
    claims: list[str] = field(default_factory=list)
    option: str = ""
    needs: list[str] = field(default_factory=list)
    recommends: list[str] = field(default_factory=list)
    suggests: list[str] = field(default_factory=list)
    role: str = "depends"
    machines: list[str] = field(default_factory=list)
    extra: str = ""
    debian: Relations = field(default_factory=Relations)
    rpm: Relations = field(default_factory=Relations)
    # These two are a plugin's.
    version: str = ""
    abi: str = ""

    @property
    def is_portable(self) -> bool:
        return self.machines == ["none"]

    def paragraphs(self) -> list[str]:
        return [textwrap.fill(text, 78) for text in (ABOUT, self.description)]


def find(pattern: str, path: Path) -> str:
    match = re.search(pattern, path.read_text(), re.MULTILINE)
    if match is None:
        raise PackagingError(f"{path} has no line that matches {pattern}")
    return match[1]


def release(source: Path = SOURCE) -> str:
    return find(r"^  version: '(.+)',$", source / "meson.build")


def abi_name(version: str) -> str:
    """What the kernel's package provides, and a plugin's depends on."""
    return f"weft-plugin-abi-{version}"


def kernel_abi(source: Path = SOURCE) -> str:
    return abi_name(find(r"^#define WEFT_PLUGIN_ABI_VERSION (\d+)$", source / "schemas/plugin.h"))


def plugin_entries(source: Path) -> dict[str, dict[str, Any]]:
    entries = {}
    for descriptor in sorted(source.glob("plugins/**/descriptor.txtpb")):
        folder = descriptor.parent.relative_to(source / "plugins").parts
        name, kind, version, summary = (
            find(rf'^{key}: "(.+)"$', descriptor) for key in ("name", "kind", "version", "summary")
        )
        entries["weft-" + "-".join(folder)] = {
            "tag": "plugin-" + "-".join(folder),
            "option": "_".join(folder),
            "summary": f"the {kind} plugin" + ("" if name == kind else f" {name}"),
            "description": f"This package has the plugin {name}. {summary}.",
            "version": version,
            "abi": abi_name(find(r"^abi_version: (\d+)$", descriptor)),
        }
    return entries


def read_packages(source: Path = SOURCE) -> dict[str, Package]:
    entries = tomllib.loads((source / "packaging/packages.toml").read_text())
    for name, entry in plugin_entries(source).items():
        entries[name] = entry | entries.get(name, {})
    packages = {}
    for name, entry in entries.items():
        if "tag" not in entry:
            raise PackagingError(f"{name} in packaging/packages.toml has no tag, and is no plugin")
        relations = {system: Relations(**entry.get(system, {})) for system in ("debian", "rpm")}
        packages[name] = Package(name, **entry | relations)

    def with_role(role: str) -> list[str]:
        return [package.name for package in packages.values() if package.role == role]

    whole = Package(
        "weft",
        "a default set of packages",
        "This package brings all that it takes to compile and run programs on one host or over TCP.",
        needs=with_role("depends"),
        recommends=with_role("recommends"),
        suggests=with_role("suggests"),
    )
    return {whole.name: whole} | packages


def meson_options(chosen: list[Package]) -> list[str]:
    """A missing library then fails the build, where it would otherwise leave a package empty."""
    left_out = [package for package in read_packages().values() if package not in chosen]
    unused = {package.option for package in left_out} - {package.option for package in chosen} - {""}
    return ["-Dauto_features=enabled", *(f"-D{option}=disabled" for option in sorted(unused))]
