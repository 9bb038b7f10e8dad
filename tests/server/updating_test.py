#!/usr/bin/python3
"""Follows docs/recipes/updating.md. Usage: updating_test.py FOLDER_OF_PROGRAMS"""

import json
import re
import shutil
import unittest

from programs import ROOT, InFolder

EXAMPLE = ROOT / "server/examples/town"
PAGE = (ROOT / "docs/recipes/updating.md").read_text()
ANY_PORT = "export TANDEM_LISTEN=0\n"


class Updating(InFolder):
    def setUp(self) -> None:
        super().setUp()
        shutil.copytree(EXAMPLE, self.folder, dirs_exist_ok=True)
        opening, visit, *self.steps = re.findall(r"```sh\n(.*?)```\n(?:\n```text\n(.*?)```)?", PAGE, re.S)
        server = self.shell(ANY_PORT + opening[0].replace("tandem-server town.toml", "exec tandem-server town.toml"))
        self.shell(visit[0].replace("--headless", f"--headless --connect {server.address()}")).ends()
        server.terminate()
        server.ends()

    def saved(self) -> dict[str, dict]:
        self.shell("rm -f town.json; tandem-server export --store town.db town.json").ends()
        entities = json.loads((self.folder / "town.json").read_text())["entities"]
        return {each["id"]: each["properties"] for each in entities}

    def test_each_step_prints_what_the_page_says_and_the_last_undoes_the_patch(self) -> None:
        before = self.saved()
        worlds = []
        for commands, lines in self.steps:
            program = self.shell(ANY_PORT + commands)
            for line in lines.splitlines() or [""]:
                program.ends(0, line)
            worlds.append(self.saved())
        checked, patched, restored = worlds
        self.assertEqual(checked, before)
        self.assertEqual(patched["2"]["price"], {"float": 15})
        self.assertEqual(patched["3"]["name"], {"string": "Baker"})
        self.assertEqual(patched["1000003"]["coins"], {"uint32": 25})
        self.assertEqual(restored, before)

    def test_a_forgotten_was_stops_the_start_until_the_values_are_given_up(self) -> None:
        patched = self.folder / "town-patched.toml"
        patched.write_text(patched.read_text().replace(', was = "gold"', "").replace("coins = 25", ""))
        server = "tandem-server town-patched.toml --store town.db --listen 0 --ticks 1"
        for flag in "", " --check", " --drop health":
            self.start(server + flag).ends(2, "has saved values: entity 1000003 of user 42")
        self.start(server + " --drop health,gold").ends(0, "drop what is saved as 'gold'")
        self.assertNotIn("gold", self.saved()["1000003"])
        self.start(server + " --reset-content").ends()

    def test_a_game_in_cpp_goes_on_from_the_same_store(self) -> None:
        self.start("example-town town-patched.toml --store town.db --check").ends(0, "would change 'price'")
        self.start("example-town town-patched.toml --store town.db --listen 0 --ticks 1").ends(0, "with 3 entities")
        self.assertEqual(self.saved()["1000003"]["coins"], {"uint32": 25})

    def test_the_page_quotes_the_example(self) -> None:
        sources = re.sub(r"\n +", "\n", "".join(file.read_text() for file in EXAMPLE.iterdir()))
        blocks = re.findall(r"```(?:cpp|toml)(\n.*?)```", PAGE, re.S)
        self.assertEqual([block for block in blocks if block not in sources], [])
        self.assertTrue(blocks)


unittest.main()
