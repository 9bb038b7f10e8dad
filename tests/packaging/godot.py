"""Checks the packed add-on as a user gets it, in projects outside the checkout. `./dev port godot` runs this."""

import json
import os
import re
import shutil
import struct
import sys
import tempfile
from pathlib import Path
from typing import Any

from common import ROOT, expect, expect_equal, run, running

GODOT, BUILD, PROGRAMS, *CHOSEN = sys.argv[1:]
BINDING = ROOT / "sdk/bindings/godot"
NAME = "Zoë Ж李م🎲"

WARNINGS = """assert_always_false assert_always_true confusable_identifier confusable_local_declaration
    confusable_local_usage incompatible_ternary int_as_enum_without_cast integer_division narrowing_conversion
    redundant_await shadowed_global_identifier shadowed_variable shadowed_variable_base_class standalone_expression
    unassigned_variable unreachable_code untyped_declaration unused_local_constant unused_parameter
    unused_private_class_variable unused_signal unused_variable""".split()
# A game reads an entity's properties as members, which no type declares. The add-on itself has no such excuse.
ADDON_WARNINGS = "unsafe_call_argument unsafe_cast unsafe_method_access unsafe_property_access".split()


def godot(project: Path, *arguments: object) -> list[object]:
    return [GODOT, "--headless", "--path", project, *arguments]


def run_cleanly(*command: object) -> str:
    printed = run(*command)
    expect(not re.search("ERROR|WARNING", printed), printed)
    return printed


def project(source: str) -> Path:
    """A copy of the project with the add-on dropped in, which the editor has opened once."""
    copy = Path(Path(source).name).resolve()
    if not copy.exists():
        shutil.copytree(BINDING / source, copy)
        shutil.unpack_archive(Path(BUILD, "tandem-godot.zip"), copy)
        # Godot 4.6 crashes on leaving if an import without a window is the first to find any extension.
        (copy / ".godot").mkdir()
        (copy / ".godot/extension_list.cfg").write_text("res://addons/tandem/tandem.gdextension\n")
        run_cleanly(*godot(copy, "--import", "--quiet"))
    return copy


def suite(name: str, *arguments: object) -> list[object]:
    return godot(project("tests/project"), "--script", f"{name}.gd", "--", *arguments)


def visit(address: str, name: str) -> dict[str, float]:
    """Has a C++ client join the example. Gives how far to the right it saw each player."""
    printed = run(Path(BUILD, "bin/godot-guest"), address, name)
    return {player: float(x) for player, x in re.findall(r"sees (.*) at (\S+)", printed)}


def check_library() -> None:
    """It comes with the notices, exports its entry alone, and needs only the system's libraries."""
    library, = project("example").glob("addons/tandem/*.so")
    run("diff", "--recursive", ROOT / "notices", library.parent / "notices")
    expect_equal(run("nm", "--dynamic", "--defined-only", "--just-symbols", library).split(), ["tandem_godot_init"])
    needs = re.findall(r"NEEDED +(\S+)", run("objdump", "--private-headers", library))
    expect(all(re.fullmatch(r"(ld-linux.*|lib(c|m|gcc_s|stdc\+\+))\.so\.\d+", name) for name in needs), needs)


def check_scripts() -> None:
    """Godot's warnings are errors, and the manual quotes the example."""
    for source, scripts, warnings in (("example", "res://", WARNINGS), ("tests/project", "res://", WARNINGS),
                                      ("example", "res://addons/tandem", WARNINGS + ADDON_WARNINGS)):
        folder = project(source)
        settings = ['directory_rules={"res://addons": 1}', *(f"{warning}=2" for warning in warnings)]
        override = folder / "override.cfg"
        override.write_text("[debug]\n" + "".join(f"gdscript/warnings/{line}\n" for line in settings))
        run_cleanly(*godot(folder, "--script", BINDING / "tests/lint.gd", "--", scripts))
        override.unlink()

    example = "".join(script.read_text() for script in BINDING.glob("example/*.gd"))
    tutorial = (ROOT / "docs/godot.md").read_text().split("## Reference")[0]
    blocks = re.findall(r"(?s)```gdscript\n(.*?)```", tutorial)
    expect(blocks and all(block in example for block in blocks), *blocks)


def check_native() -> None:
    """`./dev lint` covers the other units, which need no header of Godot's."""
    run("clang-tidy-16", "-p", BUILD, "--quiet", BINDING / "native/extension.cpp", BINDING / "native/variant.cpp")


def check_api() -> None:
    printed = run(*suite("api"))
    expect("Passed" in printed and "leaked" not in printed, printed)


def check_arena() -> None:
    """A Godot client plays the sample game on a bad link, and ends with the server's values."""
    def as_floats(text: str) -> Any:
        return json.loads(text, parse_float=lambda number: struct.unpack("f", struct.pack("f", float(number)))[0])

    project("tests/project")
    with running(Path(PROGRAMS, "tandem-server"), "--listen", "127.0.0.1:0", "--ticks", 600, "--dump",
                 "server.json") as await_server:
        printed = run_cleanly(*suite("arena", await_server(r"listening on (\S+)\s")[1], NAME))
        await_server(None)
    played, mirror = printed.split("World: ")
    world = as_floats(Path("server.json").read_text())["entities"]
    expect(any(entity["properties"].get("name") == NAME for entity in world.values()), world)
    expect_equal(as_floats(mirror.splitlines()[0]), world)
    print(*played.splitlines()[2:], f"{len(world)} entities are as on the server", sep="\n")


def check_example() -> None:
    """In a window, it hosts a second Godot and a C++ client, and a key moves a player. With SCREENSHOT
    set to a path, it has ImageMagick take the manual's picture."""
    example = project("example")
    with running("Xvfb", "-displayfd", 1, "-screen", 0, "640x360x24", "-nolisten", "tcp") as await_display:
        os.environ["DISPLAY"] = ":" + await_display(r"(?m)^(\d+)\n")[1]
        window = [GODOT, "--path", example, "--audio-driver", "Dummy", "--max-fps", 20, "--"]
        with running(*window, "name=Zoë", "listen=127.0.0.1:0") as await_host:
            address = "127.0.0.1:" + await_host(r"port (\d+)\s")[1]
            await_host("Playing")
            with running(*window, "name=Ярослав", f"join={address}") as await_guest:
                await_guest("Playing")
                before = visit(address, "Mira")
                expect_equal(set(before), {"Zoë", "Ярослав", "Mira"})
                if picture := os.environ.get("SCREENSHOT"):
                    run("import", "-window", "root", picture)
                run("xdotool", "mousemove", 320, 180, "keydown", "Right")
                expect(any(visit(address, NAME)["Ярослав"] > before["Ярослав"] for _ in range(30)), "It stood still")
                run("xdotool", "keyup", "Right")
                for await_program in await_host, await_guest:
                    printed = await_program("(?s).+")[0]
                    expect("ERROR" not in printed, printed)


def check_headless() -> None:
    """The example is a dedicated server too."""
    with running(*godot(project("example"), "--", "listen=127.0.0.1:0")) as await_host:
        address = "127.0.0.1:" + await_host(r"port (\d+)\s")[1]
        expect_equal(list(visit(address, NAME)), [NAME])
        await_host(f"{NAME} joined")


def check_bench() -> None:
    """It only prints: a time is no test."""
    print(run_cleanly(*suite("bench")))


CHECKS = {name.removeprefix("check_"): check for name, check in globals().items() if name.startswith("check_")}
expect(set(CHOSEN) <= set(CHECKS), "The checks are:", *CHECKS)
with tempfile.TemporaryDirectory(prefix="tandem-") as scratch:
    os.chdir(scratch)
    os.environ.update({f"XDG_{kind}_HOME": f"{scratch}/{kind}" for kind in ("CACHE", "CONFIG", "DATA")})
    for name in CHOSEN or CHECKS:
        print("==", name, flush=True)
        CHECKS[name]()
print("All passed")
