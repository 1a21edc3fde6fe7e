"""Runs the commands of docs/walkthrough.md in a shell, and checks the output that the page shows.

Only the ports differ: a program that is sent to the background gets one that the system picks.
"""

import os
import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from tests.support.waiting import PATIENCE_SECONDS, eventually

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```(sh|text)\n(.*?)^```", re.M | re.S)
PORT = re.compile(r"\b(?:9000|4317|4318)\b")
LISTENING = re.compile(r"on 127\.0\.0\.1:(\d+)\D")


def shows(shown, printed):
    """Spacing aside, `printed` is `shown`, where a line of `…` stands for any lines."""
    parts = (" ".join(part.split()) for part in re.split(r"^…$", shown, flags=re.M))
    return re.fullmatch(".*".join(map(re.escape, parts)), " ".join(printed.split())) is not None


class Shell:
    def __init__(self, folder, stack):
        self.folder, self.stack, self.ports, self.logs = folder, stack, {}, []
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        environment = {**os.environ, "PATH": path, "COLUMNS": "110", "no_proxy": "127.0.0.1"}
        self.options = {"cwd": folder, "env": environment, "stdin": subprocess.DEVNULL}

    def run(self, command):
        command = PORT.sub(lambda port: self.ports[port[0]], command)
        done = subprocess.run(
            ["sh", "-ec", command],
            capture_output=True,
            encoding="utf-8",
            timeout=PATIENCE_SECONDS,
            **self.options,
        )
        assert done.returncode == 0, (command, done.stderr)
        return done.stdout

    def start(self, command):
        self.logs.append(log := self.folder / f"{len(self.logs)}.log")
        with log.open("wb") as out:
            words = ["sh", "-c", f"exec {PORT.sub('0', command)}"]
            process = self.stack.enter_context(
                subprocess.Popen(words, stdout=out, stderr=out, **self.options)
            )
        self.stack.callback(process.terminate)
        wanted = PORT.findall(command)

        def is_listening():
            assert process.poll() is None, log.read_text()
            return len(LISTENING.findall(log.read_text())) >= len(wanted)

        eventually(is_listening)
        self.ports.update(zip(wanted, LISTENING.findall(log.read_text()), strict=False))

    def alert(self):
        """What the first program has printed since its greeting, once that names a trace."""
        return eventually(lambda: re.search(r"\n(.*trace \w+\n)", self.logs[0].read_text(), re.S))[1]


def test_the_page_tells_what_its_commands_do(tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    blocks = BLOCK.findall((ROOT / "docs/walkthrough.md").read_text("utf-8"))
    with ExitStack() as stack:
        shell, printed = Shell(tmp_path, stack), ""
        for language, body in blocks:
            if language == "text":
                printed = printed or shell.alert()
                assert shows(body, printed), f"the page has:\n{body}\nand the command printed:\n{printed}"
            elif body.rstrip().endswith("&"):
                shell.start(body.rstrip(" &\n"))
            else:
                printed = shell.run(body)
    verbs = [body.split()[1] for language, body in blocks if language == "sh" and body.startswith("seamline")]
    assert verbs == ["serve", "runs", "explain", "blame", "diff", "report"]
    assert "$1,840.00" in (tmp_path / "incident.html").read_text("utf-8")


def test_other_output_would_not_pass():
    assert shows("a  b\n…\nd\n", "a b\nc\nd")
    assert not shows("a b\n…\nd\n", "a x\nc\nd") and not shows("a b\n", "a b\nc")
