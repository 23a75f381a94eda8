"""Sends one request to the agent of the job that runs it, and prints the reply on one line.

The request is protobuf text. A second argument is a user id to take first.
"""

import os
import socket
import subprocess
import sys
from pathlib import Path


def protoc(action: str, data: bytes) -> bytes:
    schemas = Path(__file__).parents[2] / "schemas"
    return subprocess.check_output(["protoc", action, f"--proto_path={schemas}", "agent.proto"], input=data)


rank, address = os.environ["WEFT_AGENT"].split("@")
request = protoc("--encode=weft.agent.Request", sys.argv[1].replace("RANK", rank).encode())
if len(sys.argv) > 2:
    os.setuid(int(sys.argv[2]))
with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as agent:
    agent.connect(f"\0{address}")
    try:
        agent.send(request or b"\xff")
        reply, files, _, _ = socket.recv_fds(agent, 8192, 1)
    except ConnectionError:
        reply, files = b"", []
words = protoc("--decode=weft.agent.Reply", reply).decode().split() if reply else ["closed"]
print(*words, *(f"file: {os.fstat(file).st_ino} bytes: {os.fstat(file).st_size}" for file in files))
