"""Headless Chromium, driven through its DevTools pipe so that no socket is opened."""

import json
import os
import select
import subprocess
from contextlib import contextmanager

_FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --remote-debugging-pipe --window-size=1400,860"
)
_DRAWN = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


@contextmanager
def browser(profile):
    flags = [*_FLAGS.split(), f"--user-data-dir={profile}", *["--no-sandbox"] * (os.geteuid() == 0), "about:blank"]
    # Chromium listens on descriptor 3 and answers on 4.
    command = ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", *flags]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        try:
            yield Page(process)
        finally:
            process.terminate()


class Page:
    """One tab, with the ``requests`` and ``errors`` of the file that it last opened."""

    def __init__(self, process):
        self._process, self._unread, self._sent, self._session = process, b"", 0, {}
        self.requests, self.errors, self._loaded = [], [], False
        target = self.send("Target.createTarget", url="about:blank")
        self._session = self.send("Target.attachToTarget", flatten=True, **target)
        for domain in ("Network", "Runtime", "Log", "Page"):
            self.send(f"{domain}.enable")

    def send(self, method, **params):
        self._sent += 1
        message = {"id": self._sent, "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(message).encode() + b"\0")
        while (answer := self._next()).get("id") != self._sent:
            pass
        return answer["result"]

    def _next(self):
        while b"\0" not in self._unread:
            assert select.select([self._process.stdout], [], [], 120)[0], "Chromium does not answer"
            more = self._process.stdout.read(1 << 20)
            assert more, "Chromium has stopped, or is not on PATH"
            self._unread += more
        text, _, self._unread = self._unread.partition(b"\0")
        message = json.loads(text)
        method, params = message.get("method"), message.get("params")
        if method == "Network.requestWillBeSent" and not params["request"]["url"].startswith("data:"):
            self.requests.append(params["request"]["url"])
        if method == "Runtime.exceptionThrown" or (method == "Log.entryAdded" and params["entry"]["level"] == "error"):
            self.errors.append(params)
        self._loaded |= method == "Page.loadEventFired"
        return message

    def open(self, path):
        self.requests, self.errors, self._loaded = [], [], False
        self.send("Page.navigate", url=path.as_uri())
        while not self._loaded:
            self._next()

    def value(self, expression):
        """What an expression gives once the page has been drawn."""
        answer = self.send(
            "Runtime.evaluate", expression=f"{_DRAWN}.then(() => {expression})", awaitPromise=True, returnByValue=True
        )
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def drag(self, selector, across, down):
        box = self.value(f"document.querySelector({selector!r}).getBoundingClientRect().toJSON()")
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        for kind, moved in (("mousePressed", 0), ("mouseMoved", 1), ("mouseReleased", 1)):
            self.send(
                "Input.dispatchMouseEvent",
                type=kind,
                x=x + moved * across,
                y=y + moved * down,
                button="left",
                clickCount=1,
            )

    def click(self, selector):
        self.drag(selector, 0, 0)
