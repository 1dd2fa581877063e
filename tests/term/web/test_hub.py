"""Signing in through a mock JupyterHub: who gets in, for how long, and what can go wrong."""

import os
from datetime import timedelta
from urllib.parse import urlsplit

import pytest
from classroom import LAB, snapshot, sql
from mock_hub import PREFIX, SECRET, MockHub
from on_site import Page, Person
from starlette.testclient import TestClient

from autograder.errors import UserError
from autograder.web.app import application
from autograder.web.signin import hub
from autograder.web.signin.hub_api import take_from_environment
from autograder.web.site import Site


class HubSite:
    def __init__(self, links, mock, monkeypatch, subdomains=True, **changes):
        for name, value in (mock.environment(subdomains) | changes).items():
            monkeypatch.setenv(name, value)
        self.mock, api = mock, take_from_environment()
        ways = [hub.Hub(api)]
        self.site = Site(links.shared, links.background, ways, api.address, api.shares_origin)
        self.address = api.address if "://" in api.address else f"https://hub.example.edu{PREFIX}"

    def stranger(self):
        return Person(TestClient(application(self.site), self.address), self.address)

    def begin(self, person, path="/"):
        response = person.http.get(self.address + path, follow_redirects=False)
        assert response.status_code == 303
        return response.headers["location"]

    def come_back(self, person, query):
        return Page(person, person.http.get(f"{self.address}/oauth_callback", params=query))

    def sign_in(self, name, path="/", **changes):
        person = self.stranger()
        return self.come_back(
            person, self.mock.authorize(self.begin(person, path), name, **changes)
        )

    def admits(self, page):
        return page.person.http.get(f"{self.address}/", follow_redirects=False).status_code == 200


@pytest.fixture
def mock():
    with MockHub() as server:
        yield server


@pytest.fixture
def on_hub(site, mock, monkeypatch):
    return HubSite(site, mock, monkeypatch)


@pytest.fixture
def asks_always(monkeypatch):
    monkeypatch.setattr(hub, "ASK_EVERY", timedelta())


def who(page):
    return page.soup.select_one(".site")["data-visitor"]


def test_people_come_back_to_the_page_that_they_asked_for_in_their_own_role(on_hub):
    page = on_hub.sign_in("ada", f"/work/{LAB}?receipt=1")
    assert (who(page), page.url) == ("ada", f"{on_hub.address}/work/{LAB}?receipt=1")
    assert "has arrived" in page.press("Hand in", files={"lab2.ipynb": b"8"}).text()
    assert "marker" in on_hub.sign_in("mo").text(".site")
    asked = on_hub.begin(on_hub.stranger())
    assert asked.startswith("https://hub.example.edu/hub/api/oauth2/authorize?")


def test_an_id_or_a_login_decides_and_never_a_name(site, on_hub):
    site.room.roster("login,name,email\nAQ7,Ada Quill,ada@example.edu\nj+s,Jo Sun,jo@example.edu\n")
    assert [who(on_hub.sign_in(it)) for it in ("ada", "aq7", "j+s")] == ["ada", "ada", "j-s"]
    for name in ("ada quill", "adaquill", "quill", "<b>zed</b>"):
        page = on_hub.sign_in(name)
        assert page.status == 403 and f"as {name}, which is not in" in page.text()
        assert "autograder roster FILE" in page.text()


def test_work_under_a_name_that_is_not_on_the_roster_lets_nobody_in(site, on_hub):
    site.room.put("zed", "8")
    site.room.grade()
    assert on_hub.sign_in("zed").status == 403


def test_the_hub_adds_only_its_callback_to_the_routes(on_hub):
    [way] = on_hub.site.ways
    assert [(it.method, it.path) for it in way.routes()] == [("GET", "/oauth_callback")]


def test_a_student_who_has_left_is_told_so(site, on_hub):
    before = on_hub.sign_in("ada")
    site.room.run("excuse", "all", "ada")
    assert not on_hub.admits(before) and "has left" in on_hub.sign_in("ada").text()


def test_a_student_who_has_a_staff_id_does_not_become_staff(site, on_hub, asks_always):
    before = on_hub.sign_in("ben")
    site.room.configure("staff['Ben'] = 'instructor'")
    assert "autograder excuse all ben" in on_hub.sign_in("ben").text()
    assert not on_hub.admits(before)
    site.room.run("excuse", "all", "ben")
    assert "instructor" in on_hub.sign_in("ben").text(".site")


@pytest.mark.parametrize(
    "changes",
    [{"scopes": []}, {"scopes": ["access:services!service=other"]}, {"kind": "service"}],
)
def test_the_site_checks_the_access_scope_itself(on_hub, changes):
    page = on_hub.sign_in("ada", **changes)
    assert page.status == 403 and "no access" in page.text() and not on_hub.admits(page)


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"JUPYTERHUB_HOST": "", "JUPYTERHUB_PUBLIC_URL": ""},
        {"JUPYTERHUB_OAUTH_CALLBACK_URL": f"https://hub.example.edu:444{PREFIX}/oauth_callback"},
    ],
)
def test_without_subdomains_no_staff_get_in_by_any_way(site, on_hub, mock, monkeypatch, changes):
    shared = HubSite(site, mock, monkeypatch, subdomains=False, **changes)
    assert who(shared.sign_in("ada")) == "ada"
    for name in ("ines", "mo"):
        page = shared.sign_in(name)
        assert page.status == 403 and "autograder mark" in page.text() and not shared.admits(page)
    by_link = shared.stranger().http.post(
        f"{shared.address}/sign-in", data={"link": site.link("mo")}
    )
    assert by_link.status_code == 404
    earlier = on_hub.sign_in("mo").person.http.cookies[on_hub.site.cookie]
    for secret in (earlier, site["mo"].http.cookies[site.site.cookie]):
        person = shared.stranger()
        person.http.headers["cookie"] = f"{shared.site.cookie}={secret}"
        assert "oauth2/authorize" in shared.begin(person)


def test_no_cookie_goes_to_a_students_server_or_can_come_from_one(site, on_hub, mock, monkeypatch):
    def cookies(opened):
        jar = opened.sign_in("ada").person.http.cookies.jar
        return {(it.name.partition("-")[0], it.path, it.secure, it.domain_specified) for it in jar}

    assert cookies(on_hub) == {("__Host", "/", True, False)}
    shared = HubSite(site, mock, monkeypatch, subdomains=False)
    assert cookies(shared) == {("__Secure", f"{PREFIX}/", True, False)}


def test_a_hub_that_does_not_know_its_address_still_gets_secure_cookies(site, mock, monkeypatch):
    shared = HubSite(site, mock, monkeypatch, False, JUPYTERHUB_HOST="", JUPYTERHUB_PUBLIC_URL="")
    person = shared.stranger()
    person.http.headers["x-forwarded-proto"] = "https,http"
    assert shared.begin(person).startswith("/hub/api/oauth2/authorize?")
    assert [it.secure for it in person.http.cookies.jar] == [True]


def test_a_sign_in_cannot_be_finished_in_another_browser(on_hub, mock):
    ben, ada = on_hub.stranger(), on_hub.stranger()
    bens = mock.authorize(on_hub.begin(ben), "ben")
    assert on_hub.come_back(ada, bens).status == 403
    adas = mock.authorize(on_hub.begin(ada), "ada")
    for state in (bens["state"], "", "é.\0", adas["state"] + "work"):
        assert "did not begin" in on_hub.come_back(ada, bens | {"state": state}).text()
    assert not mock.asked
    assert "used up" in on_hub.come_back(ben, bens | {"code": adas["code"]}).text()


def test_two_tabs_can_sign_in_at_once_and_a_code_works_once(on_hub, mock):
    ada = on_hub.stranger()
    tabs = [mock.authorize(on_hub.begin(ada), "ada") for _ in range(2)]
    assert [who(on_hub.come_back(ada, it)) for it in tabs] == ["ada", "ada"]
    assert on_hub.come_back(ada, tabs[0]).status == 403
    assert "did not let you in" in on_hub.come_back(ada, tabs[0] | {"code": ""}).text()


def test_the_way_back_cannot_lead_to_a_students_server(on_hub):
    page = on_hub.sign_in("ada", "/work/%2e%2e")
    assert urlsplit(page.url).path == f"{PREFIX}/"


def test_a_script_is_told_to_reload_and_is_not_sent_to_the_hub(on_hub):
    headers = {"sec-fetch-mode": "cors", "sec-fetch-dest": "empty", "sec-fetch-site": "same-origin"}
    assert on_hub.stranger().http.get(f"{on_hub.address}/", headers=headers).status_code == 401


@pytest.mark.parametrize("broken", [(500, {}), (403, {}), (302, {}), (200, []), (200, {}), "gone"])
def test_a_broken_hub_signs_nobody_in(on_hub, mock, broken, caplog):
    mock.broken = broken
    if broken == "gone":
        mock.__exit__()
    page = on_hub.sign_in("ada")
    assert page.status == 503 and not on_hub.admits(page)
    assert "Nobody can sign in" in caplog.text and SECRET not in caplog.text


@pytest.mark.parametrize("change", [{"scopes": []}, {"token_id": "gone"}, {"session_id": "later"}])
def test_withdrawn_access_ends_the_session_for_good(on_hub, mock, monkeypatch, change):
    page = on_hub.sign_in("mo")
    [user] = mock.tokens.values()
    assert on_hub.admits(page) and mock.asked == ["oauth2/token", "user"]
    monkeypatch.setattr(hub, "ASK_EVERY", timedelta())
    assert on_hub.admits(page)
    before = dict(user)
    user |= change
    assert not on_hub.admits(page)
    user |= before
    assert not on_hub.admits(page)


@pytest.mark.parametrize(("status", "said"), [(403, "read:tokens"), (503, "answered 503")])
def test_a_silent_hub_is_borne_for_a_while(
    on_hub, mock, asks_always, monkeypatch, caplog, status, said
):
    page = on_hub.sign_in("ada")
    mock.broken = status, {}
    assert on_hub.admits(page) and on_hub.admits(page) and caplog.text.count(said) == 1
    monkeypatch.setattr(hub, "UNCONFIRMED", timedelta())
    assert not on_hub.admits(page)


def test_a_session_outlasts_a_restart_and_its_note_cannot_be_changed(on_hub, asks_always):
    page, [way] = on_hub.sign_in("ada"), on_hub.site.ways
    on_hub.site.ways = [hub.Hub(way.api)]
    assert on_hub.admits(page)
    secret, other = page.person.http.cookies[on_hub.site.cookie], on_hub.stranger()
    changed = secret.replace(b"=ada".hex(), b"=ben".hex())
    other.http.headers["cookie"] = f"{on_hub.site.cookie}={changed}"
    assert changed != secret and "oauth2/authorize" in on_hub.begin(other)


def test_no_token_is_kept_logged_sent_or_inherited(site, on_hub, mock, asks_always, caplog):
    page = on_hub.sign_in("ada")
    on_disk = b"".join(content for content, _ in snapshot(site.room.home).values())
    seen = [sql(site.room.home, "SELECT * FROM autograder_fact"), on_disk, caplog.text]
    seen += [page.response.text, dict(page.person.http.cookies), dict(os.environ), on_hub.site]
    for token in (SECRET, *mock.tokens):
        assert not any(token in str(it) or token.encode().hex() in str(it) for it in seen)


def test_signing_out_offers_to_log_out_of_the_hub(on_hub):
    page = on_hub.sign_in("ada").press("Sign out")
    assert page.link("log out") == "https://hub.example.edu/hub/logout" and not on_hub.admits(page)


def test_a_terminal_in_a_users_own_server_is_no_service(mock, monkeypatch):
    for name, value in (mock.environment(False) | {"JPY_API_TOKEN": SECRET}).items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("JUPYTERHUB_SERVICE_NAME")
    assert take_from_environment() is None and SECRET not in os.environ.values()


@pytest.mark.parametrize(
    ("changes", "options", "url", "said"),
    [
        ({"SERVICE_URL": ""}, (), "", "lacks JUPYTERHUB_SERVICE_URL"),
        ({"OAUTH_ACCESS_SCOPES": "all"}, (), "", "JSON list"),
        ({"SSL_KEYFILE": "key"}, (), "", "internal_ssl"),
        ({}, ("--port", 0), "", "Drop --host and --port"),
        ({}, (), "https://hub.example.edu:8443/staff", "host name of its own"),
        ({"PUBLIC_URL": ""}, (), f"https://hub.example.edu{PREFIX}/", "host name of its own"),
        ({}, (), "https://grader.example.edu", "that port. Change the service's `url`"),
    ],
)
def test_a_wrong_set_up_is_refused_with_its_fix(
    room, mock, monkeypatch, changes, options, url, said
):
    room.configure(f"url = {url!r}")
    for name, value in mock.environment(False).items():
        monkeypatch.setenv(name, value)
    taken = {"SERVICE_URL": f"http://127.0.0.1:{mock.server_port}"}  # so it can never start
    for name, value in (taken | changes).items():
        monkeypatch.setenv(f"JUPYTERHUB_{name}", value)
    with pytest.raises(UserError, match=said):
        room.run("serve", *options)
