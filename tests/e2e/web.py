"""HTTP requests, and a real browser to make them."""

import base64
import json
import os
import signal
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPMessage
from urllib.parse import urlsplit

from devtools import toolchain
from devtools.servers.ports import LOOPBACK, free_port
from devtools.waiting import wait_until

# Whatever Firefox would fetch for itself goes to a proxy on a closed port of this machine.
OFFLINE = {"network.proxy.type": 1, "network.proxy.socks": LOOPBACK, "network.proxy.socks_remote_dns": True}


@dataclass
class Reply:
    status: int
    headers: HTTPMessage
    text: str

    def json(self):
        return json.loads(self.text)


def fetch(url, method="GET", body=None, headers=None, auth=None):
    """A body that is not bytes is sent as JSON."""
    headers = dict(headers or {})
    if body is not None and not isinstance(body, bytes):
        body = json.dumps(body).encode()
        headers.setdefault("Content-Type", "application/json")
    if auth:
        headers["Authorization"] = "Basic " + base64.b64encode(":".join(auth).encode()).decode()
    parts = urlsplit(url)
    connection = HTTPConnection(parts.netloc, timeout=120)
    try:
        connection.request(method, url.partition(parts.netloc)[2], body, headers)
        response = connection.getresponse()
        return Reply(response.status, response.headers, response.read().decode())
    finally:
        connection.close()


class Page:
    """A WebDriver session."""

    def __init__(self, session):
        self._session = session

    def command(self, path, body=None):
        reply = fetch(self._session + path, "GET" if body is None else "POST", body)
        assert reply.status == 200, reply.text
        return reply.json()["value"]

    def open(self, url):
        self.command("/url", {"url": url})

    def evaluate(self, expression):
        return self.command("/execute/sync", {"script": f"return {expression}", "args": []})


@contextmanager
def firefox(folder):
    programs = toolchain.browser() / "bin"
    port = free_port()
    driver = f"http://{LOOPBACK}:{port}"
    command = [programs / "geckodriver", "--host", LOOPBACK, "--port", str(port), "--websocket-port", str(free_port())]
    env = os.environ | {"HOME": str(folder), "TMPDIR": str(folder), "LD_LIBRARY_PATH": str(programs.parent / "lib")}
    options = {
        "binary": str(programs / "FirefoxApp" / "firefox"),
        "args": ["-headless"],
        "prefs": OFFLINE | {"network.proxy.socks_port": free_port()},
    }

    def is_listening():
        try:
            return fetch(f"{driver}/status")
        except ConnectionError:
            return None

    with (
        (folder / "geckodriver.log").open("w") as log,
        subprocess.Popen(command, env=env, stdout=log, stderr=log, start_new_session=True) as process,
    ):
        try:
            wait_until(is_listening)
            capabilities = {"capabilities": {"alwaysMatch": {"moz:firefoxOptions": options}}}
            yield Page(f"{driver}/session/" + Page(driver).command("/session", capabilities)["sessionId"])
        finally:
            os.killpg(process.pid, signal.SIGKILL)
