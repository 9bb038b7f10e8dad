"""The parts of the benchmark. Each runs some programs, and gives the tables of one section of docs/performance.md."""

import functools
import json
import lzma
import os
import platform
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import chart
from tables import Table, Tables, show

Figures = dict[str, float]

ROOT = Path(__file__).resolve().parents[2]
COLYSEUS = ROOT / "tests/bench/colyseus"
LINKS = "ideal", "internet"
REAL = ("--udp", "--link", "internet")
# Real ticks take real time. This warm-up is long enough for Tandem to learn its codes and for Node to compile.
BRIEF = ("--warmup", "120", "--ticks", "60")
MISSED = "Polls that the clients missed, %"

# DDNet's snapshot codec on these traces, on the ideal link. It is not run here.
DDNET_BYTES = {
    "crowd_corridor": 453_086,
    "quakeworld_4on4": 1_031_409,
    "rocketleague_3v3": 1_106_928,
    "traffic_songdo": 88_054,
}
# By workload or trace, for the ideal link and the internet link.
BYTE_TARGETS = {"arena": (750, 1600), "idle": (160, None), "world": (30, 52), "nexuiz_opening": (90_000, 185_000)}

# The steps that tests/engine/bench/c_bench.cpp and each binding's benchmark take.
BINDING_STEPS = {
    "set": "Server: set a position",
    "write": "The same, in bulk",
    "step": "Move an entity in a simulation's step",
    "list": "Set a whole list, for each element",
    "create": "Create an entity",
    "send": "Send an event",
    "answer": "Take a command, and reply later",
    "receive": "Client: receive a move",
    "get": "Read an interpolated position",
    "read": "The same, read in bulk",
    "spawn": "Receive a spawn and show it",
    "removal": "Receive a removal and show it",
    "event": "Receive an event and show it",
    "ask": "Ask, and take the reply",
    "fire": "Predict a spawn that rides on the player, until it is confirmed",
    "rollback": "A frame that rolls back, for each entity and replayed tick",
    "replay": "Replay: open a recording and play it, for each move",
}


class Failure(Exception):
    """It ends one part, and the others go on."""


def execute(*command: str | Path) -> str:
    print("running", *command, file=sys.stderr)
    try:
        done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    except OSError as error:
        raise Failure(f"cannot start {command[0]}: {error.strerror}") from error
    if done.returncode != 0:
        raise Failure(f"{' '.join(map(str, command))} ended with status {done.returncode}\n{done.stdout[-2000:]}")
    return done.stdout


@functools.cache
def install_colyseus() -> None:
    execute("npm", "install", "--prefix", COLYSEUS, "--no-package-lock", "--ignore-scripts", "--no-audit", "--no-fund",
            "--prefer-offline", "--loglevel=error")


def check_same_game(ours: Figures, theirs: Figures) -> None:
    if ours["world_digest"] != theirs["world_digest"]:
        raise Failure("the world digests differ; walkers.cpp and colyseus/walkers.js must play the same game")


def median_of(runs: list[Figures], figure: str) -> float:
    return statistics.median(run[figure] for run in runs)


def ratio_of(over: list[Figures], top: str, under: list[Figures], bottom: str) -> float:
    return statistics.median(first[top] / second[bottom] for first, second in zip(over, under))


def sentence(text: str) -> str:
    return text[0].upper() + text[1:]


class Bench:
    """Runs the programs, and keeps what the parts find beyond their tables."""

    def __init__(self, programs: Path, trace_folder: Path | None, repeats: int) -> None:
        self.programs = programs
        self.trace_folder = trace_folder
        self.repeats = repeats
        self.targets = Table()
        self.notes: list[str] = []
        self.bytes_compared: dict[str, chart.Pair] = {}
        self.times_compared: dict[str, chart.Pair] = {}

    def tandem(self, *arguments: str | Path) -> Any:
        return json.loads(execute(self.programs / "tandem-bench", *arguments, "--json"))

    def real(self, workload: str, threads: int, *arguments: str) -> Figures:
        run: Figures = self.tandem(workload, *REAL, *BRIEF, "--threads", str(threads), *arguments)
        return run | {"missed_percent": 100 * run["ticks_missed_by_clients"] / run["ticks"]}

    def colyseus(self, *arguments: str) -> Figures:
        install_colyseus()
        run: Figures = json.loads(execute("node", "--expose-gc", COLYSEUS / "main.js", *arguments))
        if not run["mirror_ok"]:
            raise Failure("a mirror of Colyseus's was wrong")
        return run

    def program(self, name: str) -> Tables:
        return Tables().read(execute(self.programs / f"tandem-{name}-bench"))

    def aim(self, label: str, value: float, *, most: float | None = None, least: float | None = None) -> None:
        for sign, bound, is_met in ("≤", most, value <= (most or 0)), ("≥", least, value >= (least or 0)):
            if bound is not None:
                self.targets.add(label, "Measured", value)
                self.targets.add(label, "Target", f"{sign} {show(bound)}")
                self.targets.add(label, "Verdict", "met" if is_met else "MISSED")

    def draw(self) -> str | None:
        if not (self.bytes_compared and self.times_compared):
            return None
        return chart.draw([chart.Panel("Bytes to a client in a tick", "B", self.bytes_compared),
                           chart.Panel("Server time in a real tick of arena", "ms", self.times_compared)])


def times(bench: Bench) -> Tables:
    """The runs take turns, so that a change in the machine's load falls on both sides of each ratio."""
    rounds = [(bench.real("arena", 1), bench.real("arena", 2), bench.colyseus("arena", "--tls", *BRIEF),
               bench.real("world", 2)) for _ in range(bench.repeats)]
    alone, arena, colyseus, world = (list(runs) for runs in zip(*rounds))
    check_same_game(arena[0], colyseus[0])
    tables = Tables()
    table = tables["A tick over encrypted UDP, at 5% loss"]
    for row, runs, game in (("1,000 movers, all seen by 100 clients: Tandem, on two threads", arena, "game_thread_ms"),
                            ("The same on one thread", alone, "game_thread_ms"),
                            ("The same in Colyseus, over TLS with no loss", colyseus, "server_ms"),
                            ("100,000 entities, 1,000 clients: Tandem, on two threads", world, "game_thread_ms")):
        table.add(row, "The game's thread, ms", median_of(runs, game))
        table.add(row, "All threads, ms", median_of(runs, "server_ms"))
        table.add(row, "Bytes to a client", median_of(runs, "bytes_per_client_tick"))
        if runs is not colyseus:
            table.add(row, "Bare ENet, ms", median_of(runs, "bare_enet_ms"))
            table.add(row, MISSED, median_of(runs, "missed_percent"))
        spread = [run["server_ms"] for run in runs]
        bench.notes.append(f"{row}: all threads took from {show(min(spread))} to {show(max(spread))} ms.")
    for name, figure, of_enet, of_colyseus in (("game's thread", "game_thread_ms", 0.6, 0.25),
                                               ("all threads", "server_ms", 1.5, 0.6)):
        bench.aim(f"world: {name} ÷ bare ENet", ratio_of(world, figure, world, "bare_enet_ms"), most=of_enet)
        bench.aim(f"arena: {name} ÷ Colyseus", ratio_of(arena, figure, colyseus, "server_ms"), most=of_colyseus)
        bench.times_compared[name] = chart.Pair(median_of(arena, figure), median_of(colyseus, "server_ms"))
    return tables


def workloads(bench: Bench) -> Tables:
    tables = Tables()
    table = tables["In memory"]
    for name in "arena", "idle", "world":
        runs = {f"Tandem, {link}": bench.tandem(name, "--link", link) for link in LINKS}
        # A tick of Colyseus's world takes so long that it plays only a few.
        short = (name, "--warmup", "5", "--ticks", "15") if name == "world" else (name,)
        ideal = runs["Tandem, ideal"]
        theirs = runs["Colyseus, ideal"] = bench.colyseus(*short)
        check_same_game(bench.tandem(*short) if name == "world" else ideal, theirs)
        figures = {"bytes_per_client_tick": "bytes to a client in a tick", "server_ms": "server ms in a tick"}
        figures |= {"client_ms": "client ms in a tick"} if name == "arena" else {}
        figures |= {"memory_per_entity": "bytes of server memory for an entity"} if name == "world" else {}
        for figure, label in figures.items():
            for column, run in runs.items():
                table.add(f"`{name}`, {label}", column, run[figure])
        for link, most in zip(LINKS, BYTE_TARGETS[name]):
            bench.aim(f"{name}, {link}: bytes", runs[f"Tandem, {link}"]["bytes_per_client_tick"], most=most)
        bench.bytes_compared[name] = chart.Pair(ideal["bytes_per_client_tick"], theirs["bytes_per_client_tick"])
    bench.aim("world: memory for an entity", ideal["memory_per_entity"], most=300)
    return tables


def play_trace(bench: Bench, path: Path) -> list[float]:
    """Gives the total bytes on each link."""
    with tempfile.TemporaryDirectory() as folder:
        if path.suffix == ".xz":
            shutil.copy(path.with_suffix("").with_suffix(".json"), folder)
            packed, path = path, Path(folder, path.stem)
            path.write_bytes(lzma.decompress(packed.read_bytes()))
        return [bench.tandem("trace", path, "--link", link)["total_bytes"] for link in LINKS]


def traces(bench: Bench) -> Tables:
    assert bench.trace_folder
    paths = sorted([*bench.trace_folder.glob("*.csv"), *bench.trace_folder.glob("*.csv.xz")])
    if not paths:
        raise Failure(f"there is no NAME.csv or NAME.csv.xz in {bench.trace_folder}")
    tables = Tables()
    table = tables["Bytes in all"]
    shares: dict[str, list[float]] = {}
    for path in paths:
        name = path.name.removesuffix(".xz").removesuffix(".csv")
        try:
            totals = play_trace(bench, path)
        except (OSError, lzma.LZMAError) as error:
            raise Failure(f"{path}: {error}") from error
        for link, total, most in zip(LINKS, totals, BYTE_TARGETS.get(name, (None, None))):
            table.add(f"`{name}`", f"Tandem, {link}", total)
            bench.aim(f"{name}, {link}: bytes", total, most=most)
            if name in DDNET_BYTES:
                shares.setdefault(link, []).append(total / DDNET_BYTES[name])
        if name in DDNET_BYTES:
            table.add(f"`{name}`", "DDNet, ideal", DDNET_BYTES[name])
    for (link, each), highest in zip(shares.items(), (0.41, 0.56)):
        table.add("Tandem ÷ DDNet, geometric mean", f"Tandem, {link}", statistics.geometric_mean(each))
        bench.aim(f"traces, {link} ÷ DDNet", statistics.geometric_mean(each), most=highest)
    return tables


def published(bench: Bench) -> Tables:
    tables = Tables()
    table = tables["Bytes for an update, Tandem's own / on the wire"]
    for name, ticks, row, vendor in (
            ("bodies", 3600, "250 tumbling, colliding bodies", "Reactor: 1.3 / 2.0"),
            ("physics", 3600, "The same with velocity and spin", ""),
            ("objects", 300, "2,000 moving objects, 50 clients", "PurrNet: 7.8, and 14 ms")):
        runs = [bench.tandem(name, "--link", link, "--ticks", str(ticks)) for link in LINKS]
        for link, run in zip(LINKS, runs):
            table.add(row, sentence(link), run["bytes_per_update"], run["wire_bytes_per_update"])
        table.add(row, "Server ms", runs[0]["server_ms"])
        table.add(row, "Its vendor's figures", vendor)
        if name == "bodies":
            bench.aim("bodies: bytes on the wire", runs[0]["wire_bytes_per_update"], most=1.5)
    return tables


def capacity(bench: Bench) -> Tables:
    """The clients need more time than the server, so larger crowds are played at a slower pace."""
    tables = Tables()
    for thousands, rate in (2, 12), (4, 6):
        run = bench.real("world", 2, "--scale", str(thousands), "--tick-rate", str(rate))
        row = f"{thousands},000 clients among {thousands}00,000 entities, at {rate} Hz"
        for column, figure in (("The game's thread, ms", "game_thread_ms"), ("All threads, ms", "server_ms"),
                               (MISSED, "missed_percent")):
            tables["A real tick, on two threads"].add(row, column, run[figure])
    short = "world", "--warmup", "8", "--ticks", "15"
    small, alone, helped = (bench.tandem(*short, "--scale", scale, "--threads", threads)
                            for scale, threads in (("1", "1"), ("10", "1"), ("10", "2")))
    for row, run in (("1,000 clients among 100,000 entities", small), ("10,000 among 1,000,000", alone),
                     ("The same on two threads", helped)):
        tables["A tick in memory"].add(row, "Elapsed ms", run["wall_ms"])
        tables["A tick in memory"].add(row, "Server memory, MB", run["memory_per_entity"] * run["entities"] / 1e6)
    bench.aim("world × 10: one thread ÷ two", alone["wall_ms"] / helped["wall_ms"], least=1.5)
    return tables


def scenes(bench: Bench) -> Tables:
    tables = Tables()
    table = tables["Scene"]
    runs = bench.tandem("scenes")
    table.add("`world`", "What happens", "A steady tick, for comparison")
    table.add("`world`", "Mean ms", runs[0]["steady_world_ms"])
    for run in runs:
        row = f"`{run['scene']}`"
        table.add(row, "What happens", sentence(run["description"]))
        table.add(row, "Mean ms", run["mean_ms"])
        table.add(row, "Worst ms", run["worst_ms"])
        bench.aim(f"{run['scene']}: worst tick ÷ world's", run["worst_ratio"], most=10)
        if "whole_view_seconds" in run:
            table.add(row, "Seconds to whole views", run["whole_view_seconds"])
            bench.aim(f"{run['scene']}: seconds to whole views", run["whole_view_seconds"], most=3)
    return tables


def features(bench: Bench) -> Tables:
    tables = Tables()
    table = tables["Server ms, median / worst, by entities"]
    for scale in 0.01, 0.1, 1:
        for run in bench.tandem("features", "--scale", str(scale), "--warmup", "0", "--ticks", "1"):
            table.add(sentence(run["description"]), round(100_000 * scale), run["median_ms"], run["worst_ms"])
            if scale == 1:
                table.add(sentence(run["description"]), "Bytes to a client", run["bytes_per_client_tick"])
    return tables


def model(bench: Bench) -> Tables:
    tables = bench.program("model")
    table = next(iter(tables.values()))
    ours, *maps = table.columns
    for row in table.rows:
        for column in maps:
            bench.aim(f"{row}: {column} ÷ Tandem", table.number(row, column) / table.number(row, ours),
                      least=5 if "find" in row else 3)
    return tables


def bindings(bench: Bench) -> Tables:
    measured = bench.program("c")
    for port in "dotnet", "godot", "web":
        measured.read(execute(ROOT / "dev", "port", port, "--bench"))
    steps = measured.pop("bindings")
    tables = Tables()
    for step, row in BINDING_STEPS.items():
        for language, cell in steps.rows[step].items():
            tables["ns for each, among 100 / 1,000 / 10,000"].add(row, language, *cell)
    tables.update(measured)
    return tables


def store(bench: Bench) -> Tables:
    tables = Tables().read(execute(ROOT / "tests/store/bench", bench.programs))
    table = next(iter(tables.values()))
    bench.aim("world: % that SQLite adds", table.number("Added to the game's thread, %", 100_000), most=15)
    bench.aim("Seconds to load a million entities", table.number("Loading, s", 1_000_000), most=5)
    printed = execute(ROOT / "server/examples/zones/demo", bench.programs, "20", "200")
    median, slow, _ = map(float, re.findall(r"(\d+) ms at", printed))
    hand_offs = tables["200 bots walk between two zones"]
    hand_offs.add("A hand-off's pause, ms", "Median", median)
    hand_offs.add("A hand-off's pause, ms", "99th percentile", slow)
    bench.aim("A hand-off's pause, 99th percentile", slow, most=250)
    return tables


def machine(_: Bench) -> Tables:
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    tables = Tables()
    for row, text in (("Processor", f"{processor[1] if processor else platform.machine()}, {os.cpu_count()} cores"),
                      ("System", platform.freedesktop_os_release()["PRETTY_NAME"]),
                      ("Compiler", execute("c++", "--version").splitlines()[0]),
                      ("Node, for Colyseus", execute("node", "--version").strip())):
        tables["Measured on"].add(row, "", text)
    return tables


def program(name: str) -> Callable[[Bench], Tables]:
    return lambda bench: bench.program(name)


PARTS: dict[str, Callable[[Bench], Tables]] = {
    "times": times, "bytes": workloads, "traces": traces, "published": published, "capacity": capacity,
    "scenes": scenes, "features": features, "motion": program("motion"), "recording": program("recording"),
    "model": model, "bindings": bindings, "store": store, "admin": program("admin"), "programs": program("programs"),
    "machine": machine,
}
