"""An installed tree, used as a user would: through its commands."""

import json
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

PROGRAMS = Path(__file__).parent / "programs"
HELLO = PROGRAMS / "hello.c"


@dataclass
class Installation:
    prefix: Path

    def attempt(self, *command, cwd=None, stdin=None, **variables):
        environment = os.environ | {
            "PATH": f"{self.prefix}/bin:{os.environ['PATH']}",
            "PKG_CONFIG_PATH": f"{self.prefix}/lib/pkgconfig",
        }
        environment.pop("LD_LIBRARY_PATH", None)
        environment |= {name: str(value) for name, value in variables.items()}
        return subprocess.run(
            command, cwd=cwd, env=environment, input=stdin, capture_output=True, encoding="latin-1", timeout=120
        )

    def run(self, *command, **options):
        result = self.attempt(*command, **options)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout.strip()

    def complaint(self, *command, **options):
        result = self.attempt(*command, **options)
        assert result.returncode != 0, result.stdout + result.stderr
        return result.stderr

    def greets(self, program, *arguments, **options):
        return self.run("mpiexec", "-n", "2", program, *arguments, **options) == "hello from 2"

    def info(self, **options):
        return json.loads(self.run("weft", "info", "--json", **options))

    def setting(self, name, **options):
        return next(setting for setting in self.info(**options)["settings"] if setting["name"] == name)

    def copied_to(self, folder):
        return Installation(shutil.copytree(self.prefix, folder, symlinks=True))
