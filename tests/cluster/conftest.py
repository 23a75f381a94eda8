import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

from tests.cluster.launcher import Launcher
from tests.cluster.network import Network
from tests.cluster.servers import Slurm, start_sshd
from tests.launch.jobs import Jobs


@pytest.fixture(scope="session")
def rank(build_program: Callable[..., Path]) -> Path:
    return build_program(Path(__file__).parents[1] / "launch" / "rank.c")


@pytest.fixture(scope="session")
def network(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Network]:
    """Four hosts."""
    made = Network(4, tmp_path_factory.mktemp("network"))
    yield made
    made.close()


@pytest.fixture
def launcher(jobs: Jobs, network: Network) -> Iterator[Launcher]:
    yield Launcher(jobs, network)
    for host in network.hosts:
        host.profile.write_text("")


@pytest.fixture(scope="session")
def sshd(network: Network, tmp_path_factory: pytest.TempPathFactory) -> None:
    start_sshd(network, tmp_path_factory.mktemp("sshd"))


@pytest.fixture(scope="session")
def slurm(network: Network) -> Iterator[Slurm]:
    # Its sockets need a short path.
    with tempfile.TemporaryDirectory(prefix="slurm", ignore_cleanup_errors=True) as folder:
        yield Slurm(network, Path(folder))
