"""The site as a service of a real JupyterHub, set up as the docs say, in Chromium."""

import contextlib
import os
import sys
from pathlib import Path
from types import SimpleNamespace

import httpx2
import psutil
import pytest
from class_site import ROSTER
from classroom import rows_of
from harness import COMMAND, ROOT, wait_for
from on_site import Person, running
from playwright.sync_api import expect
from real_servers import certificate, free_ports, from_the_doc, program, started, tabs
from whole_term import NAME, NOTEBOOK, RIGHT, answered

pytestmark = pytest.mark.slow
HUB, PREFIX = "hub.example.edu", "/services/unsupervised"
SERVICE_TOKEN, ADMIN_TOKEN = "the-token-of-the-service", "the-token-of-the-test"
# The command itself, but it asks the Hub at each request, so that the test need not wait a minute.
IMPATIENT = f"""#!{sys.executable}
import datetime, runpy
from autograder.web.signin import hub
hub.ASK_EVERY = datetime.timedelta()
runpy.run_path({str(COMMAND)!r}, run_name="__main__")
"""
FOR_THE_TEST = """
c.JupyterHub.bind_url = "https://127.0.0.1:{public}"
c.JupyterHub.hub_bind_url = "http://127.0.0.1:{api}"
c.ConfigurableHTTPProxy.api_url = "http://127.0.0.1:{proxy}"
c.JupyterHub.ssl_key, c.JupyterHub.ssl_cert = "privkey.pem", "fullchain.pem"
c.JupyterHub.authenticator_class, c.JupyterHub.spawner_class = "dummy", "simple"
c.JupyterHub.oauth_require_pkce = c.Authenticator.allow_all = True
c.JupyterHub.load_groups = {{"class": {{"users": ["ada", "ben", "mo", "zed"]}}}}
c.JupyterHub.services[0]["api_token"] = "{service_token}"
c.JupyterHub.services.append({{"name": "test", "api_token": "{admin_token}"}})
c.JupyterHub.load_roles.append({{"name": "test", "services": ["test"], "scopes": ["groups"]}})
"""


@contextlib.contextmanager
def real_hub(term, folder, subdomains):
    hub = program("jupyterhub", os.environ.get("JUPYTERHUB_BIN"), ROOT / ".venv/hub/bin")
    program("configurable-http-proxy", Path(hub).parent)  # the one for Node.js, which has TLS
    (folder / "roster.csv").write_text(ROSTER)
    with (term.home / "course_config.py").open("a") as config:
        config.write("assignments = {}\nstaff = {'mo': 'marker'}\n")
    term.run("roster", folder / "roster.csv")
    term.run("publish", NAME)
    certificate(folder, HUB)
    (command := folder / "serve").write_text(IMPATIENT)
    command.chmod(0o700)
    public, api, proxy, service = free_ports(4)
    changes = {"8891": service, "/srv/autograder/bin/autograder": command}
    changes |= {"/srv/unsupervised": term.home, '"user": "grader",': ""}
    config = from_the_doc("JupyterHub.services", changes)
    if subdomains:
        config += from_the_doc("subdomain_host", {HUB: f"{HUB}:{public}"})
    config += FOR_THE_TEST.format(
        public=public, api=api, proxy=proxy, service_token=SERVICE_TOKEN, admin_token=ADMIN_TOKEN
    )
    (folder / "jupyterhub_config.py").write_text(config)
    path, log = f"{Path(hub).parent}{os.pathsep}{os.environ['PATH']}", folder / "hub.log"
    with started([hub], log, service, env=os.environ | {"PATH": path}) as process, tabs() as tab:
        wait_for(lambda: "JupyterHub is now running" in log.read_text())
        address = f"https://{'unsupervised--service.' if subdomains else ''}{HUB}:{public}{PREFIX}"

        def log_in(name, path="/"):
            page = tab()
            page.goto(address + path)
            page.fill("[name=username]", name)
            page.fill("[name=password]", "any")
            with page.expect_navigation():
                page.press("[name=password]", "Enter")
            return page

        api_url = f"http://127.0.0.1:{api}/hub/api"
        yield SimpleNamespace(
            address=address, log_in=log_in, log=log, process=process, api=api_url, port=public
        )
    assert SERVICE_TOKEN not in log.read_text()


def hand_in(term, page):
    content = answered(term.blank, RIGHT).encode()
    page.set_input_files("[name=files]", {"name": NOTEBOOK, "mimeType": "a/b", "buffer": content})
    page.get_by_role("button", name="Hand in").click()
    expect(page.locator("#verdict")).to_contain_text("All the visible tests pass", timeout=90_000)


def test_with_subdomains_students_and_staff_sign_in_until_the_hub_says_no(term, tmp_path):
    with real_hub(term, tmp_path, subdomains=True) as hub:
        ada = hub.log_in("ada", f"/work/{NAME}")
        hand_in(term, ada)
        [service] = [
            it for it in psutil.Process(hub.process.pid).children() if "serve" in it.cmdline()
        ]
        judges = service.children()
        assert judges and not any(SERVICE_TOKEN in it.environ().values() for it in judges)

        mo = hub.log_in("mo")
        expect(mo.locator(".site")).to_contain_text("marker")
        headers = {"Authorization": f"token {ADMIN_TOKEN}"}
        httpx2.request(
            "DELETE", f"{hub.api}/groups/class/users", json={"users": ["mo"]}, headers=headers
        ).raise_for_status()
        assert mo.reload().status == 403 and "do not have permission" in mo.content()

        # Ben's own server tries to plant his session in Ada's browser.
        cookies = hub.log_in("ben").context.cookies(hub.address)
        [bens] = [it for it in cookies if "autograder" in it["name"] and "state" not in it["name"]]
        planted = f"{bens['name']}={bens['value']}; Domain={HUB}; Path=/; Secure"
        script = f"<script>document.cookie = {planted!r}; document.cookie = 'ran=1'</script>"
        ada.route("https://ben.*/", lambda it: it.fulfill(body=script, content_type="text/html"))
        ada.goto(f"https://ben.{HUB}:{hub.port}/")
        assert ada.evaluate("document.cookie").count("ran=1") == 1
        ada.goto(hub.address)
        expect(ada.locator(".site")).to_contain_text("Ada Quill")

        ada.goto(f"https://{HUB}:{hub.port}/hub/logout")
        ada.goto(hub.address)
        assert "/hub/login" in ada.url
        assert "cannot be confirmed" not in hub.log.read_text()


def test_without_subdomains_staff_use_a_second_site(term, tmp_path):
    with real_hub(term, tmp_path, subdomains=False) as hub:
        assert "staff cannot sign in here" in hub.log.read_text()
        hand_in(term, hub.log_in("ada", f"/work/{NAME}"))
        expect(hub.log_in("mo").locator("main")).to_contain_text("Staff cannot sign in here")
        expect(hub.log_in("zed").locator("main")).to_contain_text(
            "zed, which is not in this course"
        )
        assert "do not have permission" in hub.log_in("cho").content()

        [row] = rows_of(term.run("invite", "mo").partition("Made")[0])
        second = running(term.home, tmp_path / "second.log", "serve", "--port", "0")
        with second as (_, address), httpx2.Client() as http:
            mo = Person(http, address)
            mo.sign_in(row["link"])
            assert "Handed in 1 of 4" in mo.get(f"/staff/{NAME}").text()
