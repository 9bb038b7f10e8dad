"""What check.py and ports.py share."""

import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent

Waiter = Callable[[str | None], Any]


def expect(holds: object, *shown: object) -> None:
    if not holds:
        raise AssertionError("\n".join(map(str, shown)))


def expect_equal(printed: object, expected: object) -> None:
    expect(printed == expected, "Expected:", expected, "Printed:", printed)


def run(*command: object, fails: bool = False, **options: Any) -> str:
    """Gives what it printed."""
    done = subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                          timeout=800, **options)
    expect((done.returncode != 0) == fails, command, f"exit status {done.returncode}", done.stdout)
    return done.stdout


@contextmanager
def running(*command: object) -> Iterator[Waiter]:
    """Gives a function that waits until the program has printed a pattern, and gives the match. Given None, it waits
    until the program has ended well."""
    with tempfile.NamedTemporaryFile("r") as output:
        with open(output.name, "w") as sink:
            process = subprocess.Popen(list(map(str, command)), stdout=sink, stderr=sink)

        def await_pattern(pattern: str | None) -> re.Match[str] | None:
            deadline = time.monotonic() + 60
            while True:
                ended = process.poll() is not None
                printed = Path(output.name).read_text()
                if pattern is None and ended:
                    expect(process.returncode == 0, command, f"exit status {process.returncode}", printed)
                    return None
                if pattern and (match := re.search(pattern, printed)):
                    return match
                expect(not ended and time.monotonic() < deadline, command, f"did not print {pattern}", printed)
                time.sleep(0.05)

        try:
            yield await_pattern
        finally:
            process.kill()
            process.wait()


def c_functions() -> list[str]:
    headers = "".join(path.read_text() for path in (ROOT / "sdk/include/tandem/c").glob("*.h"))
    return sorted(re.findall(r"(?m)^\w[\w *]* (tandem_\w+)\(", headers))
