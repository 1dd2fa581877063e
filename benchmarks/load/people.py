"""Simulated students and markers. They share the server's cores, so they parse little."""

import contextlib
import html
import http.client
import re
import time
from urllib.parse import urlencode, urlsplit

from load.stage import FILE

BOUNDARY = "e0c1a7d95b3f4826"
AGAIN = re.compile(r'id="result" data-again="([\d.]+)"')
ACTION = re.compile(r'action="([^"]+)"')
HIDDEN = re.compile(r'<input type="hidden" name="([^"]+)" value="([^"]*)"')


class Browser:
    """Like a browser, it follows a redirect on the connection that it has."""

    def __init__(self, address, secret):
        self.host, self.headers = urlsplit(address).netloc, {}
        self.post("/sign-in", {"link": secret})
        self.token = dict(HIDDEN.findall(self.text))["form-token"]

    def get(self, path):
        return self._ask("GET", path)

    def post(self, path, fields):
        kind = {"Content-Type": "application/x-www-form-urlencoded"}
        return self._ask("POST", path, urlencode(fields).encode(), kind)

    def upload(self, name, content):
        part = f"--{BOUNDARY}\r\nContent-Disposition: form-data; name="
        head = f'{part}"form-token"\r\n\r\n{self.token}\r\n{part}"files"; filename="{FILE}"\r\n\r\n'
        body = head.encode() + content + f"\r\n--{BOUNDARY}--\r\n".encode()
        kind = {"Content-Type": f"multipart/form-data; boundary={BOUNDARY}"}
        seconds = self._ask("POST", f"/work/{name}/attempts", body, kind)
        assert "has arrived" in self.text
        return seconds

    def forms(self, wanted):
        """Return the address, the hidden fields and the text of each form that has this text."""
        found = (it for it in re.findall(r"(?s)<form .*?</form>", self.text) if wanted in it)
        return [(html.unescape(ACTION.search(it)[1]), dict(HIDDEN.findall(it)), it) for it in found]

    def await_result(self, stop):
        """Look again as site.js does. Return whether the result came before `stop` was set."""
        shown = time.perf_counter()
        while again := AGAIN.search(self.text):
            if stop.wait(max(float(again[1]), min(10, (time.perf_counter() - shown) / 10))):
                return False
            self.get(self.path)
        assert re.search("Visible tests fail|All the visible tests pass", self.text), self.text
        return True

    def mark(self, name):
        """Save a mark, and return the seconds until the next answer. With none open, take one."""
        if 'id="mark"' not in self.text:
            self.get(f"/staff/{name}")
            if forms := self.forms('aria-label="Mark '):
                self.post(*forms[0][:2])
            return None
        [(action, fields, form)] = self.forms('id="mark"')
        item = re.search(r'name="item" value="([^"]+)"', form)
        return self.post(action, fields | ({"item": item[1]} if item else {"none": "on"}))

    def _ask(self, method, path, body=None, kind=None):
        """Return the seconds until the last page has come."""
        began = time.perf_counter()
        with contextlib.closing(http.client.HTTPConnection(self.host, timeout=300)) as connection:
            while True:
                connection.request(method, path, body, self.headers | (kind or {}))
                response = connection.getresponse()
                self.path, self.text = path, response.read().decode(errors="replace")
                if cookie := response.getheader("Set-Cookie"):
                    self.headers = {"Cookie": cookie.partition(";")[0]}
                if response.status != 303:
                    assert response.status == 200, (response.status, path, self.text[-800:])
                    return time.perf_counter() - began
                method, path, body, kind = "GET", response.getheader("Location"), None, None
