"""Runs real programs for the tests that are written in Python. Their first argument is the folder of the programs."""

import os
import re
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path
from typing import Callable, Mapping

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = Path(sys.argv.pop(1)).resolve()


def wait_until(holds: Callable[[], object]) -> None:
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline, "a minute has passed"
        time.sleep(0.01)


class Program(subprocess.Popen):
    def __init__(self, arguments: list[str], folder: Path, variables: Mapping[str, str]):
        self.log = tempfile.NamedTemporaryFile(dir=folder)
        environment = {**os.environ, "PATH": f"{PROGRAMS}:{os.environ['PATH']}", **variables}
        super().__init__(arguments, cwd=folder, env=environment, stdout=self.log, stderr=self.log)

    def output(self) -> str:
        return Path(self.log.name).read_text()

    def printed(self, pattern: str) -> str:
        """Waits until the output matches, and gives the match."""
        wait_until(lambda: self.poll() is not None or re.search(pattern, self.output()))
        found = re.search(pattern, self.output())
        assert found, f"no {pattern} in: {self.output()}"
        return found[0]

    def ends(self, status: int = 0, text: str = "") -> None:
        assert self.wait(60) == status and text in self.output(), f"status {self.returncode}: {self.output()}"

    def address(self) -> str:
        return self.printed(r"(?<=listening on )\S+(?= )")


class InFolder(unittest.TestCase):
    """Gives each test a scratch folder, and ends the programs that it started."""

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def start(self, command: str | list[str], **variables: str) -> Program:
        program = Program(command.split() if isinstance(command, str) else command, self.folder, variables)
        self.addCleanup(program.log.close)
        self.addCleanup(program.wait)
        self.addCleanup(program.kill)
        return program

    def shell(self, script: str) -> Program:
        return self.start(["bash", "-eo", "pipefail", "-c", script])

    def make_keys(self) -> None:
        for use in "server", "ticket":
            self.start(f"tandem-server keygen {use} {use}.key").ends()
