"""On a terminal, a job behaves like any other command of the shell."""

import fcntl
import os
import select
import sys
import termios

import pytest

from tests.launch.jobs import PATIENCE, status_field, wait_until


class Terminal:
    """An interactive shell, and the keyboard and screen of its user."""

    def __init__(self, jobs):
        self.user, line = os.openpty()
        self.screen = ""
        self.shell = jobs.start_command(
            *["bash", "--norc", "--noediting", "+o", "history", "-i"],
            env={"PS1": "shell> ", "PATH": f"{jobs.mpiexec.parent}:{os.environ['PATH']}"},
            **dict.fromkeys(["stdin", "stdout", "stderr"], line),
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY),
        )
        os.close(line)
        self.type("stty -echo cols 99\n")
        self.expect("shell> ")
        self.expect("shell> ")

    def type(self, keys):
        os.write(self.user, keys.encode())

    def expect(self, text):
        """Returns what came before it."""
        while text not in self.screen:
            assert select.select([self.user], [], [], PATIENCE)[0], f"{text!r} is not in {self.screen!r}"
            self.screen += os.read(self.user, 4096).decode()
        before, _, self.screen = self.screen.partition(text)
        return before


@pytest.fixture
def terminal(jobs):
    opened = Terminal(jobs)
    yield opened
    os.close(opened.user)
    opened.shell.wait(PATIENCE)
    wait_until(lambda: not jobs.processes())


def test_printf_prompts_and_scanf_reads(terminal, rank):
    terminal.type(f"mpiexec -n 2 {rank} prompt\n")
    assert terminal.expect("number? ") == ""
    terminal.type("42\n")
    assert sorted(terminal.expect("shell> ").split("\r\n")) == ["", "rank 0 got 42", "rank 1 got 42"]


def test_every_rank_writes_to_a_terminal_of_the_same_width(terminal):
    terminal.type(f"mpiexec -n 2 {sys.executable} -c 'import os; print(os.get_terminal_size(1).columns)'\n")
    assert terminal.expect("shell> ") == "99\r\n99\r\n"


def test_ctrl_c_reaches_each_rank_once(terminal, tmp_path):
    (tmp_path / "count.py").write_text("""
import signal
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
print("ready")
signal.sigwait([signal.SIGINT])
print("twice" if signal.sigtimedwait([signal.SIGINT], 0.3) else "once")
""")
    terminal.type(f"mpiexec -n 2 --grace 100 {sys.executable} {tmp_path}/count.py\n")
    terminal.expect("ready\r\nready\r\n")
    terminal.type("\x03")
    assert terminal.expect("mpiexec: the job was ended by signal 2") == "once\r\nonce\r\n"


def test_ctrl_c_leaves_a_loop_of_jobs(terminal):
    terminal.type("bash -c 'while :; do mpiexec -n 2 sh -c \"echo ready; exec sleep 100\"; done'\n")
    terminal.expect("ready\r\nready\r\n")
    terminal.type("\x03")
    assert "ready" not in terminal.expect("shell> ")


def test_ctrl_z_stops_every_rank_and_fg_resumes_them(terminal, jobs, rank):
    terminal.type(f"mpiexec -n 3 {rank} prompt\n")
    terminal.expect("number? ")
    wait_until(lambda: len(jobs.named("rank")) == 3)
    terminal.type("\x1a")
    assert "Stopped" in terminal.expect("shell> ")
    wait_until(lambda: all(status_field(pid, "State") == "T" for pid in jobs.named("rank")))
    terminal.type("fg\n7\n")
    assert terminal.expect("shell> ").count("got 7") == 3


def test_closing_the_terminal_ends_the_job(terminal, jobs):
    terminal.type("mpiexec -n 2 sleep 100\n")
    wait_until(lambda: len(jobs.named("sleep")) == 2)
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), terminal.user)
    wait_until(lambda: not jobs.processes())
