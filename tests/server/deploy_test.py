#!/usr/bin/python3
"""Runs the command lines and variables of the files in deploy/. Usage: deploy_test.py FOLDER_OF_PROGRAMS

There is no systemd, Docker or cluster here. Their paths are moved into a scratch folder, and a server that really
listens is kept to loopback.
"""

import http.server
import json
import re
import shlex
import shutil
import subprocess
import threading
import unittest

import yaml  # type: ignore

from programs import PROGRAMS, ROOT, InFolder, Program, wait_until


class Installed(InFolder):
    def setUp(self) -> None:
        super().setUp()
        shutil.copytree(ROOT / "deploy", self.folder / "etc/tandem")
        (self.folder / "var/lib/tandem").mkdir(parents=True)
        self.default_store = self.folder / "var/lib/tandem/world.db"

    def read(self, name: str) -> str:
        text = (ROOT / "deploy" / name).read_text().replace("/usr/bin/tandem-server", "tandem-server")
        return re.sub(r"(/etc/tandem|/var/lib/tandem|/keys)\b", rf"{self.folder}\1", text.replace("\\\n", ""))

    def variables(self, pattern: str, text: str) -> dict[str, str]:
        words = shlex.split(" ".join(re.findall(pattern, text, re.M)))
        return {name: value for name, _, value in (word.partition("=") for word in words)}

    def set_in_world(self, lines: str) -> None:
        world = self.folder / "etc/tandem/world.toml"
        world.write_text(world.read_text().replace("[server]\n", f"[server]\n{lines}\n"))

    def run_image(self, arguments: str, **variables: str) -> Program:
        text = self.read("Dockerfile")
        entry_point = json.loads(re.findall(r"^ENTRYPOINT (.*)", text, re.M)[0])
        return self.start(entry_point + arguments.split(), **{**self.variables("^ENV (.*)", text), **variables})


class Unit(Installed):
    def run_unit(self) -> Program:
        text = self.read("tandem-server.service")
        return self.start(re.findall(r"^ExecStart=(.*)", text, re.M)[0], **self.variables("^Environment=(.*)", text))

    def test_it_saves_by_default(self) -> None:
        self.set_in_world("listen = 0\nadmin = 0\nticks = 1")
        self.run_unit().ends(0, f"saved the world to zone 'main' of {self.default_store}")

    def test_the_world_file_chooses_the_store_and_the_admin_port(self) -> None:
        self.set_in_world(f'listen = 0\nadmin = "localhost:0"\nticks = 1\nstore = "{self.folder}/mine.db"')
        self.run_unit().ends(0, "the admin port is http://localhost:")
        self.assertTrue((self.folder / "mine.db").exists())
        self.assertFalse(self.default_store.exists())

    def test_a_mistake_is_not_restarted(self) -> None:
        status = int(re.findall(r"^RestartPreventExitStatus=(.*)", self.read("tandem-server.service"), re.M)[0])
        world = self.folder / "etc/tandem/world.toml"
        ports = "server = { listen = 0, admin = 0 }\n"
        for text, cause in [('server.listen = "[::]:7777"', "--ticket-key"),
                            ('server.key = "absent.key"', "absent.key"),
                            ('server.signing_key = "absent.key"', "absent.key"),
                            ('server.record = "ball.toml"', "ball.toml exists"),
                            ('server.store = "absent/world.db"', "world.toml:1: server.store: cannot make"),
                            ('server.admin_token = "absent/token"', "server.admin_token: cannot make"),
                            ("[server", "world.toml:1"),
                            (f'{ports}properties.wool = "fluff"', "fluff"),
                            (f"{ports}entities = [{{ id = 1 }}, {{ id = 1 }}]", "has this ID")]:
            world.write_text(text)
            self.run_unit().ends(status, cause)

    def test_a_store_that_another_server_holds_is_tried_again(self) -> None:
        self.set_in_world("listen = 0\nadmin = 0")
        self.run_unit().address()
        self.run_unit().ends(1, "another server is using it")


class Image(Installed):
    def test_it_must_be_told_who_may_join_on_every_address(self) -> None:
        self.run_image("--check").ends(2, r"\"[::]:7777\" is not a loopback address")

    def test_it_saves_its_world_and_its_commands_find_that(self) -> None:
        self.run_image("--allow-anonymous --listen 0 --ticks 1").ends(0, f"of {self.default_store}")
        self.run_image("export -").ends(0, "The old well")
        self.run_image("keygen server server.key").ends()
        self.assertIn(f"VOLUME {self.default_store.parent}\n", self.read("Dockerfile"))

    def test_the_world_file_chooses_the_store_and_the_address(self) -> None:
        self.set_in_world(f'listen = 0\nticks = 1\nstore = "{self.folder}/mine.db"')
        self.run_image("").ends(0, "mine.db")
        self.run_image("backup b.db").ends()
        self.assertFalse(self.default_store.exists())

    def test_it_installs_the_libraries_that_the_server_needs(self) -> None:
        def output(*command: str) -> str:
            return subprocess.run(command, capture_output=True, text=True).stdout

        listed = re.findall(r"--no-install-recommends([^&]*)", self.read("Dockerfile"))[-1].split()
        installed = listed + re.findall(r"[\w.+-]+", output("dpkg-query", "-Wf", "${Depends} ", *listed))
        libraries = re.findall(r"NEEDED.*\[(.*)\]", output("readelf", "-d", str(PROGRAMS / "tandem-server")))
        needed = re.findall(r"(?m)^[^:]+", output("dpkg-query", "-S", *(f"*-linux-gnu/{name}" for name in libraries)))
        self.assertIn("libenet7", needed)
        self.assertEqual(set(needed) - set(installed), set())


class Sidecar(http.server.HTTPServer):
    """Stands in for Agones."""

    class Handler(http.server.BaseHTTPRequestHandler):
        server: "Sidecar"

        def do_GET(self) -> None:
            self.server.calls[self.path] = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"status": {"state": self.server.state}}).encode())

        do_POST = do_PUT = do_PATCH = do_GET

        def log_message(self, *_: object) -> None:
            pass

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.state = "Ready"
        self.calls: dict[str, bytes] = {}
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()


class Fleet(Installed):
    def setUp(self) -> None:
        super().setUp()
        pod = yaml.safe_load(self.read("fleet.yaml"))["spec"]["template"]["spec"]["template"]["spec"]
        variables = {entry["name"]: entry["value"] for entry in pod["containers"][0]["env"]}
        self.make_keys()
        keys = self.folder / "keys"
        keys.mkdir()
        shutil.copy(self.folder / "ticket.key.pub", keys)
        (keys / "admin.token").write_text("a-token-of-enough-length")
        for file in keys.iterdir():
            file.chmod(pod["volumes"][0]["secret"]["defaultMode"])

        self.sidecar = self.enterContext(Sidecar())
        self.addCleanup(self.sidecar.shutdown)
        self.assertIn("TANDEM_CLOSE_WHEN_EMPTY_SECONDS", variables)
        variables |= {"TANDEM_CLOSE_WHEN_EMPTY_SECONDS": "1", "AGONES_SDK_HTTP_PORT": str(self.sidecar.server_port)}
        self.server = self.run_image("--listen 0 --admin 0", **variables)
        self.server.printed("the server is ready")

    def expect_end(self) -> None:
        wait_until(lambda: "/shutdown" in self.sidecar.calls)
        self.server.terminate()
        self.server.ends(0, "nothing is being saved")
        self.assertFalse(self.default_store.exists())

    def test_a_match_ends_when_its_players_have_left(self) -> None:
        (self.folder / "match.pub").write_text(json.loads(self.sidecar.calls["/metadata/annotation"])["value"])
        self.start("tandem-server ticket t --user 1 --signing-key ticket.key --server-key match.pub").ends()
        self.start(f"tandem-demo --headless --connect {self.server.address()} --ticket t --seconds 2").ends()
        self.expect_end()
        self.assertRegex(self.server.output(), "(?s)is user 1.* left.*closing after")

    def test_a_match_that_nobody_joins_ends_but_only_once_it_is_allocated(self) -> None:
        for _ in range(3):  # It asks once a second.
            wait_until(lambda: self.sidecar.calls.pop("/gameserver", None) is not None)
        self.assertNotIn("closing", self.server.output())
        self.sidecar.state = "Allocated"
        self.expect_end()


if __name__ == "__main__":
    unittest.main()
