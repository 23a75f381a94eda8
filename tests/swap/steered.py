"""A running job, as its owner sees and steers it through the `weft` command."""

import contextlib
import ctypes
import json
import os
import re
import shutil
import signal
import socket
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from tests.launch.jobs import Jobs, status_field, wait_until

LIBC = ctypes.CDLL(None, use_errno=True)
PIDFD_GETFD = 438
# Each network library, over each of its devices that needs no card.
LIBRARIES = {
    "ucx-tcp": {"WEFT_UCX_TRANSPORTS": "tcp"},
    "ucx-shm": {"WEFT_UCX_TRANSPORTS": "posix,cma"},
    "ofi-tcp": {"WEFT_OFI_PROVIDER": "tcp;ofi_rxm"},
    "ofi-shm": {"WEFT_OFI_PROVIDER": "shm"},
    "psm2-shm": {"PSM2_DEVICES": "self,shm"},
}


def inet_sockets(pid: int) -> Iterator[socket.socket]:
    """Copies of the process's IP sockets. There are none where copying them is forbidden."""
    with contextlib.suppress(ProcessLookupError, FileNotFoundError), open(os.pidfd_open(pid)) as process:
        for entry in Path(f"/proc/{pid}/fd").iterdir():
            copy = LIBC.syscall(PIDFD_GETFD, process.fileno(), int(entry.name), 0)
            if copy < 0:
                continue
            try:
                found = socket.socket(fileno=copy)
            except OSError:
                os.close(copy)
                continue
            with found:
                if found.family in (socket.AF_INET, socket.AF_INET6):
                    yield found


def reset_connections(pid: int, abruptly: bool) -> int:
    """Breaks the process's TCP connections, and tells how many there were."""
    count = 0
    for found in inet_sockets(pid):
        if found.getsockopt(socket.SOL_SOCKET, socket.SO_ACCEPTCONN):
            continue
        count += 1
        if abruptly:  # connecting to AF_UNSPEC sends a reset, and drops all that is buffered
            LIBC.connect(found.fileno(), bytes(16), 16)
        else:
            with contextlib.suppress(OSError):
                found.shutdown(socket.SHUT_RDWR)
    return count


def footprint_of(pid: int) -> tuple[int, int]:
    """The process's descriptors, and the KiB of its memory that no file backs."""
    descriptors = len(list(Path(f"/proc/{pid}/fd").iterdir()))
    return descriptors, int(status_field(pid, "RssAnon")) + int(status_field(pid, "RssShmem"))


class Site:
    """Where jobs run: an installation, and a plugin folder that is empty at first."""

    def __init__(self, jobs: Jobs, prefix: Path, traffic: Path, folder: Path) -> None:
        self.jobs, self.prefix, self.traffic, self.go = jobs, prefix, traffic, folder / "go"
        self.plugins = folder / "plugins"
        self.plugins.mkdir()
        jobs.environment |= {"WEFT_PLUGIN_PATH": str(self.plugins), "WEFT_SPLIT_HOST": "1"}
        [self.tcp] = prefix.glob("lib*/**/transport-tcp-*.descriptor")
        self.version = self.tcp.stem.split("-")[-1]

    def install_tcp(self, version: str) -> Path:
        """Installs the TCP plugin once more as that version, and gives its library."""

        def protoc(action: str, data: bytes) -> bytes:
            schemas = self.prefix / "include/weft/schemas"
            command = ["protoc", f"--{action}=weft.PluginDescriptor", f"-I{schemas}", "descriptor.proto"]
            return subprocess.check_output(command, input=data)

        text = protoc("decode", self.tcp.read_bytes()).replace(f'"{self.version}"'.encode(), f'"{version}"'.encode())
        library = self.plugins / f"transport-tcp-{version}.so"
        shutil.copy(self.tcp.with_suffix(".so"), library)
        library.with_suffix(".descriptor").write_bytes(protoc("encode", text))
        return library

    def use_library(self, library: str) -> str:
        """Sets jobs up for one of LIBRARIES, and gives the name of its transport."""
        name = library.split("-")[0]
        if not list(self.tcp.parent.glob(f"transport-{name}-*.descriptor")):
            pytest.skip(f"{name} was not built")
        self.jobs.environment |= LIBRARIES[library]
        return name

    def start_weft(self, *arguments: object) -> subprocess.Popen[str]:
        return self.jobs.start_command(self.prefix / "bin/weft", *arguments)

    def weft(self, *arguments: object) -> str:
        result = self.jobs.finish(self.start_weft(*arguments))
        assert result.returncode == 0, result.stderr
        return result.stdout

    def complaint(self, *arguments: object) -> str:
        result = self.jobs.finish(self.start_weft(*arguments))
        assert (result.returncode, result.stdout) == (1, ""), result.stderr
        return result.stderr

    def listed_jobs(self) -> dict[int, dict[str, Any]]:
        return {job["pid"]: job for job in json.loads(self.weft("ps", "--json"))["jobs"]}

    def program(self, *arguments: object) -> list[object]:
        return [self.traffic, self.go, *arguments]

    def after(self, signal_file: Path, *arguments: object) -> list[object]:
        """The same program, which starts once the file exists."""
        return ["sh", "-c", 'until [ -e "$0" ]; do sleep 0.01; done; exec "$@"', signal_file, *self.program(*arguments)]

    def launch(self, *arguments: object) -> "Job":
        return Job(self, self.jobs.start(*arguments))

    def start(self, ranks: int, *arguments: object, flags: tuple[str, ...] = ()) -> "Job":
        job = self.launch("-n", ranks, *flags, *self.program(*arguments))
        job.wait_until_ready()
        return job


class Job:
    def __init__(self, site: Site, process: subprocess.Popen[str]) -> None:
        self.site, self.process, self.pid = site, process, process.pid

    def wait_until_ready(self) -> None:
        assert self.process.stdout
        assert self.process.stdout.readline() == "ready\n", self.site.jobs.finish(self.process).stderr
        wait_until(lambda: "starting" not in self.states())

    def ranks(self) -> list[dict[str, Any]]:
        assert self.process.poll() is None, self.site.jobs.finish(self.process).stderr
        return list(json.loads(self.site.weft("status", self.pid, "--json"))["ranks"])

    def states(self) -> list[str]:
        return [rank["state"] for rank in self.ranks()]

    def transports(self) -> set[tuple[str, str]]:
        return {(rank["transport"]["version"], rank["transport"]["placement"]) for rank in self.ranks()}

    def figures(self, name: str) -> list[int]:
        return [rank["transport"][name] for rank in self.ranks()]

    def wait_for_traffic(self) -> None:
        before = self.figures("bytes_received")
        wait_until(
            lambda: all(now > then + 10000 for now, then in zip(self.figures("bytes_received"), before, strict=True))
        )

    def swap(self, request: str) -> None:
        self.site.weft("swap", self.pid, request)

    @contextlib.contextmanager
    def stopped(self, rank: int) -> Iterator[int]:
        pid = self.ranks()[rank]["pid"]
        os.kill(pid, signal.SIGSTOP)
        tasks = list(Path(f"/proc/{pid}/task").iterdir())
        wait_until(lambda: all(") T " in (task / "stat").read_text() for task in tasks))
        try:
            yield pid
        finally:
            os.kill(pid, signal.SIGCONT)

    def finish(self, notices: str = "") -> str:
        """Lets the job end, and gives the rest of its output. `notices` is a pattern for its standard error."""
        self.site.go.touch()
        result = self.site.jobs.finish(self.process)
        assert result.returncode == 0, result.stderr
        assert re.fullmatch(notices, result.stderr), result.stderr
        return result.stdout
