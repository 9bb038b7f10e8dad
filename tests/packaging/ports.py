"""Checks another platform's build from outside. tests/ports/CMakeLists.txt gives the arguments."""

import json
import os
import re
import shutil
import sys
import tempfile
import urllib.request
from collections.abc import Callable
from pathlib import Path
from typing import Any

from common import HERE, Waiter, c_functions, expect, expect_equal, run, running

NAME, LINUX, PORT, LIBRARY, OBJDUMP, *EMULATOR = sys.argv[1:]
WINDOWS = LIBRARY.endswith(".dll")
LISTENING = r"listening on (\S+)\s"


def linux(program: str) -> list[object]:
    return [Path(LINUX, program)]


def ported(program: str) -> list[object]:
    return [*EMULATOR, Path(PORT, program + (".exe" if WINDOWS else ""))]


def entities_in(file: str) -> Any:
    return json.loads(Path(file).read_text())["entities"]


def check_library() -> None:
    """It exports the C API alone, and needs only the system's libraries."""
    headers = run(OBJDUMP, "--private-headers", LIBRARY)
    if WINDOWS:
        exports = re.findall(r"(?m)^\t\[ *\d+\] (\S+)$", headers.split("[Ordinal/Name Pointer] Table")[1])
        needs = re.findall(r"DLL Name: (\S+)", headers)
        system = r"(?i)(advapi32|kernel32|msvcrt|winmm|ws2_32)\.dll"
    else:
        exports = run("nm", "--dynamic", "--defined-only", "--just-symbols", LIBRARY).split()
        needs = re.findall(r"NEEDED +(\S+)", headers)
        system = r"(ld-linux.*|lib(c|m|gcc_s|stdc\+\+))\.so\.\d+"
    expect_equal(sorted(exports), c_functions())
    expect(needs and all(re.fullmatch(system, name) for name in needs), needs)


def mirror(server: list[object], demo: list[object], while_serving: Callable[[Waiter], None] = lambda _: None) -> None:
    """A client at 5% loss must end with the server's world."""
    with running(*server, "--listen", "127.0.0.1:0", "--ticks", 300, "--dump", "server.json") as await_server:
        address = await_server(LISTENING)[1]
        with running(*demo, "--headless", "--connect", address, "--loss", 0.05, "--latency", 20, "--dump",
                     "client.json") as await_demo:
            while_serving(await_server)
            await_demo("1 of 1 clients synced, with 0 desyncs")
        await_server(None)
    world = entities_in("server.json")
    expect(world, "the world is empty")
    expect_equal(entities_in("client.json"), world)


def check_client() -> None:
    mirror(linux("tandem-server"), ported("tandem-demo"))


def check_server() -> None:
    """It serves a Linux client, holds its store and its admin port alone, and saves what Linux can open."""
    server = ported("tandem-server")
    file = Path("wörld ☃.db").resolve()
    store = f"Z:{file}" if WINDOWS else file

    def while_serving(await_server: Waiter) -> None:
        admin = await_server(r"http://(\S+)\s")[1]
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"http://{admin}/healthz") as reply:
            expect_equal(reply.read(), b"ok\n")
        second = [*server, "--listen", "127.0.0.1:0", "--ticks", 1]
        expect("another server is using it" in run(*second, "--store", store, fails=True))
        expect("it is in use" in run(*second, "--admin", admin, fails=True))

    run(*server, "--check", "--store", store)
    run(*server, shutil.copy(HERE / "world.toml", "wörld ☃.toml"), "--check")
    mirror([*server, "--store", store, "--admin", "127.0.0.1:0"], linux("tandem-demo"), while_serving)
    expect(file.exists(), os.listdir())

    run(*server, "backup", "--store", store, "backup.db")
    run(*server, "restore", "--store", "restored.db", "backup.db")
    run(*server, "export", "--store", "restored.db", "port.json")
    run(*linux("tandem-server"), "export", "--store", file, "linux.json")
    expect_equal(Path("port.json").read_bytes(), Path("linux.json").read_bytes())
    for each, path in [(server, "restored.db"), (linux("tandem-server"), str(file))]:
        printed = run(*each, "--store", path, "--listen", "127.0.0.1:0", "--ticks", 1)
        expect(re.search(r"loaded [1-9]\d* entities", printed), printed)
    expect("without PostgreSQL" in run(*server, "--store", "postgresql://127.0.0.1:1/game", fails=True))


with tempfile.TemporaryDirectory(prefix="tandem-") as scratch:
    os.chdir(scratch)
    globals()["check_" + NAME]()
