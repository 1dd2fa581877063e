import contextlib
import os
import shutil

import pytest
from starter_class import make_class, serving


@pytest.fixture(scope="session")
def graded(tmp_path_factory):
    """The starter course with a small graded class. Tests that change anything use `folder`."""
    return make_class(tmp_path_factory.mktemp("pages") / "course")


@pytest.fixture
def folder(graded, tmp_path):
    return shutil.copytree(graded, tmp_path / "course")


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("browser test: no chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])


@pytest.fixture
def page(browser):
    """A tab with no network but loopback. `page.problems` lists errors and attempts to leave."""
    context = browser.new_context()
    context.set_default_timeout(60_000)
    page = context.new_page()
    page.problems = []

    def refuse(route):
        page.problems.append(f"fetched {route.request.url}")
        route.abort()

    context.route(lambda url: not url.startswith(("file:", "http://127.0.0.1:")), refuse)
    page.on("pageerror", lambda error: page.problems.append(str(error)))
    page.on("console", lambda it: it.type == "error" and page.problems.append(it.text))
    yield page
    context.close()


@pytest.fixture
def serve(tmp_path):
    """Starts a Jupyter server that keeps to this test's folder, and gives its address."""
    homes = {f"JUPYTER_{kind}_DIR": str(tmp_path / kind) for kind in ("CONFIG", "DATA", "RUNTIME")}
    environment = {**os.environ, **homes, "IPYTHONDIR": str(tmp_path / "ipython")}
    with contextlib.ExitStack() as stack:
        yield lambda folder, *module: stack.enter_context(
            serving(folder, module, environment, tmp_path / "server.log")
        )
