"""The docs' own configuration of nginx and systemd."""

import random
import ssl
import subprocess

import httpx2
import pytest
from class_site import ROSTER
from classroom import LAB, rows_of
from harness import COMMAND
from on_site import Person, running
from playwright.sync_api import expect
from real_servers import certificate, free_ports, from_the_doc, program, started, tabs

pytestmark = pytest.mark.slow
HOST = "grader.example.edu"
AROUND = """daemon off; master_process off; pid nginx.pid; error_log error.log info; events {{}}
http {{ access_log access.log; gzip on; {folders} {servers} }}"""


class ToLoopback(httpx2.HTTPTransport):
    """It still checks the certificate, and sends the host's name."""

    def handle_request(self, request):
        address, named = request.url.copy_with(host="127.0.0.1"), {"sni_hostname": HOST}
        sent = {"headers": request.headers, "stream": request.stream}
        sent["extensions"] = request.extensions | named
        return super().handle_request(httpx2.Request(request.method, address, **sent))


def nginx(folder, plain, tls, port):
    certificate(folder, HOST)
    changes = {"listen 80": f"listen 127.0.0.1:{plain}", "listen 443": f"listen 127.0.0.1:{tls}"}
    changes |= {":8890": f":{port}", "/etc/ssl/grader": folder, f"//{HOST}": f"//{HOST}:{tls}"}
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    folders = " ".join(f"{it}_temp_path {it};" for it in kinds)
    config = AROUND.format(folders=folders, servers=from_the_doc("proxy_pass", changes))
    (folder / "nginx.conf").write_text(config)
    command = [program("nginx", "/usr/sbin"), "-p", folder, "-c", "nginx.conf", "-e", "error.log"]
    return started(command, folder / "nginx.log", tls)


def test_the_site_works_behind_nginx_under_a_prefix(room, tmp_path):
    plain, tls, port = free_ports(3)
    room.configure(from_the_doc("staff = ", {HOST: f"{HOST}:{tls}"}))
    room.roster(ROSTER)
    room.run("publish", LAB)
    room.run("invite", "ada", "-o", tmp_path / "links.csv")
    link, address = (
        rows_of((tmp_path / "links.csv").read_text())[0]["link"],
        room.course.settings.url,
    )
    site = running(room.home, tmp_path / "site.log", "serve", "--port", str(port))
    with nginx(tmp_path, plain, tls, port), site, tabs() as tab:
        page = tab()
        page.goto(link.replace("https", "http").replace(f":{tls}", f":{plain}"))
        page.get_by_role("button", name="Sign in").click()
        expect(page.locator(".site")).to_contain_text("Ada Quill")
        [cookie] = page.context.cookies()
        assert cookie["name"].startswith("__Host-") and cookie["sameSite"] == "Lax"
        assert cookie["secure"] and cookie["httpOnly"]
        page.goto(address)
        assert page.url == f"{address}/"
        page.get_by_role("link", name=LAB).click()
        page.set_input_files("[name=files]", room.home / "release" / LAB / "lab2.ipynb")
        page.get_by_role("button", name="Hand in").click()
        expect(page.locator("#receipt")).to_contain_text("Attempt 1 has arrived", timeout=60_000)

        trusted = ssl.create_default_context(cafile=tmp_path / "fullchain.pem")
        with httpx2.Client(transport=ToLoopback(verify=trusted), timeout=120) as http:
            ada, most = Person(http, address), room.course.limits.submission_mb * 2**20
            assert "max-age" in ada.sign_in(link).response.headers["strict-transport-security"]
            large = random.Random(0).randbytes(2**20) * (room.course.limits.submission_mb - 1)
            receipt = ada.hand_in(LAB, {"lab2.ipynb": b"{}", "data.bin": large})
            assert "Attempt 2 has arrived" in receipt.text() and "data.bin" in receipt.text()
            assert receipt.url.startswith(f"{address}/work/{LAB}?")
            assert ada.hand_in(LAB, {"lab2.ipynb": bytes(most + 2**20)}).status == 413
            other = http.get(f"{address}/", headers={"host": "other.example.edu"})
            assert other.status_code == 421
            form_token = receipt.soup.select_one("[name=form-token]")["value"]
    logs = "".join(it.read_text() for it in tmp_path.glob("*.log"))
    assert "POST /unsupervised/sign-in" in logs and "Traceback" not in logs
    assert not any(it in logs for it in (link.partition("#")[2], cookie["value"], form_token))


def test_systemd_accepts_the_unit(tmp_path):
    unit = from_the_doc("ExecStart", {"/srv/autograder/bin/autograder": COMMAND})
    (tmp_path / "autograder.service").write_text(unit)
    command = [program("systemd-analyze"), "verify", tmp_path / "autograder.service"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0 and "autograder.service" not in done.stdout + done.stderr
