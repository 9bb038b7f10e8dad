#!/usr/bin/python3
"""Drives the inspector in headless Chromium. Usage: inspector_test.py FOLDER_OF_PROGRAMS [unittest's arguments]"""

import http.client
import http.server
import json
import os
import re
import shutil
import signal
import sys
import threading
import time
import unittest
import urllib.request

from selenium import webdriver  # type: ignore
from selenium.common.exceptions import StaleElementReferenceException  # type: ignore
from selenium.webdriver.chrome.service import Service  # type: ignore
from selenium.webdriver.common.action_chains import ActionChains  # type: ignore
from selenium.webdriver.common.keys import Keys  # type: ignore

from programs import InFolder

MARKUP = '<img src=x onerror="document.title=1">'

WORLD = """
[properties]
position = { type = "vec3", precision = 0.01 }
name = "string"
health = "int32"
serial = "uint64"
plan = { type = "string", audience = "server" }

[types.sheep]
[types.farmer]
[types.'<b>wolf']
actions = [{ action = "wander", property = "position", radius = 2, speed = 1 }]

[[entities]]
id = 1
type = "<b>wolf"
properties = { position = [0, 0, 0], name = '%s', health = 50, plan = "dinner" }

[[spawns]]
type = "sheep"
count = 99999
properties = { position = [2000, 0, 0] }
scatter = [1900, 0, 1000]

[player]
type = "farmer"
properties = { position = [10, 0, 10] }
[interest]
radius = 30
""" % MARKUP

SMALL_WORLD = """
[properties]
position = { type = "vec3", precision = 0.01 }
name = "string"
health = "int32"
wool = "uint8"
gold = { type = "uint32", audience = "owner" }

[types.sheep]
[types.wolf]
[types.farmer]

[[entities]]
id = 1
type = "wolf"
properties = { position = [0, 0, 0], name = "Big Bad", health = 50, gold = 25 }

[[spawns]]
type = "sheep"
count = 150
properties = { position = [500, 300, 0], health = 10 }
scatter = [50, 50, 0]

[player]
type = "farmer"
properties = { position = [10, 0, 0], gold = 5 }
[interest]
radius = 30
"""

USERS = ["76561198000000001", "18446744073709551615"]


def wait_for(condition, what):
    deadline = time.monotonic() + 90
    while time.monotonic() < deadline:
        try:
            if result := condition():
                return result
        except StaleElementReferenceException:
            pass
        time.sleep(0.05)
    raise AssertionError(f"gave up waiting for {what}")


def program(name):
    path = shutil.which(name)
    assert path, f"{name} is not installed; ./dev test installs it"
    return path


def open_browser():
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    for flag in ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-background-networking",
                 "disable-component-update", "disable-sync", "disable-dev-shm-usage", "window-size=1440,1000",
                 "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]:
        options.add_argument("--" + flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # It does not start as root otherwise.
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    return webdriver.Chrome(service=Service(program("chromedriver")), options=options)


class Proxy(http.server.ThreadingHTTPServer):
    """Stands before a server as nginx would: when it cannot reach it, it answers 502 with a page of HTML."""

    class Handler(http.server.BaseHTTPRequestHandler):
        server: "Proxy"

        def forward(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            del self.headers["Accept-Encoding"]
            connection = http.client.HTTPConnection(self.server.target.removeprefix("http://"), timeout=60)
            try:
                connection.request(self.command, self.path, body or None, dict(self.headers))
                reply = connection.getresponse()
                status, kind, body = reply.status, reply.headers["Content-Type"], reply.read()
            except (OSError, http.client.HTTPException):
                status, kind, body = 502, "text/html", b"<h1>502 Bad Gateway</h1>"
            connection.close()
            self.send_response_only(status)
            self.send_header("Content-Type", kind)
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_POST = do_PATCH = do_DELETE = forward

    request_queue_size = 64

    def __init__(self, target):
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.target = target
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def handle_error(self, request, address):
        if not isinstance(sys.exception(), ConnectionError):  # A page that is reloaded hangs up on its calls.
            super().handle_error(request, address)

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Visit(InFolder):
    """A browser, and the means to run a server in a folder of its own."""

    browser: webdriver.Chrome

    def setUp(self):
        super().setUp()
        self.resize(1280, 800)

    def tearDown(self):
        self.browser.get("about:blank")
        self.assertEqual([entry for entry in self.browser.get_log("browser") if entry["source"] != "network"], [])

    def resize(self, width, height):
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                                     {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})

    def serve(self, world, arguments=""):
        (self.folder / "world.toml").write_text(world)
        self.server = self.start(f"tandem-server world.toml --listen 0 --admin 0 {arguments}")
        self.address = self.server.address()
        self.url = self.server.printed(r"(?<=the admin port is )\S+(?= )")
        self.token = (self.folder / "admin.token").read_text().strip()

    def serve_users(self):
        self.make_keys()
        self.serve(SMALL_WORLD, "--store world.db --key server.key --ticket-key ticket.key.pub")
        keys = "--signing-key ticket.key --server-key server.key.pub"
        for number, user in enumerate(USERS, 1):
            self.start(f"tandem-server ticket {user} --user {user} {keys}").ends()
            self.join(f"--ticket {user}", as_client=number)

    def join(self, arguments="", as_client=1):
        self.start(f"tandem-demo --headless --connect {self.address} --seconds 300 {arguments}")
        wait_for(lambda: self.api(f"entities?q=owner:{as_client}")["matched"], "the client to join")

    def changes(self):
        """What has been done through the admin port, as the server's log has it."""
        return re.findall("admin: (.*)", self.server.output())

    def api(self, path):
        request = urllib.request.Request(f"{self.url}/api/{path}")
        request.add_header("Authorization", f"Bearer {self.token}")
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
            return json.load(reply)

    def values_of(self, entity):
        return self.api(f"entities/{entity}")["properties"]

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def one(self, selector):
        first_shown = "return [...document.querySelectorAll(arguments[0])].find((found) => found.checkVisibility())"
        return wait_for(lambda: self.browser.execute_script(first_shown, selector), selector)

    def expect(self, selector, pattern):
        wait_for(lambda: re.search(pattern, self.one(selector).text), f"{pattern} in {selector}")

    def type(self, selector, text):
        self.one(selector).send_keys(Keys.CONTROL, "a", Keys.NULL, Keys.BACKSPACE, text)

    def expect_value(self, name, text):
        wait_for(lambda: self.one(f"[name={name}]").get_attribute("value") == text, f"{name} to be {text}")

    def double_click(self, selector):
        """Slowly enough for the page to change between the two clicks."""
        box = self.one(selector).rect
        for count in (1, 2):
            for kind in ("mousePressed", "mouseReleased"):
                self.browser.execute_cdp_cmd("Input.dispatchMouseEvent", {
                    "type": kind, "button": "left", "clickCount": count,
                    "x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2})
            time.sleep(0.3)

    def is_in_view(self, selector):
        """Whether its centre is on the screen, and neither scrolled away nor covered."""
        return self.browser.execute_script("""
            const {x, y, width, height} = arguments[0].getBoundingClientRect();
            return arguments[0].contains(document.elementFromPoint(x + width / 2, y + height / 2));""",
                                           self.one(selector))

    def open(self, url):
        self.browser.get(url)
        self.one("#token")
        self.browser.execute_script("token.value = arguments[0]; token.form.requestSubmit()", self.token)
        self.one(".result")


class LargeWorld(Visit):
    def log_in(self):
        self.browser.get(self.url)
        self.type("#token", "not-the-token" + Keys.ENTER)
        self.expect("#login-note", "refused")
        self.type("#token", self.token + Keys.ENTER)
        self.expect("#matched", "^100,000 entities")

    def browse_the_map(self):
        self.expect("#map-note", "100,000 here, shown by density")
        self.assertEqual(self.one("#axes").get_attribute("value"), "position: x, z")
        self.one("#next").click()
        self.expect("#results", "^101\n")
        self.assertEqual(len(self.all(".result")), 100)

    def find_and_edit(self):
        self.type("#search", "health>")
        self.expect("#matched", "between numbers")
        self.type("#search", "health>20")
        self.expect("#matched", "^1 entity")
        self.expect("#map-note", "^1 here")
        self.expect(".result", re.escape(MARKUP))
        self.one("#fit").click()
        wait_for(lambda: self.one("#map").click() or self.all("[name=health]"), "a click on the dot to select it")
        self.expect("#entity-title", "<b>wolf 1")

        self.type("[name=health]", "lots" + Keys.ENTER)
        self.expect("#toast", "health: expected int32")
        self.type("[name=health]", "77" + Keys.ENTER)
        self.expect("#last-change", "from 50 to 77")
        self.one("#absent").send_keys("serial")
        self.one("#add").click()
        self.type("[name=serial]", "18446744073709551615" + Keys.ENTER)
        self.expect("#last-change", "Changed serial")
        self.assertEqual(self.values_of(1)["serial"], "18446744073709551615")
        self.assertEqual(self.values_of(1)["health"], 77)
        self.one("[title='Remove health']").click()
        self.expect("#matched", "^0 entities")
        self.type("#search", "")

    def see_as_a_client_and_kick_it(self):
        self.join()
        self.one("[name=plan]")
        self.one(".see").click()
        self.expect("#matched", "^2 entities that client 1 sees")
        self.expect("#map-note", "^2 here")
        wait_for(lambda: self.all("[name=name]") and not self.all("[name=plan]"), "the secret to be hidden")
        self.expect("#by-property", r"position\s+\d+ B/s")
        self.expect("#by-type", "<b>wolf")
        self.expect("#tick-note", r"median \d")

        self.one("#clients .danger").click()
        self.one("#yes").click()
        self.server.printed("client 1 left: ")
        self.expect("#matched", "^100,000 entities$")

    def spawn_and_destroy(self):
        self.one("#spawn").click()
        self.expect("#entity-title", r"sheep \d{6}")
        self.expect("#matched", "^100,001 entities")
        self.one("#destroy").click()
        self.one("#yes").click()
        self.expect("#matched", "^100,000 entities")

    def test_a_visit(self):
        self.serve(WORLD)
        self.log_in()
        self.browse_the_map()
        self.find_and_edit()
        self.see_as_a_client_and_kick_it()
        self.assertEqual(self.all("b, img[src=x]"), [])
        self.spawn_and_destroy()

        fetched = self.browser.execute_script("return performance.getEntriesByType('resource').map(({name}) => name)")
        self.assertEqual([name for name in fetched if not name.startswith(self.url)], [])
        self.server.terminate()
        self.server.ends()
        self.expect("#outage", "does not answer")

    def test_an_overloaded_server_shows_its_bandwidth(self):
        wandering = '[types.sheep]\nactions = [{ action = "wander", property = "position", radius = 9, speed = 9 }]'
        self.serve(WORLD.replace("[types.sheep]", wandering).replace("99999", "30000"), "--tick-rate 1000")
        self.join()
        self.open(self.url)
        self.expect("#state", "overrunning")
        self.expect("#by-property", r"position\s+[\d.]+ k?B/s")
        self.expect("#by-type", "<b>wolf")


class SmallWorld(Visit):
    def test_a_slip_changes_nothing_more_and_can_be_undone(self):
        self.serve(SMALL_WORLD)
        self.open(self.url)
        before = self.values_of(1)
        self.one(".result").click()
        self.one("#absent").send_keys(Keys.DOWN, Keys.UP, Keys.DOWN)
        for text in ["null", " null ", "", "1, 2"]:
            self.type("[name=health]", text + Keys.ENTER)
            self.expect("#toast", "health: expected int32")
        self.one("[name=health]").send_keys(Keys.ESCAPE)
        self.double_click("#destroy")
        self.one("#no").click()
        self.one("#destroy").send_keys(Keys.ENTER)
        ActionChains(self.browser).send_keys(Keys.ENTER).perform()
        self.assertEqual((self.changes(), self.all("dialog[open]")), ([], []))

        self.double_click("[title='Remove name']")
        self.expect("#last-change", 'Removed name .*Big Bad.* from wolf 1')
        self.type("[name=health]", "7" + Keys.ENTER)
        self.expect("#last-change", "from 50 to 7")
        self.one("#add").click()
        self.expect("#last-change", "Added wool")
        self.double_click("#spawn")
        self.expect("#last-change", "Spawned sheep")
        for held in (False, True, True, True):
            self.browser.execute_cdp_cmd("Input.dispatchKeyEvent", {
                "type": "keyDown", "key": "Enter", "text": "\r", "windowsVirtualKeyCode": 13, "autoRepeat": held})
            time.sleep(0.1)
        wait_for(lambda: self.api("status")["entities"] >= 153, "the held key to spawn")
        self.assertEqual([line.split()[0] for line in self.changes()], ["edited"] * 3 + ["spawned"] * 2)

        self.expect("#last-change", f"Spawned sheep {self.changes()[-1].split()[2].rstrip(':')}")
        for _ in range(5):
            shown = self.one("#last-change").text
            self.one("#undo").click()
            wait_for(lambda: self.all("#last-change")[0].text != shown, "the undo")
        self.assertEqual((self.values_of(1), self.api("status")["entities"]), (before, 151))

    def test_a_change_of_text_that_could_not_be_put_back_asks_first(self):
        self.serve(SMALL_WORLD.replace("Big Bad", r"Ren\uFFFD"))  # As the API spells a name in Latin-1.
        self.open(self.url)
        self.one(".result").click()
        self.one("[title='Remove name']").click()
        self.expect("#question", "Remove name of wolf 1")
        self.one("#no").click()
        self.type("[name=name]", "Rene" + Keys.ENTER)
        self.expect("#question", "Replace name of wolf 1")
        self.assertEqual(self.changes(), [])
        self.one("#yes").click()
        wait_for(lambda: not self.all("input.edited"), "the change")
        self.assertEqual(self.values_of(1)["name"], "Rene")
        self.assertFalse(self.all("#undo")[0].is_displayed())

    def test_an_outage_is_shown_and_a_restart_cancels_what_was_open(self):
        self.serve(SMALL_WORLD)
        self.join()
        proxy = self.enterContext(Proxy(self.url))
        self.open(proxy.url)
        self.one(".result").click()
        self.one("[name=health]")

        self.server.send_signal(signal.SIGSTOP)
        self.expect("#state", "not live")
        self.expect("#outage", "gone silent")  # So the page did not wait for its call to be given up.
        self.one("[title='Remove health']").click()
        self.expect("#toast", "Nothing was changed")
        self.server.send_signal(signal.SIGCONT)
        self.expect("#state", "^live|overrunning")
        self.assertEqual(self.changes(), [])

        self.type("#search", "wolf")
        self.one("#clients .danger").click()
        self.expect("#question", "Kick client 1")
        self.server.kill()
        self.expect("#outage", "502")
        self.expect("#state", "not live")
        self.serve(SMALL_WORLD)
        self.join()
        proxy.target = self.url
        self.expect("#toast", "restarted")
        self.expect("#matched", "^1 entity")
        self.assertEqual(self.all("dialog[open]"), [])

        # This time the page's timers are stopped, as in a tab that has slept, so only the server can refuse the kick.
        self.one("#clients .danger").click()
        self.browser.execute_script("Object.defineProperty(document, 'hidden', {value: true}); window.isOld = true")
        self.server.kill()
        self.serve(SMALL_WORLD)
        self.join()
        proxy.target = self.url
        self.one("#yes").click()
        wait_for(lambda: not self.browser.execute_script("return window.isOld"), "the page to start afresh")
        self.assertEqual((self.changes(), len(self.api("clients")["clients"])), ([], 1))

    def test_searches_answer_and_what_is_picked_comes_into_view(self):
        self.serve(SMALL_WORLD)
        self.join()
        self.open(self.url)
        for search, answer in [("health < 20", "^150 entities"), ("helth<20", 'no property "helth"'),
                               ("type:Wolf", "^1 entity"), ("gold=25 ", "^1 entity")]:
            self.type("#search", search)
            self.expect("#matched", answer)
        self.one(".see").click()
        self.expect("#matched", "^0 entities that client 1 sees")
        self.expect("#map-note", "^0 here")

        self.one("#spawn").click()
        self.expect("#entity-title", "sheep")
        self.expect("#matched", "^153 entities, from")
        self.assertTrue(self.is_in_view(".result[aria-current=true]"))

        self.type("#search", "wolf")
        self.expect("#matched", "^1 entity")
        self.expect("#map-note", "^1 here")
        self.one("#fit").click()
        self.one(".result").click()
        self.expect("#entity-title", "wolf 1")
        self.type("#search", "health=10")
        self.expect("#matched", "^150 entities")
        self.expect("#map-note", "^0 here")
        self.one(".result").click()
        self.expect("#map-note", r"^[1-9]\d* here")

    def test_users_are_told_apart_and_edited_while_offline_on_any_screen(self):
        self.serve_users()
        self.open(self.url)
        self.expect("#clients", USERS[1])
        for width in (1280, 800, 390):
            self.resize(width, 800)
            self.one(".result").click()
            wait_for(lambda: self.is_in_view("[name=position]"), "the editor to come into view")
            self.assertGreater(self.one("[name=position]").rect["width"], 200)
            cut_short = self.browser.execute_script("""
                return [...document.querySelectorAll('html, #clients span, .value span, #editor button')]
                    .filter((part) => part.scrollWidth > part.clientWidth).map((part) => part.textContent)""")
            self.assertEqual(cut_short, [], width)

        self.resize(390, 2000)  # Selenium would not scroll a button out from under the Undo bar.
        self.one("#user-tab").click()
        self.type("#user", "99" + Keys.ENTER)
        self.expect("#user-note", "no user 99")
        self.one("#clients .link").click()
        self.expect("#user-note", "Online")
        self.one("#clients .danger").click()
        self.expect("#question", USERS[0])
        self.one("#yes").click()
        self.expect("#user-note", "Offline, with 1 saved entity")
        self.one("#saved .result").click()
        self.expect("#entity-note", f"Saved with user {USERS[0]}")

        def saved():
            return [entity["properties"]["gold"] for entity in self.api(f"users/{USERS[0]}")["entities"]]

        self.type("[name=gold]", "900" + Keys.ENTER)
        self.expect("#last-change", "from 5 to 900")
        self.assertEqual(saved(), [900])
        self.one("#undo").click()
        self.expect_value("gold", "5")
        self.assertEqual(saved(), [5])
        self.one("#destroy").click()
        self.one("#yes").click()
        self.expect("#user-note", "0 saved entities")


def setUpModule():
    Visit.browser = open_browser()
    unittest.addModuleCleanup(Visit.browser.quit)


if __name__ == "__main__":
    unittest.main()
