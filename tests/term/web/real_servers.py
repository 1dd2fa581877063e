"""For the slow tests that run docs/signing-in.md as it is written, all on loopback."""

import contextlib
import re
import shutil
import socket
import subprocess

import pytest
from harness import ROOT, wait_for
from playwright.sync_api import sync_playwright


def from_the_doc(words, changes):
    """Return the block of code that has these words. Each text to change must be in it."""
    blocks = re.findall(r"(?s)```\w+\n(.*?)```", (ROOT / "docs" / "signing-in.md").read_text())
    [block] = [it for it in blocks if words in it]
    for old, new in changes.items():
        assert old in block
        block = block.replace(old, str(new))
    return block


def program(name, *folders):
    found = [shutil.which(name, path=folder) for folder in (*folders, None)]
    return next(filter(None, found), None) or pytest.skip(f"server test: {name} is not installed")


def free_ports(count):
    with contextlib.ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [it.getsockname()[1] for it in held]


def certificate(folder, host):
    """Write a self-signed fullchain.pem and privkey.pem."""
    command = [program("openssl"), "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2"]
    command += ["-subj", f"/CN={host}", "-addext", f"subjectAltName=DNS:{host},DNS:*.{host}"]
    command += ["-out", "fullchain.pem", "-keyout", "privkey.pem"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


@contextlib.contextmanager
def started(command, log, port, **options):
    """Yield the process once something listens on the port."""

    def is_listening():
        assert process.poll() is None, log.read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with log.open("w") as output:
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        process = subprocess.Popen(command, cwd=log.parent, **streams, **options)
    try:
        wait_for(is_listening, 120)
        yield process
    finally:
        process.terminate()
        try:
            process.wait(30)
        finally:
            process.kill()


@contextlib.contextmanager
def tabs():
    """Yield a function that opens a tab with cookies of its own. Every name leads to loopback."""
    chromium = shutil.which("chromium-browser") or program("chromium")
    arguments = ["--disable-gpu", "--no-proxy-server", "--host-resolver-rules=MAP * 127.0.0.1"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=arguments)
        yield lambda: browser.new_context(ignore_https_errors=True).new_page()
        browser.close()
