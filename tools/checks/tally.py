"""Counts test cases from the reports of Meson and pytest."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

# GoogleTest's line at the end of a case. Its closing list of failures has no times, so nothing counts twice.
CASE_ENDING = re.compile(r"\[ *(OK|FAILED|SKIPPED) *\] (\S+?)(?:, where .*)? \(\d+ ms\)$", re.MULTILINE)
LAST_LINES = 30


@dataclass
class Tally:
    passed: int = 0
    skipped: int = 0
    failures: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        skipped = f", {self.skipped} skipped" if self.skipped else ""
        return f"{self.passed} passed, {len(self.failures)} failed{skipped}"

    def add(self, other: "Tally", label: str) -> None:
        self.passed += other.passed
        self.skipped += other.skipped
        self.failures += [f"{label}: {failure}" for failure in other.failures]

    def count(self, outcome: str, name: str) -> None:
        if outcome == "OK":
            self.passed += 1
        elif outcome in ("SKIP", "SKIPPED"):
            self.skipped += 1
        else:
            self.failures.append(name)


def count_meson(log: Path) -> Tally:
    """Counts the GoogleTest cases in each program's output. Any other program is one case."""
    tally = Tally()
    for line in log.read_bytes().splitlines():
        program = json.loads(line)
        cases = CASE_ENDING.findall(program.get("stdout", ""))
        for outcome, name in cases:
            tally.count(outcome, f"{program['name']}: {name}")
        # A crash, a leak or a failure on another rank shows in the program's result alone.
        unexplained = program["result"] != "OK" and all(outcome != "FAILED" for outcome, _ in cases)
        if unexplained or not cases:
            last_words = program.get("stderr", "").splitlines()[-LAST_LINES:]
            tally.count(program["result"], "\n    ".join([f"{program['name']} ({program['result']})", *last_words]))
    return tally


def count_pytest(report: Path) -> Tally:
    tally = Tally()
    for case in ElementTree.parse(report).iter("testcase"):
        marks = {child.tag for child in case}
        outcome = "FAILED" if marks & {"failure", "error"} else "SKIPPED" if "skipped" in marks else "OK"
        tally.count(outcome, f"{case.get('classname')}::{case.get('name')}")
    return tally
