#!/usr/bin/python3
"""Joins a real server with the tickets of server/examples/login. Usage: login_test.py FOLDER_OF_PROGRAMS"""

import base64
import json
import re
import textwrap
import unittest
import urllib.error
import urllib.request

from programs import ROOT, InFolder, Program

EXAMPLE = ROOT / "server/examples/login"
LARGEST_USER = str(2**64 - 1)


class Login(InFolder):
    def setUp(self) -> None:
        super().setUp()
        self.make_keys()

    def start_server(self) -> Program:
        return self.start("tandem-server --listen 0 --key server.key --ticket-key ticket.key.pub")

    def start_service(self, user: object, address: str = "127.0.0.1:1") -> Program:
        (self.folder / "sessions.json").write_text(json.dumps({"open-sesame": user}))
        return self.start(["node", str(EXAMPLE / "login.js"), "0", address])

    def join(self, address: str, ticket: str) -> Program:
        (self.folder / "player.ticket").touch(0o600)
        (self.folder / "player.ticket").write_text(ticket)
        return self.start(f"tandem-demo --headless --connect {address} --ticket player.ticket")

    def mint(self, fields: str) -> Program:
        script = f"""import {{ mintTicket, readKey }} from "{(EXAMPLE / "ticket.js").as_uri()}";
            const serverKey = readKey("server.key.pub", "server-public");
            console.log(mintTicket(readKey("ticket.key", "ticket-secret"), {{ user: 7n, serverKey, {fields} }}));"""
        return self.start(["node", "--input-type=module", "--eval", script])

    def test_a_session_is_traded_for_a_ticket_that_admits_its_user_once(self) -> None:
        server = self.start_server()
        url = self.start_service(LARGEST_USER, server.address()).printed(r"http://\S+(?=\n)") + "/login"

        def log_in(token: str) -> dict[str, str]:
            request = urllib.request.Request(url, method="POST", headers={"Authorization": f"Bearer {token}"})
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=60) as reply:
                return json.load(reply)

        with self.assertRaisesRegex(urllib.error.HTTPError, "401"):
            log_in("guess")
        first = log_in("open-sesame")
        self.join(**first)
        server.printed(f"client 1 is user {LARGEST_USER}\n")
        self.join(**first).ends(1, "the ticket has been used")
        self.join(**log_in("open-sesame"))
        server.printed(f"(?s)is user {LARGEST_USER}.*is user {LARGEST_USER}")

    def test_a_ticket_has_the_fields_that_the_server_s_own_command_writes(self) -> None:
        server = self.start_server()
        address = server.address()
        data = "é" * 256
        ticket = self.mint(f'data: "{data}", lifetimeSeconds: 86400').printed(r"\S+(?=\n)")
        self.join(address, ticket + "=")  # As other languages pad base64.
        server.printed("is user 7\n")

        self.start(f"tandem-server ticket own --user 7 --data {data} --lifetime 86400 --signing-key ticket.key "
                   "--server-key server.key.pub").ends()
        texts = ticket, (self.folder / "own").read_text().strip()
        ours, own = (base64.urlsafe_b64decode(text + "==") for text in texts)
        for start, end in (0, 3), (19, 59), (67, -64):
            self.assertEqual(ours[start:end], own[start:end])

    def test_a_user_of_the_example_game_keeps_one_hero_through_a_restart(self) -> None:
        dumps = []
        for _ in range(2):
            server = self.start("example-heroes --listen 0 --store world.db --key server.key "
                                "--ticket-key ticket.key.pub")
            address = server.address()
            self.start("tandem-server ticket own --user 7 --signing-key ticket.key --server-key server.key.pub").ends()
            self.start(f"tandem-demo --headless --connect {address} --ticket own --seconds 0.5 --dump seen.json").ends()
            dumps.append(json.loads((self.folder / "seen.json").read_text())["entities"])
            server.terminate()
            server.ends()
        self.assertEqual([entity["type"] for entity in dumps[0].values()], ["hero"])
        self.assertEqual(dumps[0].keys(), dumps[1].keys())

    def test_mistakes_are_refused_by_name(self) -> None:
        self.mint(f'data: "{"é" * 257}"').ends(1, "RangeError: a ticket's data")
        self.start_service(76561198000000001).ends(1, "Error: sessions.json")
        (self.folder / "ticket.key.pub").replace(self.folder / "server.key.pub")
        self.start_service("1").ends(1, "server.key.pub does not hold a server-public key")

    def test_a_client_names_what_is_wrong_with_a_ticket_s_layout(self) -> None:
        good = base64.urlsafe_b64decode(self.mint("").printed(r"\S+(?=\n)"))
        for offset, wrong, fault in [(0, b"TT2", "begin with TT1"),
                                     (19, bytes(8), "a user other than 0"),
                                     (59, b"\xff" * 8, "between the years"),
                                     (67, good[67:71][::-1], "from 1 second to 24 hours"),
                                     (71, bytes(513 + 64), "135 to 647 bytes")]:
            ticket = base64.urlsafe_b64encode(good[:offset] + wrong + good[offset + len(wrong):]).decode()
            self.join("127.0.0.1:1", ticket).ends(1, fault)

    def test_the_recipe_quotes_the_example(self) -> None:
        source = "".join(file.read_text() for file in EXAMPLE.glob("*.js"))
        blocks = re.findall(r"(?s)```js\n(.*?)```", (ROOT / "docs/recipes/login.md").read_text())
        self.assertTrue(blocks)
        for block in blocks:
            self.assertTrue(block in source or textwrap.indent(block, "  ") in source, block)


if __name__ == "__main__":
    unittest.main()
