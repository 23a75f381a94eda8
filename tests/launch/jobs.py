"""Starts jobs for a test, and finds the processes that they leave."""

import contextlib
import os
import re
import signal
import subprocess
import time
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

PATIENCE = 30  # seconds; only a hang takes this long
CPUS = sorted(os.sched_getaffinity(0))

# Open MPI's mpirun says this if its remote shell has been quicker than itself.
OTHERS_NOISE = re.compile(r"^\[\S+\] plm:rsh: Warning: setpgid.*\n", re.MULTILINE)

two_cpus = pytest.mark.skipif(len(CPUS) < 2, reason="needs two CPUs")


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)


def status_field(pid: int, name: str) -> str:
    """The first word of a line of /proc/PID/status."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(line.split()[1] for line in lines if line.startswith(f"{name}:"))


def kill_together(pids: list[int]) -> None:
    """None of them gets to act on another's death, though the system may end one for it."""
    for number in (signal.SIGSTOP, signal.SIGKILL):
        for pid in pids:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)


def greetings(size: int) -> list[str]:
    """What `rank hello` prints, sorted."""
    return sorted(f"rank {rank} of {size}, sum {sum(range(size))}" for rank in range(size))


def sorted_lines(result: subprocess.CompletedProcess[str]) -> list[str]:
    """The output of a job that must have succeeded in silence."""
    assert (result.returncode, result.stderr) == (0, "")
    return sorted(result.stdout.splitlines())


def expect_failure(result: subprocess.CompletedProcess[str], status: int, pattern: str) -> None:
    assert re.fullmatch(f"mpiexec: {pattern}\n", result.stderr), result.stderr
    assert result.returncode == status


class Jobs:
    """Every process started from here inherits a mark in its environment, by which it is found again."""

    def __init__(self, mpiexec: Path) -> None:
        self.mpiexec = mpiexec
        self.environment = {**os.environ, "WEFT_TEST_MARK": uuid.uuid4().hex, "LC_ALL": "C"}

    def start_command(
        self, *command: object, env: dict[str, str] | None = None, **options: Any
    ) -> subprocess.Popen[str]:
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        words = [str(word) for word in command]
        return subprocess.Popen(words, env=self.environment | (env or {}), text=True, **streams | options)

    def run_command(self, *command: object, **options: Any) -> subprocess.CompletedProcess[str]:
        return self.finish(self.start_command(*command, **options))

    def start(self, *arguments: object, **options: Any) -> subprocess.Popen[str]:
        return self.start_command(self.mpiexec, *arguments, **options)

    def run(self, *arguments: object, **options: Any) -> subprocess.CompletedProcess[str]:
        return self.finish(self.start(*arguments, **options))

    def run_in_namespaces(self, kinds: list[str], setup: str, *arguments: object) -> subprocess.CompletedProcess[str]:
        """`setup` is a script that prepares the new namespaces."""
        unshare = ["unshare", *([] if os.geteuid() == 0 else ["--map-root-user"]), *kinds, "sh", "-c"]
        if self.run_command(*unshare, setup).returncode != 0:
            pytest.skip("needs namespaces")
        return self.run_command(*unshare, f'{setup} && exec "$@"', "sh", self.mpiexec, *arguments)

    @staticmethod
    def finish(job: subprocess.Popen[str], text: str | None = None) -> subprocess.CompletedProcess[str]:
        output, errors = job.communicate(text, timeout=PATIENCE)
        return subprocess.CompletedProcess(job.args, job.returncode, output, errors and OTHERS_NOISE.sub("", errors))

    def processes(self) -> dict[int, str]:
        """The name of each process that still lives."""
        found = {}
        for folder in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if self.environment["WEFT_TEST_MARK"].encode() in (folder / "environ").read_bytes():
                    found[int(folder.name)] = (folder / "comm").read_text().strip()
        return found

    def named(self, name: str) -> list[int]:
        return [pid for pid, found in self.processes().items() if found == name]

    def kill_all(self) -> None:
        for pid in self.processes():
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
