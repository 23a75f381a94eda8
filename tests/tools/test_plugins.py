import shlex
import shutil
import subprocess

import pytest

from tests.tools.installation import PROGRAMS

SETTINGS = """
    settings { name: "piece" type: SIZE initial: "1K" most: "1M" help: "Any size" }
    settings { name: "decline" type: FLAG help: "Whether to refuse to start" }
"""


@pytest.fixture(scope="module")
def library(weft, tmp_path_factory):
    path = tmp_path_factory.mktemp("relay") / "relay.so"
    flags = shlex.split(weft.run("pkg-config", "--cflags", "weft-plugin"))
    weft.run("cc", "-shared", "-fPIC", "-D_GNU_SOURCE", *flags, PROGRAMS / "relay_plugin.c", "-o", path)
    return path


class Folder:
    """A folder of versions of the relay plugin, and jobs that have it on their plugin path."""

    def __init__(self, weft, hello, library, path):
        self.weft, self.hello, self.library, self.path = weft, hello, library, path
        classic = next(plugin for plugin in weft.info()["plugins"] if plugin["name"] == "classic")
        self.variables = {"WEFT_PLUGIN_PATH": path, "WEFT_TEST_PLANNER": classic["library"]}

    def add(self, version="1.0", priority=1000, abi=1, more=""):
        text = f'name: "relay" kind: "collective" version: "{version}" priority: {priority} abi_version: {abi}'
        schemas = self.weft.run("pkg-config", "--variable=schemadir", "weft-plugin")
        command = ["protoc", "--encode=weft.PluginDescriptor", "-I", schemas, "descriptor.proto"]
        descriptor = self.path / f"collective-relay-{version}.descriptor"
        descriptor.write_bytes(subprocess.check_output(command, input=(text + SETTINGS + more).encode()))
        shutil.copy(self.library, descriptor.with_suffix(".so"))
        return descriptor

    def job(self, **variables):
        """What a job that succeeds writes to its standard error."""
        result = self.weft.attempt("mpiexec", "-n", "2", self.hello, cwd=self.path, **self.variables | variables)
        assert (result.returncode, result.stdout) == (0, "hello from 2\n"), result.stderr
        return result.stderr

    def failed_job(self, **variables):
        return self.weft.complaint("mpiexec", "-n", "2", self.hello, **self.variables | variables)

    def listed(self):
        return next(plugin for plugin in self.weft.info(**self.variables)["plugins"] if plugin["name"] == "relay")


@pytest.fixture
def folder(weft, hello, library, tmp_path):
    return Folder(weft, hello, library, tmp_path)


def test_the_installed_planner_is_listed(weft):
    plugins = [(plugin["name"], plugin["kind"], plugin["usable"]) for plugin in weft.info()["plugins"]]
    assert ("classic", "collective", True) in plugins
    assert "collective classic@" in weft.run("weft", "info")


def test_the_newest_version_runs_unless_another_is_named(folder):
    for version in ["1.2.7", "1.9", "1.20"]:
        folder.add(version)
    assert "relay-1.20.so" in folder.job()
    assert "relay-1.2.7.so" in folder.job(WEFT_COLLECTIVE="relay@1.2")
    assert folder.job(WEFT_COLLECTIVE="classic") == ""
    assert "Installed: relay@1.20, relay@1.9, relay@1.2.7, classic@" in folder.failed_job(WEFT_COLLECTIVE="relay@2")
    assert 'Did you mean "relay"?' in folder.failed_job(WEFT_COLLECTIVE="rely")


def test_a_plugin_of_low_priority_runs_only_by_name(folder):
    folder.add(priority=-1)
    assert folder.job() == ""
    assert "started" in folder.job(WEFT_COLLECTIVE="relay")


def test_a_planner_that_allows_only_a_sidecar_runs_in_one(folder):
    folder.add(more="placements: SIDECAR")
    assert "with piece 4096" in folder.job(WEFT_RELAY_PIECE="4K")
    assert "does not allow the placement in_process" in folder.failed_job(WEFT_COLLECTIVE="relay:in_process")
    assert "it was told to" in folder.failed_job(WEFT_COLLECTIVE="relay", WEFT_RELAY_DECLINE="true")


def test_a_planner_that_keeps_crashing_its_sidecar_is_an_error(folder):
    folder.add(more="placements: SIDECAR")
    complaint = folder.failed_job(WEFT_COLLECTIVE="relay", WEFT_TEST_PLANNER="/nowhere")
    assert "5 of its sidecars in a row failed, and the last crashed" in complaint


@pytest.mark.parametrize("split", ["0", "2"])
def test_collectives_outlive_the_sidecars_of_their_planner(weft, build_program, split):
    program = build_program(PROGRAMS / "kill_planner.c")
    variables = {"WEFT_COLLECTIVE": "classic:sidecar", "WEFT_SPLIT_HOST": split, "WEFT_SIDECAR_TIMEOUT": "300"}
    assert weft.run("mpiexec", "-n", "3", program, **variables) == "right"


def test_a_plugin_brings_its_settings(folder):
    folder.add()
    assert "with piece 1024" in folder.job()
    assert "with piece 4096" in folder.job(WEFT_RELAY_PIECE="4K")
    assert "relay_piece must be at most 1M" in folder.failed_job(WEFT_RELAY_PIECE="2M")


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda folder: folder.add(abi=99), "plugin ABI version 99"),
        (lambda folder: folder.add().write_text("not protobuf"), "is damaged"),
        (lambda folder: folder.add(more='settings { name: "x" type: SIZE initial: "big" }'), "relay_x must be a size"),
        (lambda folder: folder.add().with_suffix(".so").unlink(), "No such file"),
        (lambda folder: folder.add(more=f'hardware: "{folder.path}/card*"'), "hardware is absent"),
    ],
)
def test_an_unusable_plugin_is_skipped_unless_named(folder, spoil, reason):
    spoil(folder)
    assert folder.listed()["usable"] is False
    assert reason in folder.listed()["reason"]
    assert folder.job() == ""
    assert reason in folder.failed_job(WEFT_COLLECTIVE="relay")


def test_a_plugin_whose_hardware_is_there_is_usable(folder):
    folder.add(more=f'hardware: "{folder.path}/absent" hardware: "{folder.path}/card*"')
    (folder.path / "card0").touch()
    assert folder.listed()["usable"] is True


def test_a_library_that_does_not_load_is_skipped_with_a_warning(folder):
    folder.add().with_suffix(".so").write_text("not a library")
    assert folder.job().count("skipped relay@1.0: its library cannot be loaded") == 1
    assert "its library cannot be loaded" in folder.failed_job(WEFT_COLLECTIVE="relay")


def test_a_plugin_may_decline(folder):
    folder.add()
    assert "declined to start: it was told to" in folder.job(WEFT_RELAY_DECLINE="yes")


@pytest.mark.parametrize("path", ["", ":", ".", "./"])
def test_nothing_is_loaded_from_the_working_directory(folder, path):
    folder.add()
    assert "started" not in folder.job(WEFT_PLUGIN_PATH=path)


def test_a_tree_without_a_planner_says_where_it_looked(weft, hello, tmp_path):
    moved = weft.copied_to(tmp_path / "moved")
    shutil.rmtree(moved.prefix / "lib/weft/plugins")
    complaint = moved.complaint("mpiexec", "-n", "2", hello, LD_LIBRARY_PATH=moved.prefix / "lib")
    assert f"there is no collective plugin in {moved.prefix}/lib/weft/plugins" in complaint
