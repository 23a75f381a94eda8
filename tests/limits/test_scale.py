"""What a rank costs does not grow with its job. The launcher is simulated, and only rank 0 and its agent exist.

With -s, pytest shows the times too.
"""

import json
import socket
from pathlib import Path

import pytest

from tests.launch.jobs import PATIENCE, wait_until

RANKS_PER_NODE = 50


def serve_pmi(requests, replies, mapping):
    """Every other node's card is a copy of this one's. Rank 0's agent waits for the others to call, so it uses none."""
    card = None
    for line in requests:
        request = dict(pair.split("=", 1) for pair in line.split())
        card = request.get("value", card)
        value = mapping if request.get("key") == "PMI_process_mapping" else card
        answers = {
            "init": "response_to_init pmi_version=1 pmi_subversion=1",
            "get_my_kvsname": "my_kvsname kvsname=simulated",
            "get_appnum": "appnum appnum=0",
            "get_universe_size": "universe_size size=-1",
            "put": "put_result",
            "barrier_in": "barrier_out",
            "get": f"get_result value={value}",
        }
        print(f"cmd={answers[request['cmd']]} rc=0", file=replies, flush=True)


def measure(jobs, program, size, ranks_each):
    ours, theirs = socket.socketpair()
    with ours:
        with theirs:
            variables = {"PMI_FD": str(theirs.fileno()), "PMI_RANK": "0", "PMI_SIZE": str(size)}
            job = jobs.start_command(program, env=variables, pass_fds=[theirs.fileno()])
        ours.settimeout(PATIENCE)
        with ours.makefile("r") as requests, ours.makefile("w") as replies:
            serve_pmi(requests, replies, f"(vector,(0,{size // RANKS_PER_NODE},{ranks_each}))")
    result = jobs.finish(job)
    assert result.returncode == 0, result.stderr
    wait_until(lambda: not jobs.processes())
    figures = json.loads(result.stdout)
    print(figures)
    assert (figures["size"], figures["place"], figures["plane"]) == (size, size // 2 - 1, size // 2)
    return figures["peak_kib"]


@pytest.mark.parametrize("ranks_each", [RANKS_PER_NODE, 1], ids=["by node", "cyclic"])
def test_memory_is_flat_from_a_thousand_to_a_million_ranks(jobs, build_program, ranks_each):
    program = build_program(Path(__file__).with_name("vast.c"))
    small, large = (measure(jobs, program, size, ranks_each) for size in (1000, 1_000_000))
    assert large < 16 * 1024
    # Less than a byte for each rank.
    assert large - small < 900
