"""Runs mpiexec on the first host of a Network, and the `weft` command on any."""

import json
import subprocess
from pathlib import Path
from typing import Any

from tests.cluster.network import Network
from tests.launch.jobs import Jobs, sorted_lines, wait_until

WHERE = ["sh", "-c", 'echo "$PMI_RANK $(hostname)"']


def hosts_of(result: subprocess.CompletedProcess[str]) -> str:
    """The host of each rank of WHERE, in the order of the ranks."""
    places = sorted((int(rank), host) for rank, host in map(str.split, sorted_lines(result)))
    assert [rank for rank, _ in places] == list(range(len(places)))
    return " ".join(host for _, host in places)


class Launcher:
    def __init__(self, jobs: Jobs, network: Network) -> None:
        self.jobs, self.network = jobs, network
        self.flags: list[object] = ["--remote-shell", network.light_shell]

    def start(self, *arguments: object, cwd: Path | None = None, **options: Any) -> subprocess.Popen[str]:
        command = self.network.hosts[0].command(self.jobs.mpiexec, *self.flags, *arguments, directory=cwd)
        return self.jobs.start_command(*command, **options)

    def run(self, *arguments: object, **options: Any) -> subprocess.CompletedProcess[str]:
        return self.jobs.finish(self.start(*arguments, **options))

    def weft(self, host: str, *arguments: object) -> Any:
        """What the command prints as JSON."""
        command = self.network[host].command(self.jobs.mpiexec.with_name("weft"), *arguments, "--json")
        result = self.jobs.run_command(*command)
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    def named(self, host: str, name: str) -> list[int]:
        """This test's processes of that name on that host."""
        return [pid for pid in self.jobs.named(name) if pid in self.network[host].processes()]

    def wait_until_all_are_gone(self) -> None:
        wait_until(lambda: not self.jobs.processes())
