"""What a hook is told, and which hooks a job runs."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

ERR_TYPE = 3
EXAMPLES = Path(__file__).parents[2] / "docs/examples"


def compile_hook(prefix, source, library):
    subprocess.run(["cc", "-shared", "-fPIC", f"-I{prefix}/include/weft", source, "-o", library], check=True)
    return library


def describe_hook(prefix, text, library):
    command = ["protoc", "--encode=weft.PluginDescriptor", f"-I{prefix}/include/weft/schemas", "descriptor.proto"]
    library.with_suffix(".descriptor").write_bytes(subprocess.check_output(command, input=text.encode()))


@pytest.fixture(scope="module")
def witness(prefix, tmp_path_factory):
    return compile_hook(prefix, Path(__file__).with_name("witness.c"), tmp_path_factory.mktemp("hook") / "witness.so")


@pytest.fixture
def install(stage, prefix, witness):
    stage.jobs.environment["WEFT_PLUGIN_PATH"] = str(stage.folder)

    def add(name, more="", abi=1):
        library = Path(shutil.copy(witness, stage.folder / f"hook-{name}-1.so"))
        text = f"""name: "{name}" kind: "hook" version: "1" abi_version: {abi} {more}
            settings {{ name: "label" initial: "{name}" }}
            settings {{ name: "early" type: FLAG }} settings {{ name: "decline" type: FLAG }}"""
        describe_hook(prefix, text, library)
        return library

    return add


def speakers(result):
    return [line.split()[0] for line in result.stdout.splitlines() if line.endswith("top MPI_Init_thread")]


def test_a_hook_is_told_of_every_point_in_order(stage, install):
    install("a")
    lines = stage.play(1, "points", hook="a").stdout.splitlines()
    send = "begin MPI_Send(buf count datatype dest tag comm) 6 arguments"
    calls = ["Comm_rank", "Comm_size", "Comm_create_errhandler", "Comm_set_errhandler"]
    assert [line.removeprefix("a ") for line in lines] == [
        "top MPI_Init_thread",
        *(f"phase {name}" for name in ("settings", "hooks", "join", "datatypes", "messaging", "transport", "world")),
        "bottom MPI_Init_thread 0 of 1",
        *(line for call in calls for line in (f"begin MPI_{call} depth 0", f"end MPI_{call} 0")),
        f"{send}, tag 7, peer 0, 24 bytes",
        "end MPI_Send 0",
        f"{send}, tag 8, peer -1, 0 bytes",
        "begin MPI_Comm_size depth 1",
        "end MPI_Comm_size 0",
        f"end MPI_Send {ERR_TYPE}",
        "top MPI_Finalize",
        "bottom MPI_Finalize",
    ]


def test_each_session_has_its_points_and_hooks_nest(stage, install):
    install("a")
    install("b")
    output = stage.play(1, "sessions", "mpi://SELF", "mpi://SELF", hook="b,a").stdout
    once = [(name, edge) for edge, names in (("top", "ba"), ("bottom", "ab")) for name in names]
    for call in ("init", "finalize"):
        assert re.findall(rf"(\w) (top|bottom) MPI_Session_{call}", output) == once * 2


def test_a_hook_hears_why_init_has_failed(stage, install):
    install("a")
    result = stage.attempt(1, "points", hook="a", initial_errhandler="wrong")
    assert result.returncode != 0
    assert re.fullmatch(r"a error MPI_Init_thread \d+ .*wrong.*", result.stdout.splitlines()[-1])
    assert "bottom" not in result.stdout


def test_a_hook_with_a_shorter_table_is_told_only_what_it_knows(stage, install):
    install("a")
    assert stage.play(1, "points", hook="a", a_early=1).stdout == "a top MPI_Init_thread\n"


@pytest.mark.parametrize(
    ("setting", "running"),
    [("", ["auto"]), ("Asked@1, asked", ["auto", "asked"]), ("^auto,^absent", []), ("none,asked", ["asked"])],
)
def test_the_setting_adds_hooks_and_leaves_out_automatic_ones(stage, install, setting, running):
    install("asked")
    install("auto", "automatic: true")
    assert speakers(stage.play(1, "points", hook=setting)) == running


@pytest.mark.parametrize("setting", ["^audit", "none", "timing,^AUDIT@1"])
def test_a_job_that_excludes_a_required_hook_refuses_to_start(stage, install, setting):
    install("audit", "required: true")
    assert speakers(stage.play(2, "barrier")) == ["audit", "audit"]
    complaint = "the hook audit is required here, but the setting hook excludes it"
    assert complaint in stage.refusal(2, "barrier", hook=setting)
    assert complaint in stage.jobs.finish(stage.weft("check", f"hook={setting}")).stderr


def test_a_required_hook_must_work_and_an_automatic_one_need_not(stage, install):
    install("auto", "automatic: true")
    assert "it was told to" in stage.play(1, "points", auto_decline=1).stderr
    library = install("audit", "required: true")
    assert re.search("a required hook does not work: .*it was told to", stage.refusal(1, "points", audit_decline=1))
    library.unlink()
    assert re.search("a required hook does not work: .*cannot be read", stage.refusal(1, "points"))
    install("audit", "required: true", abi=2)
    assert re.search("a required hook does not work: .*ABI version 2", stage.refusal(1, "points"))


def test_a_mistaken_name_is_refused(stage):
    assert 'Did you mean "timing"?' in stage.refusal(1, "points", hook="timming")
    assert "each entry must be" in stage.refusal(1, "points", hook="timing,,trace")


def test_ranks_that_disagree_on_a_summing_hook_do_not_hang(stage):
    scene = [stage.program, "barrier"]
    result = stage.jobs.run("-n", 1, *scene, ":", "-n", 1, "env", "WEFT_HOOK=timing", *scene)
    assert result.returncode != 0
    assert "needs all ranks to agree on hook" in result.stderr


def test_the_example_names_slow_calls(stage, prefix):
    library = compile_hook(prefix, EXAMPLES / "slow.c", stage.folder / "hook-slow-1.0.0.so")
    describe_hook(prefix, (EXAMPLES / "slow.txtpb").read_text(), library)
    errors = stage.play(1, "points", plugin_path=stage.folder, hook="slow", slow_milliseconds=0).stderr
    assert re.search(r"slow: rank 0 spent \d+ ms in MPI_Send\n", errors)
