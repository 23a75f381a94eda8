import pytest

from tests.tools.installation import PROGRAMS


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def test_info_lists_every_setting_as_text_too(weft):
    text = weft.run("weft", "info", WEFT_UNEXPECTED_LIMIT="65536")
    assert "unexpected_limit = 64K  (size; from WEFT_UNEXPECTED_LIMIT; default 32M)" in text
    for setting in weft.info()["settings"]:
        assert setting["help"] and setting["help"] in text


def test_each_source_overrides_the_one_before(weft, tmp_path):
    moved = weft.copied_to(tmp_path / "prefix")
    variables = {"XDG_CONFIG_HOME": "", "HOME": tmp_path}

    def limit():
        setting = moved.setting("unexpected_limit", **variables)
        return setting["value"], setting["origin"]

    assert limit() == (32 << 20, "default")
    site = write(moved.prefix / "etc/weft/settings.toml", "reproducible = false\nunexpected_limit = 1")
    assert limit() == (1, f"{site}:2")
    user = write(tmp_path / ".config/weft/settings.toml", "unexpected_limit = 2")
    assert limit() == (2, f"{user}:1")
    variables["WEFT_CONFIG"] = named = write(tmp_path / "job.toml", "\ufeff\r\n Unexpected-Limit = '3 KiB'\r\n")
    assert limit() == (3072, f"{named}:2")
    variables["WEFT_UNEXPECTED_LIMIT"] = "4m"
    assert limit() == (4 << 20, "WEFT_UNEXPECTED_LIMIT")
    assert moved.setting("reproducible", **variables)["value"] is False


def test_a_bad_value_stops_the_job_and_names_its_source(weft, hello, tmp_path):
    assert 'WEFT_REPRODUCIBLE: reproducible must be true or false, not "maybe"' in weft.complaint(
        "mpiexec", "-n", "2", hello, WEFT_REPRODUCIBLE="maybe"
    )
    path = write(tmp_path / "job.toml", "\nunexpected_limit = -1\n")
    assert f"{path}:2: unexpected_limit must be at least 0, not -1" in weft.complaint(hello, WEFT_CONFIG=path)


@pytest.mark.parametrize(("name", "reason"), [("absent.toml", "No such file"), (".", "Is a directory")])
def test_a_named_file_must_be_readable(weft, tmp_path, name, reason):
    assert f"that WEFT_CONFIG names: {reason}" in weft.complaint("weft", "check", WEFT_CONFIG=tmp_path / name)


def test_a_misspelt_variable_gets_one_warning_with_a_suggestion(weft, hello):
    result = weft.attempt("mpiexec", "-n", "3", hello, WEFT_REPRODUCABLE="0", WEFT_ROOT="/opt/weft")
    assert result.stdout == "hello from 3\n"
    assert result.stderr == (
        'weft: warning: WEFT_REPRODUCABLE is ignored: there is no setting "reproducable". '
        'Did you mean "reproducible"?\n'
    )


def test_check_judges_assignments(weft):
    assert weft.run("weft", "check", "reproducible=no", "Unexpected-Limit=1G") == ""
    assert 'Did you mean "collective"?' in weft.complaint("weft", "check", "colective=classic")
    assert "must be a size" in weft.complaint("weft", "check", "unexpected_limit=lots")
    assert "NAME=VALUE" in weft.complaint("weft", "check", "reproducible")


def test_json_holds_any_text(weft):
    text = 'a "b" \\ \t\x01 c'
    assert weft.setting("collective", WEFT_COLLECTIVE=text)["value"] == text


def test_mpi_t_overrides_the_environment_and_explains_a_bad_one(weft, build_program):
    job = ["mpiexec", "-n", "2", build_program(PROGRAMS / "choose_planner.c")]
    weft.run(*job, "classic", WEFT_COLLECTIVE="absent")
    assert '"absent" is not installed' in weft.complaint(*job, "absent", WEFT_COLLECTIVE="classic")
    assert "reproducible must be true or false" in weft.complaint(*job, "classic", WEFT_REPRODUCIBLE="2")
