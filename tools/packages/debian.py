"""Makes a Debian source package of the tree, and builds it."""

import os
import shutil
import subprocess
import time
from email.utils import formatdate
from pathlib import Path

from tools.packages.source import export, fill
from tools.packages.split import KERNEL, SOURCE, Package, kernel_abi, read_packages, release
from tools.packages.staging import Build, System, stage

TEMPLATES = SOURCE / "packaging/debian"
ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}


def system(libraries: Path) -> System:
    return System(libraries, Path("/usr/share/modules/modulefiles"), Path("/usr/share/doc"))


def stage_all(packages: list[Package], build: Build, debian: Path, libraries: Path) -> None:
    for package in packages:
        stage(package, build, debian / package.name, system(libraries))


def version(package: Package) -> str:
    """A plugin that a later release rebuilds unchanged must still be newer to the archive."""
    return f"{package.version}+{release()}" if package.version else release()


def profile(extra: str) -> str:
    return f"pkg.weft.{extra}"


def architectures(package: Package) -> str:
    return "all" if package.is_portable else " ".join(ARCHITECTURES[name] for name in package.machines or ARCHITECTURES)


def build_needs(package: Package) -> list[str]:
    conditions = f" [{architectures(package)}]" if package.machines else ""
    conditions += f" <{profile(package.extra)}>" if package.extra else ""
    return [name + conditions for name in package.debian.build]


def stanza(package: Package, packages: dict[str, Package]) -> str:
    # The kernel's symbols are private, so all but the plugins come from one build.
    ours = [name if packages[name].version else f"{name} (= ${{binary:Version}})" for name in package.needs]
    linked = [] if package.is_portable or not package.tag else ["${shlibs:Depends}"]
    sections = {"weft": "metapackages", "weft-doc": "doc", "weft-tools": "net"}
    fields = {
        "Package": [package.name],
        "Architecture": [architectures(package)],
        "Section": [sections.get(package.name, "libdevel" if package.name.endswith("-dev") else "")],
        "Build-Profiles": [package.extra and f"<{profile(package.extra)}>"],
        "Provides": [kernel_abi() if package.name == KERNEL else ""],
        "Depends": [package.abi, *ours, *package.debian.needs, *linked, "${misc:Depends}"],
        "Recommends": package.recommends,
        "Suggests": package.suggests + package.debian.suggests,
        "Description": [f"MPI with replaceable plugins - {package.summary}"],
    }
    lines = [f"{name}: " + ",\n ".join(filter(None, values)) for name, values in fields.items() if any(values)]
    return "\n".join(lines) + "\n " + "\n.\n".join(package.paragraphs()).replace("\n", "\n ")


def control(maintainer: str) -> str:
    packages = read_packages()
    needs = dict.fromkeys(name for package in packages.values() for name in build_needs(package))
    stanzas = "\n\n".join(stanza(package, packages) for package in packages.values())
    return fill(TEMPLATES / "control.in", maintainer=maintainer, build_needs=",\n ".join(needs), packages=stanzas)


def build(output: Path, extras: list[str], maintainer: str) -> None:
    tree = export(output)
    debian = shutil.copytree(TEMPLATES, tree / "debian", ignore=shutil.ignore_patterns("*.in"))
    (debian / "control").write_text(control(maintainer))
    date = formatdate(int(os.environ.get("SOURCE_DATE_EPOCH", time.time())))
    (debian / "changelog").write_text(
        fill(TEMPLATES / "changelog.in", version=release(), maintainer=maintainer, date=date)
    )
    profiles = ["--build-profiles=" + ",".join(map(profile, extras))] if extras else []
    subprocess.run(["dpkg-buildpackage", "--no-sign", *profiles], cwd=tree, check=True)
