"""Uses the site as a browser with no script does: by its links and forms."""

import contextlib
import re
import subprocess
import sys
from urllib.parse import urljoin

from bs4 import BeautifulSoup
from harness import wait_for


class Page:
    def __init__(self, person, response):
        self.person, self.response, self.status = person, response, response.status_code
        self.url, self.soup = str(response.url), BeautifulSoup(response.text, "html.parser")

    def text(self, selector="main"):
        return " ".join(" ".join(it.get_text(" ") for it in self.soup.select(selector)).split())

    def link(self, words):
        found = next(it for it in self.soup.select("a") if words in it.get_text())
        return urljoin(self.url, found["href"])

    def follow(self, words):
        return self.person.get(self.link(words))

    def form(self, button):
        """Return the address and the fields that pressing the first such button would send."""
        names = (
            (it, f"{it.get_text()} {it.get('aria-label')}") for it in self.soup.select("button")
        )
        pressed = next(it for it, name in names if button in name)
        form = (
            self.soup.find(id=pressed["form"])
            if pressed.get("form")
            else pressed.find_parent("form")
        )
        fields = {}
        for it in [*form.select("input[name]:not([type=file]), textarea"), pressed]:
            if it.get("name") and (it.get("type") != "checkbox" or it.has_attr("checked")):
                value = (
                    it.get_text().removeprefix("\n")
                    if it.name == "textarea"
                    else it.get("value", "")
                )
                fields.setdefault(it["name"], []).append(
                    value or ("on" if it.has_attr("checked") else "")
                )
        return urljoin(self.url, form["action"]), fields

    def press(self, button, files=None, **typed):
        address, fields = self.form(button)
        sent = files and [("files", (name, content)) for name, content in files.items()]
        return Page(self.person, self.person.http.post(address, data=fields | typed, files=sent))

    def items(self, *numbers):
        """Return the values of the rubric's checkboxes that have these keys."""
        boxes = self.soup.select("#mark [name=item]")
        return [boxes[number - 1]["value"] for number in numbers]


class Person:
    """`http` is an httpx client of their own."""

    def __init__(self, http, address):
        self.http, self.address = http, address.rstrip("/")
        http.follow_redirects = True

    def get(self, path):
        return Page(self, self.http.get(path if "://" in path else self.address + path))

    def sign_in(self, link):
        return self.get("/sign-in").press("Sign in", link=link)

    def hand_in(self, assignment, files):
        return self.get(f"/work/{assignment}").press("Hand in", files=files)


@contextlib.contextmanager
def running(folder, log, *arguments):
    """Run `autograder serve` or `mark`. Yield its process, and the address that it printed."""
    with log.open("w") as output:
        command = [sys.executable, "-m", "autograder", *arguments]
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        server = subprocess.Popen(command, cwd=folder, **streams)
    try:
        wait_for(lambda: "Ctrl-C" in log.read_text() or server.poll() is not None)
        found = re.search(r" at (http\S+)", log.read_text())
        assert found, log.read_text()
        yield server, found[1]
    finally:
        server.terminate()
        try:
            server.wait(30)
        finally:
            server.kill()
