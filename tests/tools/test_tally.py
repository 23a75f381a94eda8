import json

import pytest

from tools.checks.tally import count_meson, count_pytest

PASSING = "[ RUN      ] A.One\n[       OK ] A.One (0 ms)\n[  SKIPPED ] A.Two (1 ms)\n"
FAILING = (
    "[  FAILED  ] A.Three/0, where GetParam() = 4 (2 ms)\n[  FAILED  ] 1 test, listed below:\n[  FAILED  ] A.Three/0\n"
)


@pytest.mark.parametrize(
    ("result", "output", "line"),
    [
        ("OK", PASSING, "1 passed, 0 failed, 1 skipped"),
        ("FAIL", PASSING + FAILING, "1 passed, 1 failed, 1 skipped"),
        ("FAIL", PASSING, "1 passed, 1 failed, 1 skipped"),
        ("TIMEOUT", "", "0 passed, 1 failed"),
        ("OK", "no GoogleTest here", "1 passed, 0 failed"),
    ],
)
def test_cases_are_counted_once_and_a_crash_is_a_failure(tmp_path, result, output, line):
    log = tmp_path / "testlog.json"
    log.write_text(json.dumps({"name": "program", "result": result, "stdout": output}) + "\n")
    assert str(count_meson(log)) == line


def test_an_error_in_a_fixture_is_a_failure(tmp_path):
    report = tmp_path / "pytest.xml"
    cases = "".join(f"<testcase>{mark}</testcase>" for mark in ["", "<error/>", "<failure/>", "<skipped/>"])
    report.write_text(f"<testsuites><testsuite>{cases}</testsuite></testsuites>")
    assert str(count_pytest(report)) == "1 passed, 2 failed, 1 skipped"
