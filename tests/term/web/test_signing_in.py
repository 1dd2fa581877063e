"""Links and sessions: how they begin, how they end, and the limits on whoever has one."""

import asyncio
import threading
from datetime import UTC, datetime, timedelta

import pytest
from classroom import LAB, snapshot
from every_route import token_of
from harness import wait_for
from starlette.testclient import TestClient

from autograder.web import guard, rates
from autograder.web.routes import student

UPLOAD = f"/work/{LAB}/attempts"


def is_in(person):
    return person.get("/").status == 200


def with_cookie(site, header):
    person = site.stranger()
    person.http.headers = {"cookie": header.encode("latin-1")}
    return person


def days_later(monkeypatch, days):
    class Later(datetime):
        @staticmethod
        def now(zone):
            return datetime.now(UTC) + timedelta(days=days)

    monkeypatch.setattr("autograder.gradebook.access.datetime", Later)


def test_opening_a_link_signs_nobody_in_and_its_button_does(site):
    link, person = site.link("ada"), site.stranger()
    assert "set-cookie" not in person.get(link).response.headers and not is_in(person)
    asked = person.get(f"/work/{LAB}?receipt=1")
    assert asked.press("Sign in", link=f" <{link}>. ").url == asked.url
    secrets = link.partition("#")[2], person.http.cookies[site.site.cookie]
    stored = b"".join(content for content, _ in snapshot(site.room.home).values())
    assert not any(it.encode() in stored for it in secrets)


def test_a_link_is_no_session_and_a_session_no_link(site):
    secret = site.link("ada").partition("#")[2]
    assert not is_in(with_cookie(site, f"{site.site.cookie}={secret}"))
    for text in (site["ada"].http.cookies[site.site.cookie], secret[:-1], "", "\0é"):
        assert site.stranger().sign_in(text).status == 403


@pytest.mark.parametrize(
    "then",
    [
        "https://other.example.edu/course/",
        "//other.example.edu/course/",
        "/\\other.example.edu",
        "/course/../user/ben/",
        "/course/%2E%2e/user/ben/",
        "/course/\r\nSet-Cookie: a=b",
        "/courses/",
        "javascript:alert(1)",
    ],
)
@pytest.mark.parametrize("address", ["/course", ""])
def test_signing_in_leads_nowhere_but_to_the_site(site, address, then):
    site.site.address = f"https://grader.example.edu{address}"
    data = {"link": site.link("ada"), "then": then}
    sent = site.stranger().http.post(
        f"{site.site.address}/sign-in", data=data, follow_redirects=False
    )
    is_on_site = (address, then) == ("", "/courses/")
    assert sent.headers["location"] == (then if is_on_site else f"{address}/")


def test_a_session_lasts_thirty_days_and_no_longer_than_its_link(site, monkeypatch):
    short, long, ada, ben = (
        site.link("ada", "--days", 2),
        site.link("ben"),
        site.stranger(),
        site["ben"],
    )
    ada.sign_in(short)
    days_later(monkeypatch, 3)
    assert is_in(ben) and not is_in(ada) and ada.sign_in(short).status == 403
    days_later(monkeypatch, 31)
    assert not is_in(ben)
    days_later(monkeypatch, 181)
    assert ben.sign_in(long).status == 403


def test_revoking_ends_a_persons_links_and_sessions_and_nobody_elses(site):
    link, ada, ben, mo = site.link("ada"), site["ada"], site["ben"], site["mo"]
    form = ada.get(f"/work/{LAB}")
    site.room.run("invite", "ada", "--revoke")
    assert form.press("Hand in", files={"lab2.ipynb": b"8"}).status == 401
    assert ada.sign_in(link).status == 403 and is_in(ben) and is_in(mo)
    assert ada.sign_in(site.link("ada")).status == 200
    site.room.run("invite", "all", "--revoke")
    assert not any(map(is_in, (ada, ben, mo)))


def test_signing_out_or_in_again_ends_that_session_alone(site):
    laptop, phone = site["ada"], site.stranger()
    phone.sign_in(site.link("ada"))
    copies = [
        with_cookie(site, f"{site.site.cookie}={it.http.cookies[site.site.cookie]}")
        for it in (laptop, phone)
    ]
    assert "signed out" in laptop.get("/").press("Sign out").text() and not laptop.http.cookies
    assert [is_in(it) for it in copies] == [False, True]
    assert "Ben" in phone.sign_in(site.link("ben")).text(".site") and not is_in(copies[1])


def test_a_change_to_the_staff_acts_at_once(site):
    link, mo, ines = site.link("mo"), site["mo"], site["ines"]
    form = site.overview()
    site.room.configure("del staff['mo']; staff['ines'] = 'marker'")
    assert not is_in(mo) and mo.sign_in(link).status == 403
    assert form.press("Take it off").status == ines.get(f"/staff/{LAB}/students").status == 404
    assert is_in(ines)


def test_broken_settings_keep_staff_out_and_let_students_hand_in(site):
    mo, ines, ada = site["mo"], site["ines"], site["ada"]
    site.room.configure("del staff['mo']")
    assert not is_in(mo)
    site.room.configure("staff = {")
    assert (mo.get("/").status, ines.get("/").status) == (401, 503)
    assert "has arrived" in ada.hand_in(LAB, {"lab2.ipynb": b"8"}).text()


def test_a_student_who_has_left_is_out_but_one_excused_from_an_assignment_is_not(site):
    link, ada = site.link("ada"), site["ada"]
    site.room.run("excuse", LAB, "ada")
    assert is_in(ada)
    site.room.run("excuse", "all", "ada")
    assert not is_in(ada) and ada.sign_in(link).status == 403


def test_a_planted_cookie_does_not_pass_for_the_sites_own(site):
    name = site.site.cookie
    ada, ben = (f"{name}={site[it].http.cookies[name]}" for it in ("ada", "ben"))
    assert "Ada" in with_cookie(site, f"a=b; {ada}; \xa0{ben}").get("/").text(".site")
    assert not is_in(with_cookie(site, f"\x85{ben}")) and not is_in(with_cookie(site, f"{name}=é"))
    assert "planted" in with_cookie(site, f"{ben}; {ada}").get("/").text()


@pytest.mark.parametrize("host", ["other.example.edu", "grader.example.edu.example.org", "[", ""])
def test_the_site_answers_to_no_other_name(site, host):
    answer = site["ada"].http.get(f"{site.site.address}/", headers={"host": host})
    assert answer.status_code == 421 and "Ada" not in answer.text


def test_another_site_may_link_here_but_cannot_fetch_or_use_up_a_students_rate(site, monkeypatch):
    ada, home = site["ada"], f"{site.site.address}/"
    monkeypatch.setattr(rates, "REQUESTS_A_MINUTE", 3)
    for kind in ("image", "script", "iframe", "empty"):
        headers = {"sec-fetch-site": "same-site", "sec-fetch-dest": kind}
        assert ada.http.get(home, headers=headers).status_code == 403
        assert ada.http.post(f"{home}sign-out", headers=headers).status_code == 403
    linked = {"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"}
    assert ada.http.get(home, headers=linked).status_code == 200


def test_each_person_has_a_rate_of_their_own(site, monkeypatch):
    ada, ben, link = site["ada"], site["ben"], site.link("cho")
    monkeypatch.setattr(rates, "REQUESTS_A_MINUTE", 3)
    monkeypatch.setattr(rates, "SIGN_INS_AN_HOUR", 2)
    pages = [ada.get("/") for _ in range(3)]
    assert [it.status for it in pages] == [200, 200, 429] and is_in(ben)
    assert 0 < int(pages[-1].response.headers["retry-after"]) <= 61
    monkeypatch.setattr(rates, "REQUESTS_A_MINUTE", 100)
    assert [site.stranger().sign_in(link).status for _ in range(3)] == [200, 200, 429]


def test_a_third_upload_at_once_is_refused_and_pages_still_come(site, monkeypatch):
    ada, inside, go, hand_in = site["ada"], [], threading.Event(), student.hand_in

    def slowly(*arguments):
        inside.append(1)
        go.wait(20)
        return hand_in(*arguments)

    def upload():
        return ada.hand_in(LAB, {"lab2.ipynb": b"8"}).status

    monkeypatch.setattr(student, "hand_in", slowly)
    threads = [threading.Thread(target=upload) for _ in range(2)]
    for thread in threads:
        thread.start()
    wait_for(lambda: len(inside) == 2)
    assert upload() == 429 and is_in(ada)
    go.set()
    for thread in threads:
        thread.join()
    assert upload() == 200


@pytest.mark.parametrize("is_chunked", [False, True])
def test_a_body_over_its_limit_is_refused_whatever_it_declares(site, is_chunked):
    site.room.configure("limits = {'submission_mb': 1}")
    start = b'--b\r\nContent-Disposition: form-data; name="files"; filename="lab2.ipynb"\r\n\r\n'
    form, files = "application/x-www-form-urlencoded", "multipart/form-data; boundary=b"
    for person, path, kind, body in [
        (site["ada"], UPLOAD, files, start + b"8" * 2**21),
        (site["ada"], f"/work/{LAB}/appeals", form, b"a" * (2**20 + 1)),
        (site.stranger(), "/sign-in", form, b"a" * 2**15),
    ]:
        sent = {"content": iter([body]) if is_chunked else body, "headers": {"content-type": kind}}
        answer = person.http.post(person.address + path, **sent)
        assert answer.status_code == 413
        assert ("content-length" not in answer.request.headers) == is_chunked
    assert not site.marks()


def test_only_an_upload_takes_files_and_only_so_many(site):
    site.room.configure("limits = {'files': 3}")
    ada, files = site["ada"], [("files", (f"{n}.py", b"1")) for n in range(4)]
    for path, sent in [(UPLOAD, files), ("/sign-out", files[:1])]:
        answer = ada.http.post(ada.address + path, data={"form-token": token_of(ada)}, files=sent)
        assert answer.status_code == 400 and "Too many files" in answer.text


def test_a_stalled_upload_is_given_up(site, monkeypatch):
    async def stalled(scope, receive, send):
        await site.app(scope, lambda: asyncio.sleep(10), send)

    monkeypatch.setattr(guard, "SILENT_SECONDS", 0.01)
    client = TestClient(stalled, site.site.address, cookies=site["ada"].http.cookies)
    assert client.post(site.site.address + UPLOAD, data={"a": "b"}).status_code == 408
