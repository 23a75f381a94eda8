import sys

import pytest

# Stands for mpiexec on a machine where 64K is the best value of every setting. Another looks good, but only once.
LAUNCHER = """
import pathlib, sys
value = sys.argv[sys.argv.index("collective=classic") - 2].split("=")[1]
luck = pathlib.Path(__file__).with_name("luck")
lucky = value == "256K" and luck.exists()
if lucky:
    luck.unlink()
print("allreduce 8", 10 if lucky else 50 if value == "64K" else 100, "ns")
"""
SETTING = "classic_crowded_vector"


@pytest.fixture
def tune(weft, tmp_path):
    (tmp_path / "launcher.py").write_text(LAUNCHER)
    launcher = f"{sys.executable} -I -S {tmp_path}/launcher.py"
    return lambda *words: weft.attempt("weft", "tune", "--mpiexec", launcher, *words, XDG_CONFIG_HOME=tmp_path)


def test_the_fastest_value_is_saved_and_used(weft, tune, tmp_path):
    assert "64K  2.00x as fast as 16K" in tune(SETTING).stdout
    tune("classic_network_segment", "--hosts", "a,b")
    setting = weft.setting(SETTING, XDG_CONFIG_HOME=tmp_path)
    assert setting["value"] == 64 * 1024
    assert "tuned.toml" in setting["origin"]
    assert 'classic_network_segment = "1M"' in (tmp_path / "weft/tuned.toml").read_text()


def test_one_lucky_run_changes_nothing(tune, tmp_path):
    (tmp_path / "luck").touch()
    assert "16K  the default" in tune(SETTING, "--dry-run").stdout
    assert not (tmp_path / "weft").exists()


def test_the_settings_of_the_user_stay_and_win(weft, tune, tmp_path):
    own = tmp_path / "weft/settings.toml"
    own.parent.mkdir()
    own.write_text(f"{SETTING} = 100\n")
    assert f"but {own}:1 sets 100" in tune(SETTING).stdout
    assert "was not written by weft tune" in tune(SETTING, "--output", own).stderr
    assert own.read_text() == f"{SETTING} = 100\n"
    assert weft.setting(SETTING, XDG_CONFIG_HOME=tmp_path)["value"] == 100


def test_mistakes_are_explained(tune):
    assert '"segment" is not one of classic_segment,' in tune("segment").stderr
    assert "it needs 2 --hosts" in tune("classic_network_segment").stderr


def test_real_jobs_give_a_file_that_jobs_accept(weft, tmp_path):
    path = tmp_path / "network.toml"
    weft.run("weft", "tune", "classic_network_radix", "--hosts", ",".join(4 * ["localhost"]), "--output", path)
    assert str(path) in weft.setting("classic_network_radix", WEFT_CONFIG=path)["origin"]
