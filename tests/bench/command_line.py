#!/usr/bin/env python3
"""Times the command line on worlds of three sizes. It is built as tandem-programs-bench, beside the programs."""

import http.client
import json
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

PROGRAMS = Path(__file__).resolve().parent
SIZES = [1_000, 10_000, 100_000]
RUNS = 3
DECLARATIONS = """
[properties]
position = { type = "vec3", precision = 0.01 }
health = "int32"
name = "string"
items = "list<string>"

[types.villager]
"""


def write_worlds(count: int) -> None:
    """Writes the same entities as a spreadsheet and as TOML, and a patch that renames `health` and changes each one."""
    dice = random.Random(count)
    rows = [(round(dice.uniform(0, 900), 2), round(dice.uniform(0, 900), 2), dice.randrange(500), f"villager {number}")
            for number in range(count)]
    renamed = DECLARATIONS.replace('health = "int32"', 'life = { type = "int32", was = "health" }')
    for world, declarations, column, gain in ("world", DECLARATIONS, "health", 0), ("patched", renamed, "life", 10):
        Path(f"{world}.csv").write_text(f"position.x,position.y,{column},name,items\n" + "".join(
            f'{x},{y},{health + gain},{name},"[""bread"", ""rope""]"\n' for x, y, health, name in rows))
        Path(f"{world}.toml").write_text(declarations + f'[[csv]]\nfile = "{world}.csv"\ntype = "villager"\n')
    Path("listed.toml").write_text(DECLARATIONS + "".join(
        f'[[entities]]\ntype = "villager"\nproperties = {{ position = [{x}, {y}, 0], health = {health}, '
        f'name = "{name}", items = ["bread", "rope"] }}\n' for x, y, health, name in rows))


def run(command: str) -> None:
    program, *arguments = command.split()
    done = subprocess.run([PROGRAMS / program, *arguments], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{command} failed:\n{done.stderr}")


def milliseconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return 1000 * (time.perf_counter() - start)


def time_commands(count: int) -> None:
    """Takes the world through each command in turn. A # stands for the number of the run."""
    serve = "tandem-server world.toml --listen 0 --ticks 1"
    commands = {
        "`--check`, with the entities listed in TOML": "tandem-server listed.toml --check",
        "The same, with them in a CSV file, as from here on": "tandem-server world.toml --check",
        "Start and `--dump`": f"{serve} --dump first#.json",
        "Start and `--record`": f"{serve} --record match#.tandem",
        "`tandem-demo --replay --dump`": "tandem-demo --headless --replay match#.tandem --dump replayed#.json",
        "Start and first save": f"{serve} --store first#.db",
        "`export`": "tandem-server export --store first#.db world#.json",
        "`import`": "tandem-server import --store second#.db world#.json",
        "`backup`": "tandem-server backup --store second#.db backup#.db",
        "`restore`": "tandem-server restore --store second#.db backup#.db",
        "Restart and `--dump`": f"{serve} --store second#.db --dump again#.json",
        "`--check` of a patch that renames a property and changes every row":
            "tandem-server patched.toml --check --store second#.db",
        "Restart with that patch, and `--dump`":
            f"{serve.replace('world', 'patched')} --store second#.db --dump patched#.json",
    }
    for name, command in commands.items():
        median = statistics.median(milliseconds(run, command.replace("#", str(number))) for number in range(RUNS))
        print(f"Elapsed ms, by entities | {name} | {count} | {median}")
    first, replayed, again, patched = (json.loads(Path(f"{name}0.json").read_text())["entities"]
                                       for name in ("first", "replayed", "again", "patched"))
    # A new store issues other IDs than a server with none.
    if len(first) != count or list(first.values()) != list(again.values()) or len(replayed) != count:
        sys.exit("the world did not come back as it was")
    expected = {key: entity["properties"]["health"] + 10 for key, entity in again.items()}
    if {key: entity["properties"]["life"] for key, entity in patched.items()} != expected:
        sys.exit("the patch did not take effect")


def time_offline_user(count: int) -> None:
    """Gives a hundredth of the exported entities to a user, and reaches them through the admin port."""
    world = json.loads(Path("world0.json").read_text())
    owned = world["entities"][:count // 100]
    for entity in owned:
        entity["user"] = "7"
    Path("user.json").write_text(json.dumps(world))
    run("tandem-server import --store user.db user.json")
    command = [f"{PROGRAMS}/tandem-server", *"world.toml --listen 0 --ticks 900 --store user.db --admin 0".split()]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as server:
        assert server.stdout
        log = ""
        while "listening on" not in log:
            log += server.stdout.readline() or sys.exit(f"the server did not start:\n{log}")
        port = http.client.HTTPConnection(re.findall(r"admin port is http://(\S+)", log)[0], timeout=30)
        headers = {"Authorization": f"Bearer {Path('admin.token').read_text().strip()}",
                   "Content-Type": "application/json"}

        def request(method: str, path: str, body: str | None) -> None:
            port.request(method, path, body, headers)
            reply = port.getresponse()
            if (text := reply.read()) and reply.status != 200:
                sys.exit(f"{method} {path} failed: {text.decode()}")

        try:
            for method, path, body in (("GET", "/api/users/7", None),
                                       ("PATCH", "/api/users/7/entities/#", '{"properties": {"health": 1}}'),
                                       ("DELETE", "/api/users/7/entities/#", None)):
                median = statistics.median(milliseconds(request, method, path.replace("#", entity["id"]), body)
                                           for entity in owned[:9])
                print(f"ms to the reply, by an offline user's entities | `{method} {path}` | {len(owned)} | {median}")
        finally:
            server.terminate()


def main() -> None:
    for count in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            write_worlds(count)
            time_commands(count)
            time_offline_user(count)


if __name__ == "__main__":
    main()
