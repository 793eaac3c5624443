"""Headless Chromium and Firefox, driven by the WebDriver commands that both know.

Chromium takes them through chromedriver, and Firefox through its own Marionette server. Both listen
on a free loopback port, and are kept from the network.
"""

import contextlib
import http.client
import json
import os
import pathlib
import re
import shutil
import socket
import subprocess
import tempfile
import time

KEYS = {
    "Backspace": "\ue003",
    "Tab": "\ue004",
    "Enter": "\ue007",
    "Escape": "\ue00c",
    "End": "\ue010",
    "Home": "\ue011",
    "Left": "\ue012",
    "Up": "\ue013",
    "Right": "\ue014",
    "Down": "\ue015",
}


def wait_for(condition, what, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited in vain for {what}")
        time.sleep(0.05)
    return result


class Browser:
    """What a reader can do. A subclass starts its browser and sends it the commands."""

    def open(self, path, fragment=""):
        self.command("Navigate", url="about:blank")
        self.command("Navigate", url=pathlib.Path(path).resolve().as_uri() + fragment)

    def run(self, script, *arguments):
        return self.command("ExecuteScript", script=script, args=arguments)

    def resize(self, width, height):
        """Sets the size of the page, which is less than that of the window."""
        margins = self.run("return [outerWidth - innerWidth, outerHeight - innerHeight]")
        self.command("SetWindowRect", width=width + margins[0], height=height + margins[1])
        wait_for(lambda: self.run("return innerWidth") == width, "the new size")
        self.settle()

    def settle(self):
        """Lets the page answer a scroll or a change of size."""
        script = "requestAnimationFrame(() => requestAnimationFrame(() => arguments[0]()))"
        self.command("ExecuteAsyncScript", script=script, args=[])

    def press(self, *keys):
        """Each is one of KEYS, or else text to type."""
        typed = "".join(KEYS.get(key, key) for key in keys)
        steps = [{"type": kind, "value": key} for key in typed for kind in ("keyDown", "keyUp")]
        self.command("PerformActions", actions=[{"type": "key", "id": "keys", "actions": steps}])

    def point(self, x, y, click):
        steps = [{"type": "pointerMove", "x": int(x), "y": int(y), "duration": 0}]
        steps += [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp") if click]
        actions = [{"type": "pointer", "id": "mouse", "actions": steps}]
        self.command("PerformActions", actions=actions)


class Chromium(Browser):
    ROUTES = {
        "Navigate": "POST /url",
        "Back": "POST /back",
        "Forward": "POST /forward",
        "Refresh": "POST /refresh",
        "ExecuteScript": "POST /execute/sync",
        "ExecuteAsyncScript": "POST /execute/async",
        "PerformActions": "POST /actions",
        "SetWindowRect": "POST /window/rect",
        "TakeScreenshot": "GET /screenshot",
    }

    def __init__(self, folder, cleanup):
        log = folder / "log"
        with log.open("w") as output:
            start(cleanup, ["chromedriver", "--port=0"], output)
        started = wait_for(lambda: re.search(r"successfully on port (\d+)", log.read_text()), log)
        self.server = http.client.HTTPConnection("127.0.0.1", int(started[1]))
        flags = """--headless --disable-gpu --disable-quic --no-first-run --disable-sync
            --disable-background-networking --disable-component-update""".split()
        flags += [f"--user-data-dir={folder}/profile", "--host-resolver-rules=MAP * ~NOTFOUND"]
        flags += ["--no-sandbox"] if os.geteuid() == 0 else []
        wanted = {"goog:chromeOptions": {"binary": shutil.which("chromium"), "args": flags}}
        session = self.request("POST", "/session", {"capabilities": {"alwaysMatch": wanted}})
        self.session = f"/session/{session['sessionId']}"
        cleanup.callback(self.request, "DELETE", self.session, None)

    def request(self, method, path, body):
        self.server.request(method, path, json.dumps(body) if method == "POST" else None)
        response = self.server.getresponse()
        value = json.load(response)["value"]
        if response.status != 200:
            raise RuntimeError(value["message"])
        return value

    def command(self, name, **parameters):
        method, path = self.ROUTES[name].split()
        return self.request(method, self.session + path, parameters)


class Firefox(Browser):
    # Marionette turns off updates and most other background work by itself.
    PREFERENCES = {
        "marionette.port": 0,
        "network.dns.disabled": True,
        "network.captive-portal-service.enabled": False,
        "network.connectivity-service.enabled": False,
        "datareporting.healthreport.uploadEnabled": False,
        "datareporting.policy.dataSubmissionEnabled": False,
        "datareporting.usage.uploadEnabled": False,
        "toolkit.telemetry.enabled": False,
        "app.normandy.enabled": False,
        "dom.push.connection.enabled": False,
        "services.settings.server": "data:,#remote-settings-dummy/v1",
    }

    def __init__(self, folder, cleanup):
        lines = [
            f"user_pref({json.dumps(k)}, {json.dumps(v)});" for k, v in self.PREFERENCES.items()
        ]
        (folder / "user.js").write_text("\n".join(lines))
        command = ["firefox-esr", "--headless", "--marionette", "--no-remote", "--profile", folder]
        start(
            cleanup, command, subprocess.DEVNULL, HOME=folder, MOZ_DISABLE_NONLOCAL_CONNECTIONS="1"
        )
        port = folder / "MarionetteActivePort"
        number = wait_for(lambda: port.exists() and port.read_text(), port)
        server = cleanup.enter_context(socket.create_connection(("127.0.0.1", int(number))))
        self.stream = server.makefile("rwb")
        self.receive()
        self.command("NewSession")

    def receive(self):
        size = b""
        while (byte := self.stream.read(1)).isdigit():
            size += byte
        return json.loads(self.stream.read(int(size)))

    def command(self, name, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{name}", parameters]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self.receive()
        if error:
            raise RuntimeError(error["message"])
        return result.get("value", result)


def start(cleanup, command, output, **environment):
    process = subprocess.Popen(command, stdout=output, stderr=output, env=os.environ | environment)
    cleanup.callback(process.wait)
    cleanup.callback(process.terminate)


@contextlib.contextmanager
def browser(name):
    """Gives "chromium" or "firefox", with a new profile."""
    with contextlib.ExitStack() as cleanup:
        folder = cleanup.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        yield {"chromium": Chromium, "firefox": Firefox}[name](pathlib.Path(folder), cleanup)
