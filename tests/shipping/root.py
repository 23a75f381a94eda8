"""A Debian system in a folder, which sees nothing of the checkout."""

import contextlib
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

# The mounts vanish with the command's namespace.
ENTER = 'mount -t proc proc "$0/proc" && mount -t sysfs -o ro sysfs "$0/sys" && exec chroot "$0" "$@"'
ENVIRONMENT = ["PATH=/usr/sbin:/usr/bin:/sbin:/bin", "HOME=/root", "LC_ALL=C", "DEBIAN_FRONTEND=noninteractive"]


@dataclass
class Root:
    folder: Path

    @classmethod
    @contextlib.contextmanager
    def copy_of(cls, original, folder):
        subprocess.run(["cp", "--archive", f"{original}/.", folder], check=True)
        folder.chmod(0o755)
        yield cls(folder)
        shutil.rmtree(folder)

    def command(self, script):
        shell = ["env", "-i", *ENVIRONMENT, "bash", "-e", "-c", f"cd; {script}"]
        return ["unshare", "--mount", "sh", "-c", ENTER, self.folder, *shell]

    def run(self, script):
        result = subprocess.run(self.command(script), stdin=subprocess.DEVNULL, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout.strip()

    def apt(self, arguments):
        return self.run(f"apt-get --yes --no-install-recommends -o Dpkg::Options::=--force-unsafe-io {arguments}")

    def take(self, *files):
        """Copies them to the home folder."""
        for file in files:
            shutil.copy(file, self.folder / "root")

    def installed(self):
        lines = self.run("dpkg-query --show --showformat '${db:Status-Status} ${Package}\n'").splitlines()
        return {line.split()[1] for line in lines if line.startswith("installed ")}
