"""People who use a running site in Chromium, each in a window of their own."""

import csv
import io

from axe_playwright_python.sync_playwright import Axe
from harness import autograder

PHONE = {"width": 360, "height": 740}


class Windows:
    def __init__(self, browser, folder, address):
        self.browser, self.folder, self.address = browser, folder, address
        self.contexts, self.problems = [], []

    def open(self, link, **options):
        """Sign in by keyboard. `problems` gets script errors, and any attempt to leave loopback."""
        context = self.browser.new_context(**options)
        context.set_default_timeout(60_000)
        self.contexts.append(context)

        def refuse(route):
            self.problems.append(f"fetched {route.request.url}")
            route.abort()

        def note(message):
            if message.type == "error" and "Failed to load resource" not in message.text:
                self.problems.append(message.text)

        context.route(lambda url: not url.startswith("http://127.0.0.1:"), refuse)
        page = context.new_page()
        page.on("pageerror", lambda error: self.problems.append(str(error)))
        page.on("console", note)
        page.on("filechooser", lambda it: None)  # a later listener might miss the first one
        page.goto(link)
        page.wait_for_selector("#has-link")
        page.keyboard.press("Enter")
        page.wait_for_selector("#sign-out")
        return page

    def of(self, who, **options):
        [row] = csv.DictReader(io.StringIO(autograder(self.folder, "invite", who)))
        return self.open(f"{self.address}/sign-in#{row['link'].partition('#')[2]}", **options)

    def close(self):
        for context in self.contexts:
            context.close()


def tab_to(page, words):
    """Press Tab until the focus is on something that has these words."""
    name = """() => { const it = document.activeElement;
        if (it.matches("main, body, section")) return "";
        return [it.ariaLabel, it.labels?.[0]?.innerText, it.innerText].join(" "); }"""
    for _ in range(150):
        page.keyboard.press("Tab")
        if words in page.evaluate(name):
            return
    raise AssertionError(f"The keyboard cannot reach {words!r}.")


def keys(page, *pressed):
    """Press keys, and wait for whatever each of them sends."""
    for key in pressed:
        page.keyboard.press(key)
        page.wait_for_load_state()
        page.wait_for_selector("[aria-busy]", state="detached")


def use(page, words):
    tab_to(page, words)
    if page.evaluate("document.activeElement.matches('a')"):
        with page.expect_navigation():
            page.keyboard.press("Enter")
    else:
        keys(page, "Enter")


def barriers(page):
    """Return what axe finds wrong in light and dark, and whether the page fits a phone."""
    found, size = [], page.viewport_size
    page.evaluate(Axe().axe_script)
    for scheme, viewport in [("dark", PHONE), ("light", size)]:
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size(viewport)
        page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
        for rule in page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]:
            found += [f"{scheme} {rule['id']}: {it['html'][:120]}" for it in rule["nodes"][:3]]
        if page.evaluate("document.documentElement.scrollWidth") > viewport["width"]:
            found.append(f"It is wider than {viewport['width']} pixels.")
    return [f"{page.title()}: {it}" for it in found]
