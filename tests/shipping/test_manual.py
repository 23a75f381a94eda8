"""The manual: its examples, its links, and the parts that are generated.

Each `sh` block is run, unless `<!-- not run: REASON -->` stands on the line before it.
"""

import re
import shutil
from pathlib import Path

import pytest

from tools.manual import chart, settings
from tools.packages.split import SOURCE

DOCS = SOURCE / "docs"
PAGES = [SOURCE / "README.md", SOURCE / "CHANGELOG.md", *sorted(DOCS.glob("*.md"))]
BLOCK = re.compile(r"^(<!-- not run: [^\n]+ -->\n)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# A reader who starts a job in the background takes a moment before the next command, and the job lasts.
BACKGROUND = r"""mkfifo output; UNTIL=$PWD/go \1 > output &
exec 3< output; read -r <&3"""


def examples(language):
    for page in PAGES:
        text = page.read_text()
        for block in BLOCK.finditer(text):
            if block[2] == language and not block[1]:
                yield pytest.param(block[3], id=f"{page.name}:{text.count(chr(10), 0, block.start()) + 1}")


def prose(page):
    return BLOCK.sub("", page.read_text())


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.fixture
def workplace(build_program, tmp_path):
    """Has what the examples take the reader to have."""
    solver = Path(__file__).with_name("solver.c")
    shutil.copytree(DOCS / "examples", tmp_path, dirs_exist_ok=True)
    (tmp_path / "docs").symlink_to(DOCS)
    for name in ("solver.c", "solver.cpp"):
        shutil.copy(solver, tmp_path / name)
    for name in ("solver", "master", "worker", "prepare"):
        shutil.copy(build_program(solver), tmp_path / name)
    return tmp_path


@pytest.mark.parametrize("example", list(examples("sh")))
def test_an_example_runs(weft, jobs, workplace, example):
    script = re.sub(r"^(.*) &( +#.*)?$", BACKGROUND, example, flags=re.MULTILINE)
    script = re.sub(r"\bPREFIX\b", str(weft.prefix), script)
    if "UNTIL=" in script:
        script += "touch go; wait $!"
    variables = {"HOME": workplace, "XDG_CONFIG_HOME": "", "WEFT_TEST_MARK": jobs.environment["WEFT_TEST_MARK"]}
    # The reader has set only PATH.
    weft.run("bash", "-eo", "pipefail", "-c", script, cwd=workplace, stdin="", PKG_CONFIG_PATH="", **variables)


@pytest.mark.parametrize("example", list(examples("toml")))
def test_an_example_of_settings_is_accepted(weft, tmp_path, example):
    (tmp_path / "settings.toml").write_text(example)
    result = weft.attempt("weft", "check", WEFT_CONFIG=tmp_path / "settings.toml")
    assert (result.returncode, result.stderr) == (0, "")


def test_each_link_leads_somewhere():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose(page)):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []


def test_the_index_has_each_page():
    index = (DOCS / "README.md").read_text()
    assert [page.name for page in DOCS.glob("*.md") if f"({page.name})" not in index] == ["README.md"]


def test_the_settings_reference_is_the_registry_s(prefix):
    assert settings.PAGE.read_text() == settings.page(prefix), "Run python3 -m tools.manual.settings PREFIX"


def test_the_chart_is_the_table_s():
    bars = chart.read_bars(chart.PAGE.read_text())
    assert chart.CHART.read_text() == chart.draw(bars), "Run python3 -m tools.manual.chart"


def test_the_chart_compares_with_the_best_of_the_others():
    table = """
| workload | size | unit | Weft | A | B | lead |
|---|---|---|---|---|---|---|
| latency | 8 B | ns | 500 | 1,000 | 3,000 | 2x |
| | 1 MiB | ns | 8 | 4 | | 0.5x |
| bandwidth | | GB/s | 9 | 1 | 3 | 3x |
"""
    assert chart.read_bars(table) == [
        chart.Bar("latency, 8 B", 2),
        chart.Bar("latency, 1 MiB", 0.5),
        chart.Bar("bandwidth", 3),
    ]
