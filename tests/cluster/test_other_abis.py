"""Each host's agent chooses the ABI of the programs that it starts."""

from tests.abi.conftest import build_for  # noqa: F401
from tests.abi.others import abis_in


def test_programs_of_other_mpis_make_one_job_across_hosts(launcher, build_for):  # noqa: F811
    programs = [build_for(abi, "greet.c") for abi in ("mpich", "openmpi")]
    result = launcher.run("-H", "n2", "-n", 1, programs[0], ":", "-H", "n3", "-n", 1, programs[1])
    assert (result.returncode, abis_in(result.stdout)) == (0, ["MPICH", "Open MPI"]), result.stderr
