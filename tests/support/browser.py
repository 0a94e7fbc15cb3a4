"""Headless Chromium, driven through its DevTools pipe so that no socket is opened."""

import json
import os
import select
import subprocess
from contextlib import contextmanager

_FLAGS = (
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--remote-debugging-pipe",
    "--window-size=1400,860",
)
# Chromium listens on descriptor 3 and answers on 4.
_LAUNCH = 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1'
_END_OF_MESSAGE = b"\0"
_READ_BYTES = 1 << 20
_TIMEOUT_S = 120
_WHEN_DRAWN = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


@contextmanager
def browser(profile):
    """Start Chromium with its profile in a folder, and give one `Page`."""
    flags = [*_FLAGS, f"--user-data-dir={profile}"]
    if os.geteuid() == 0:
        flags.append("--no-sandbox")  # Chromium does not start as root without it
    command = ["sh", "-c", _LAUNCH, "sh", *flags, "about:blank"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        try:
            yield Page(process)
        finally:
            process.terminate()


class Page:
    """One tab, with the ``requests`` and ``errors`` of the file that it last opened."""

    def __init__(self, process):
        self.requests = []
        self.errors = []
        self._is_loaded = False
        self._process = process
        self._unread = b""
        self._last_id = 0
        self._session = {}
        target = self.send("Target.createTarget", url="about:blank")
        self._session = self.send("Target.attachToTarget", flatten=True, **target)
        for domain in ("Network", "Runtime", "Log", "Page"):
            self.send(f"{domain}.enable")

    def open(self, path):
        """Go to a file, and wait until it has loaded."""
        self.requests = []
        self.errors = []
        self._is_loaded = False
        self.send("Page.navigate", url=path.as_uri())
        while not self._is_loaded:
            self._receive()

    def value(self, expression):
        """What a JavaScript expression gives once the page has been drawn."""
        when_drawn = f"{_WHEN_DRAWN}.then(() => {expression})"
        answer = self.send("Runtime.evaluate", expression=when_drawn, awaitPromise=True, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def wait_until_drawn(self):
        self.value("null")

    def drag(self, selector, across, down):
        """Drag the mouse some pixels from the middle of an element."""
        box = self.value(f"document.querySelector({selector!r}).getBoundingClientRect().toJSON()")
        x = box["x"] + box["width"] / 2
        y = box["y"] + box["height"] / 2
        self._mouse("mousePressed", x, y)
        self._mouse("mouseMoved", x + across, y + down)
        self._mouse("mouseReleased", x + across, y + down)

    def click(self, selector):
        self.drag(selector, 0, 0)

    def send(self, method, **params):
        """Call a method of the DevTools protocol, and return its result."""
        self._last_id += 1
        request = {"id": self._last_id, "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(request).encode() + _END_OF_MESSAGE)
        while True:
            message = self._receive()
            if message.get("id") == self._last_id:
                return message["result"]

    def _mouse(self, event, x, y):
        self.send("Input.dispatchMouseEvent", type=event, x=x, y=y, button="left", clickCount=1)

    def _receive(self):
        """The next message, which is an answer or an event."""
        while _END_OF_MESSAGE not in self._unread:
            readable, _, _ = select.select([self._process.stdout], [], [], _TIMEOUT_S)
            assert readable, "Chromium does not answer"
            more = self._process.stdout.read(_READ_BYTES)
            assert more, "Chromium has stopped, or is not on PATH"
            self._unread += more
        text, _, self._unread = self._unread.partition(_END_OF_MESSAGE)
        message = json.loads(text)
        self._note_event(message.get("method"), message.get("params"))
        return message

    def _note_event(self, event, params):
        if event == "Network.requestWillBeSent":
            url = params["request"]["url"]
            if not url.startswith("data:"):
                self.requests.append(url)
        elif event == "Runtime.exceptionThrown":
            self.errors.append(params)
        elif event == "Log.entryAdded":
            if params["entry"]["level"] == "error":
                self.errors.append(params)
        elif event == "Page.loadEventFired":
            self._is_loaded = True
