"""The split in packages, without building any."""

import json
import re
import shutil
from pathlib import Path

import pytest

from tools.packages import debian, rpm
from tools.packages.split import SOURCE, PackagingError, meson_options, read_packages
from tools.packages.staging import files_in, stage

PACKAGES = read_packages()
SYSTEM = debian.system(Path("/usr/lib/triplet"))


def test_each_plugin_has_a_feature_option_and_a_package_of_either_format():
    folders = re.search(r"plugin_folders = \[(.*?)\]", (SOURCE / "plugins/meson.build").read_text(), re.DOTALL)[1]
    names = ["weft-" + folder.replace("/", "-") for folder in re.findall(r"'(.+?)'", folders)]
    assert set(names) == {name for name, package in PACKAGES.items() if package.version}
    control, spec, options = debian.control("A <a@b>"), rpm.spec("A <a@b>"), (SOURCE / "meson_options.txt").read_text()
    for name in names:
        assert f"\nPackage: {name}\n" in control and f"\n%package -n {name}\n" in spec
    for package in PACKAGES.values():
        assert not package.option or f"option('{package.option}', type: 'feature'" in options


def test_each_installed_file_is_in_a_package(build):
    assert build.unpackaged(list(PACKAGES.values())) == []


def test_a_plugin_without_a_package_is_noticed(build):
    others = [package for package in PACKAGES.values() if package.name != "weft-transport-tcp"]
    stem = f"transport-tcp-{PACKAGES['weft-transport-tcp'].version}"
    assert [path.name for path in build.unpackaged(others)] == [f"{stem}.descriptor", f"{stem}.so"]


def test_a_plugin_s_files_are_in_no_other_s_package(build, weft):
    plan = json.loads((build.folder / "meson-info/intro-install_plan.json").read_text())
    tags = {Path(target["destination"]).name: target["tag"] for target in plan["targets"].values()}
    for plugin in weft.info()["plugins"]:
        library = Path(plugin["library"])
        package = PACKAGES["weft-" + "-".join(dict.fromkeys([plugin["kind"], plugin["name"]]))]
        assert tags[library.name] == tags[f"{library.stem}.descriptor"] == package.tag


def test_the_system_s_folders_get_no_name_that_another_mpi_has(build, tmp_path):
    for name in ("weft-tools", "weft-dev"):
        stage(PACKAGES[name], build, tmp_path / name, SYSTEM)
        shutil.copytree(tmp_path / name, tmp_path, symlinks=True, dirs_exist_ok=True)
        shutil.rmtree(tmp_path / name)
    public = {path for path in files_in(tmp_path) if not path.is_relative_to(build.prefix)}
    assert [path for path in public if "weft" not in path.name] == []
    assert {"/usr/bin/mpirun.weft", "/usr/bin/weft", "/usr/share/man/man1/mpicxx.weft.1"} <= set(map(str, public))
    assert [path for path in public if not (tmp_path / path.relative_to("/")).exists()] == []
    assert f"prefix={build.prefix}\n" in (tmp_path / "usr/lib/triplet/pkgconfig/weft-c.pc").read_text()


def test_what_is_left_out_is_not_built():
    chosen = [package for package in PACKAGES.values() if package.name != "weft-transport-psm2"]
    assert meson_options(chosen) == ["-Dauto_features=enabled", "-Dtransport_psm2=disabled"]


def test_an_entry_for_a_plugin_that_is_gone_is_an_error(tmp_path):
    shutil.copytree(SOURCE / "packaging", tmp_path / "packaging")
    with pytest.raises(PackagingError, match="has no tag, and is no plugin"):
        read_packages(tmp_path)
