#!/usr/bin/python3
"""Uses the commands for a store as a shell's user does. Usage: subcommands_test.py FOLDER_OF_PROGRAMS"""

import json
import signal
import sqlite3
import unittest

from programs import InFolder, wait_until


class Subcommands(InFolder):
    def setUp(self) -> None:
        super().setUp()
        (self.folder / "etc").mkdir()
        (self.folder / "etc/world.toml").write_text('server.store = "w.db"\n[[entities]]\n[[entities]]\n')
        self.start("tandem-server etc/world.toml --listen 0 --ticks 1").ends()

    def test_they_use_the_world_file_s_store_unless_told_another(self) -> None:
        self.start("tandem-server etc/world.toml backup b.db").ends(0, "2 entities backed up")
        self.start("tandem-server etc/world.toml restore b.db").ends(0, "etc/w.db.replaced-1")
        self.start("tandem-server zones", TANDEM_WORLD_FILE="etc/world.toml").ends(0, '"main"')
        self.start("tandem-server etc/world.toml export w.json", TANDEM_STORE="other.db").ends(1, "other.db")
        self.start("tandem-server etc/world.toml export w.json --store etc/w.db", TANDEM_STORE="other.db").ends()
        self.start("tandem-server etc/world.toml --store other.db zones").ends(1, "other.db")
        self.start("tandem-server export x.json").ends(2, "name the store")
        self.start("tandem-server export etc/world.toml x.json").ends(2, "world file goes before the command")

    def test_a_dash_is_a_pipe_or_is_refused(self) -> None:
        self.shell("tandem-server etc/world.toml export - | tee w.json | tandem-server import --store new.db -").ends()
        self.assertEqual(len(json.loads((self.folder / "w.json").read_text())["entities"]), 2)
        self.shell("tandem-server export --store new.db - | cmp - w.json").ends()
        self.shell("head -n 2 w.json | tandem-server import --store cut.db -").ends(1, "end of input")
        self.shell("tandem-server etc/world.toml export - >/dev/full").ends(1, "cannot write the standard output")
        for arguments in "etc/world.toml backup -", "keygen server -", "--check --dump -", "--check --store -":
            self.start(f"tandem-server {arguments}").ends(2, '"-" is not a file')
        self.assertFalse((self.folder / "-").exists())

    def test_an_interrupted_export_leaves_no_file(self) -> None:
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
            signal.signal(number, signal.SIG_DFL)  # A child inherits a signal that is ignored.
            lock = sqlite3.connect(self.folder / "etc/w.db")
            lock.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")
            export = self.start("tandem-server etc/world.toml export w.json")
            wait_until(lambda: list(self.folder.glob("w.json*")))
            export.send_signal(number)
            lock.close()
            export.ends(-number)
            self.assertEqual(list(self.folder.glob("w.json*")), [])


if __name__ == "__main__":
    unittest.main()
