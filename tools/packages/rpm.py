"""Makes an RPM spec of the tree, and builds it."""

import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from tools.packages.source import export, fill
from tools.packages.split import KERNEL, SOURCE, Package, kernel_abi, read_packages, release
from tools.packages.staging import Build, System, files_in, stage

TEMPLATE = SOURCE / "packaging/rpm/weft.spec.in"


def rpm_name(name: str) -> str:
    return name + "el" if name.endswith("-dev") else name


def relations(package: Package, packages: dict[str, Package]) -> list[str]:
    exact = "%{?_isa} = %{weft_version}-%{weft_release}"
    ours = [rpm_name(name) + ("" if packages[name].version else exact) for name in package.needs]
    fields = {
        "BuildRequires": package.rpm.build,
        "Provides": [kernel_abi() + "%{?_isa}" if package.name == KERNEL else ""],
        "Requires": [package.abi and package.abi + "%{?_isa}", *ours, *package.rpm.needs],
        "Recommends": [rpm_name(name) for name in package.recommends],
        "Suggests": [rpm_name(name) for name in package.suggests] + package.rpm.suggests,
    }
    return [f"{name}: {value}" for name, values in fields.items() for value in values if value]


def conditional(package: Package, lines: list[str]) -> str:
    if package.machines and not package.is_portable:
        lines = ["%ifarch " + " ".join(package.machines), *lines, "%endif"]
    if package.extra:
        lines = [f"%if %{{with {package.extra}}}", *lines, "%endif"]
    return "\n".join(lines)


def preamble(package: Package, packages: dict[str, Package]) -> str:
    name = rpm_name(package.name)
    lines = [f"%global packages %{{packages}} {package.name}", f"%package -n {name}"]
    lines += [f"Summary: MPI with replaceable plugins - {package.summary}"]
    # A plugin that a later release rebuilds unchanged must still be newer to the repository.
    lines += [f"Version: {package.version}", "Release: %{weft_version}.%{weft_release}"] if package.version else []
    lines += ["BuildArch: noarch"] if package.is_portable else []
    lines += [*relations(package, packages), f"%description -n {name}", "\n\n".join(package.paragraphs())]
    return conditional(package, lines)


def spec(maintainer: str) -> str:
    packages = read_packages()
    whole, *parts = packages.values()
    files = [
        conditional(part, [f"%files -n {rpm_name(part.name)} -f {part.name}.files", "%license LICENSE"])
        for part in parts
    ]
    return fill(
        TEMPLATE,
        version=release(),
        maintainer=maintainer,
        date=time.strftime("%a %b %d %Y", time.gmtime(int(os.environ.get("SOURCE_DATE_EPOCH", time.time())))),
        extras="\n".join(sorted({f"%bcond_with {part.extra}" for part in parts if part.extra})),
        summary=whole.summary,
        relations="\n".join(relations(whole, packages)),
        description="\n\n".join(whole.paragraphs()),
        packages="\n\n".join(preamble(part, packages) for part in parts),
        files="\n\n".join(files),
    )


def file_list(files: set[Path], own: list[Path]) -> str:
    """A package owns those of its folders that lie within one of `own`. RPM compresses the pages later."""
    folders = {folder for path in files for folder in path.parents if any(map(folder.is_relative_to, own))}
    lines = [f"%dir {folder}" for folder in sorted(folders)]
    lines += [f"{path}*" if path.is_relative_to("/usr/share/man") else str(path) for path in sorted(files)]
    return "".join(f"{line}\n" for line in lines)


def stage_all(packages: list[Package], build: Build, root: Path, libraries: Path) -> None:
    """Fills the build root, and writes NAME.files for each package to the working directory."""
    system = System(libraries, Path("/usr/share/modulefiles"), Path("/usr/share/doc"))
    for package in packages:
        with tempfile.TemporaryDirectory() as folder:
            stage(package, build, Path(folder), system)
            own = [build.prefix, system.documents / package.name]
            Path(f"{package.name}.files").write_text(file_list(files_in(Path(folder)), own))
            shutil.copytree(Path(folder, "usr"), root / "usr", symlinks=True, dirs_exist_ok=True)


def build(output: Path, extras: list[str], maintainer: str) -> None:
    tree = export(output / "SOURCES")
    shutil.make_archive(str(tree), "gztar", tree.parent, tree.name)
    shutil.rmtree(tree)
    (output / "weft.spec").write_text(spec(maintainer))
    options = [f"--define=_topdir {output}", *(word for extra in extras for word in ("--with", extra))]
    # On Debian the libraries are there, but RPM's database does not know of them.
    options += ["--nodeps"] if Path("/etc/debian_version").exists() else []
    subprocess.run(["rpmbuild", "-ba", *options, output / "weft.spec"], check=True)
