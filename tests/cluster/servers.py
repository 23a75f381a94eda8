"""A real sshd and a real Slurm on the hosts of a Network. They end with it, or with this process."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.cluster.network import Host, Network
from tests.launch.jobs import wait_until


def _find(program: str) -> str:
    return shutil.which(program, path=f"{os.environ['PATH']}:/usr/sbin") or pytest.skip(f"needs {program}")


def _serve(host: Host, log: Path, *command: object, environment: dict[str, str] | None = None) -> None:
    with log.open("w") as output:
        subprocess.Popen(
            ["setpriv", "--pdeathsig", "KILL", *host.command(*command)],
            env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"} | (environment or {}),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )


def start_sshd(network: Network, folder: Path) -> None:
    """Afterwards a plain `ssh n2` works from each host, by a configuration that only the hosts see."""
    sshd = _find("sshd")
    key = folder / "key"
    subprocess.run([_find("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    (folder / "known_hosts").write_text(f"* {(folder / 'key.pub').read_text()}")
    (folder / "ssh_config").write_text(
        f"IdentityFile {key}\nIdentitiesOnly yes\nIdentityAgent none\nUserKnownHostsFile {folder}/known_hosts\n"
        "KexAlgorithms curve25519-sha256\nSendEnv WEFT_TEST_MARK\n"
    )
    (folder / "sshd_config").write_text(
        f"HostKey {key}\nAuthorizedKeysFile {key}.pub\nAddressFamily inet\nUsePAM no\nStrictModes no\nPidFile none\n"
        f"AcceptEnv WEFT_TEST_MARK\nPermitUserRC no\nSetEnv HOME={folder}\n"
    )
    for host in network.hosts:
        subprocess.run(host.command("mount", "--bind", folder / "ssh_config", "/etc/ssh/ssh_config"), check=True)
        script = f"mount -t tmpfs none /run && mkdir /run/sshd && exec {sshd} -D -e -f {folder}/sshd_config"
        _serve(host, folder / f"{host.name}.log", "unshare", "--mount", "sh", "-c", script)
    wait_until(lambda: all(host.listens_on(22) for host in network.hosts))


class Slurm:
    """Nodes n1 and n2, with four CPUs each. Slurm's commands need `environment`, and must run on one of the hosts."""

    def __init__(self, network: Network, folder: Path) -> None:
        munged, controller, daemon = _find("munged"), _find("slurmctld"), _find("slurmd")
        self.head, _ = nodes = network.hosts[:2]
        self.environment = {"SLURM_CONF": str(folder / "slurm.conf")}
        self._configure(nodes, folder)

        (folder / "munge.key").write_bytes(os.urandom(128))
        (folder / "munge.key").chmod(0o600)
        files = [f"--{option}-file={folder}/munge.{option}" for option in ("key", "pid", "seed")]
        _serve(self.head, folder / "munged.log", munged, "--foreground", "--force", f"--socket={folder}/munge", *files)
        wait_until((folder / "munge").exists)
        _serve(self.head, folder / "slurmctld.log", controller, "-D", "-c", environment=self.environment)
        wait_until(lambda: self.head.listens_on(6817))
        for node in nodes:
            _serve(node, folder / f"{node.name}.log", daemon, "-D", "-N", node.name, environment=self.environment)
        wait_until(self.is_idle)

    def command(self, *words: object) -> list[str]:
        """The command that runs `words`, such as srun and its arguments, on n1."""
        return self.head.command(*(f"{name}={value}" for name, value in self.environment.items()), *words)

    def is_idle(self) -> bool:
        states = subprocess.run(self.command("sinfo", "-hNo", "%T"), capture_output=True, text=True, check=False)
        return states.stdout.split() == ["idle", "idle"]

    def _configure(self, nodes: list[Host], folder: Path) -> None:
        for name in ("state", *(node.name for node in nodes)):
            (folder / name).mkdir()
        settings = f"""
            ClusterName=test SlurmctldHost={self.head.name}({self.head.address}) SlurmUser=root
            AuthType=auth/munge AuthInfo=socket={folder}/munge MailProg=/bin/true
            StateSaveLocation={folder}/state SlurmdSpoolDir={folder}/%n TmpFS={folder}/%n
            SlurmctldPidFile={folder}/slurmctld.pid SlurmdPidFile={folder}/%n.pid
            ProctrackType=proctrack/linuxproc TaskPlugin=task/none SelectType=select/cons_tres
            SlurmdParameters=config_overrides ReturnToService=2 KillWait=2
        """.split()
        settings += [f"NodeName={node.name} NodeAddr={node.address} CPUs=4" for node in nodes]
        settings.append("PartitionName=all Nodes=ALL Default=YES State=UP")
        (folder / "slurm.conf").write_text("\n".join(settings) + "\n")
        # The hosts have no cgroup file system, and only this plugin does without.
        (folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
