"""Hosts for a test: namespaces with their own names and addresses, on a switch that nothing else is connected to."""

import contextlib
import os
import signal
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest

from tests.launch.jobs import wait_until

# ssh's stand-in. As sshd does, it gives the words to a shell, in a new session and a bare environment.
LIGHT_SHELL = """#!/bin/sh
host="{folder}/$1"
[ -e "$host.pid" ] || {{ echo "light-ssh: Could not resolve hostname $1" >&2; exit 255; }}
shift
read -r pid < "$host.pid"
. "$host.profile"
exec nsenter --target "$pid" --net --uts --ipc --mount setsid --fork --wait env -i PATH=/usr/bin:/bin \\
  WEFT_TEST_MARK="$WEFT_TEST_MARK" $VARIABLES sh -c "$*"
"""


def _hold_namespaces(*kinds: str, setup: str) -> subprocess.Popen[str]:
    """The namespaces last until this process closes the holder's stdin, or dies."""
    command = ["unshare", *kinds, "sh", "-ec", f"{setup}; echo; read -r line"]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def _wait_for(holder: subprocess.Popen[str]) -> None:
    assert holder.stdout is not None
    if not holder.stdout.readline():
        pytest.skip("needs namespaces")


class Host:
    def __init__(self, name: str, address: str, folder: Path) -> None:
        self.name = name
        self.address = address
        self.profile = folder / f"{name}.profile"  # the light shell runs it, and passes on $VARIABLES
        self.holder = _hold_namespaces(
            *("--net", "--uts", "--ipc", "--mount"),
            setup=f"hostname {name}; mount --bind {folder}/hosts /etc/hosts; mount -t sysfs none /sys",
        )
        self.profile.write_text("")
        (folder / f"{name}.pid").write_text(f"{self.holder.pid}\n")

    def command(self, *words: object, directory: Path | None = None) -> list[str]:
        """The command that runs `words` on this host, as the same process."""
        namespaces = ["--target", str(self.holder.pid), "--net", "--uts", "--ipc", "--mount"]
        return ["nsenter", *namespaces, "env", f"--chdir={directory or Path.cwd()}", *map(str, words)]

    def ip(self, *commands: str) -> None:
        subprocess.run(self.command("ip", "-batch", "-"), input="\n".join(commands), text=True, check=True)

    def listens_on(self, port: int) -> bool:
        return f":{port:04X} 00000000:0000 0A" in Path(f"/proc/{self.holder.pid}/net/tcp").read_text()

    def processes(self) -> dict[int, str]:
        """The name of each process that lives here, servers too."""
        return {pid: name for pid, name in _inhabitants({self.namespace()}) if pid != self.holder.pid}

    def namespace(self) -> str:
        return os.readlink(f"/proc/{self.holder.pid}/ns/net")


def _inhabitants(namespaces: set[str]) -> Iterator[tuple[int, str]]:
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if os.readlink(folder / "ns/net") in namespaces:
                yield int(folder.name), (folder / "comm").read_text().strip()


class Network:
    """Hosts n1, n2 and so on, at 10.77.0.1 and up on their eth0. All share the files and the process ids."""

    def __init__(self, count: int, folder: Path) -> None:
        if os.geteuid() != 0:
            pytest.skip("needs root")
        self.folder = folder
        addresses = {f"n{number}": f"10.77.0.{number}" for number in range(1, count + 1)}
        lines = [f"{address} {name}\n" for name, address in addresses.items()]
        (folder / "hosts").write_text("".join(["127.0.0.1 localhost\n", *lines]))
        self.light_shell = folder / "light-ssh"
        self.light_shell.write_text(LIGHT_SHELL.format(folder=folder))
        self.light_shell.chmod(0o755)

        self._switch = _hold_namespaces("--net", setup="ip link add switch up type bridge")
        _wait_for(self._switch)
        self.hosts = [Host(name, address, folder) for name, address in addresses.items()]
        for host in self.hosts:
            _wait_for(host.holder)
        cable = "link add {0.name} up master switch type veth peer name eth0 netns {0.holder.pid}"
        self._configure_switch(*map(cable.format, self.hosts))
        for host in self.hosts:
            host.ip(
                "link set lo up",
                "link set eth0 addrgenmode none",
                f"address add {host.address}/24 dev eth0",
                "link set eth0 up",
            )

    def __getitem__(self, name: str) -> Host:
        return next(host for host in self.hosts if host.name == name)

    @contextlib.contextmanager
    def cut_off(self, name: str) -> Iterator[None]:
        """Meanwhile the host's packets are lost, and nobody is told."""
        self._configure_switch(f"link set {name} nomaster")
        try:
            yield
        finally:
            self._configure_switch(f"link set {name} master switch")
            for host in self.hosts:
                host.ip("neighbour flush all")

    def close(self) -> None:
        """Ends every process on the hosts. Only the tests can have put one there."""
        namespaces = {host.namespace() for host in self.hosts}

        def none_to_kill() -> bool:
            found = list(_inhabitants(namespaces))
            for pid, _ in found:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            return not found

        wait_until(none_to_kill)
        for holder in (self._switch, *(host.holder for host in self.hosts)):
            holder.communicate()

    def _configure_switch(self, *commands: str) -> None:
        enter = ["nsenter", "--target", str(self._switch.pid), "--net"]
        subprocess.run([*enter, "ip", "-batch", "-"], input="\n".join(commands), text=True, check=True)
