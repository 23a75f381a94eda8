"""Runs the programs of scenes.cpp in a folder of their own."""

from dataclasses import dataclass
from pathlib import Path

from tests.launch.jobs import Jobs


@dataclass
class Stage:
    jobs: Jobs
    program: Path
    folder: Path

    def start(self, ranks, *scene, **settings):
        flags = [word for name, value in settings.items() for word in ("--set", f"{name}={value}")]
        return self.jobs.start("-n", ranks, *flags, self.program, *scene, cwd=self.folder)

    def attempt(self, ranks, *scene, **settings):
        return self.jobs.finish(self.start(ranks, *scene, **settings))

    def play(self, ranks, *scene, **settings):
        result = self.attempt(ranks, *scene, **settings)
        assert result.returncode == 0, result.stderr
        return result

    def refusal(self, ranks, *scene, **settings):
        result = self.attempt(ranks, *scene, **settings)
        assert result.returncode != 0
        return result.stderr

    def weft(self, *arguments, **options):
        return self.jobs.start_command(self.jobs.mpiexec.with_name("weft"), *arguments, **options)
