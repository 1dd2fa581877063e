"""`invite`, and how `serve` and `mark` listen and whom they admit."""

import socket
from urllib.parse import urlsplit

import httpx2
import pytest
from class_site import ADDRESS
from classroom import LAB, rows_of
from on_site import Person, running

from autograder.errors import UserError
from autograder.web import server


def invite(room, *arguments):
    """Return the rows by id, and the remarks."""
    path = room.scratch / "links.csv"
    said = room.run("invite", *arguments, "-o", path)
    return {it["id"]: it for it in rows_of(path.read_text())}, " ".join(said.split())


def test_everyone_gets_a_link_of_their_own_in_a_private_file(site):
    (site.room.scratch / "links.csv").touch(0o644)
    site.room.run("excuse", "all", "dev")
    rows, said = invite(site.room)
    assert list(rows) == ["ada", "ben", "cho", "ines", "mo", "max"]
    link = rows["ada"]["link"]
    assert rows["ada"] == {
        "id": "ada",
        "name": "Ada Quill",
        "email": "ada@example.edu",
        "link": link,
    }
    assert link.startswith(f"{ADDRESS}/sign-in#") and link.partition("#")[2] not in said
    assert "3 students and 3 of the staff" in said and "No email address is known for" in said
    assert (site.room.scratch / "links.csv").stat().st_mode & 0o777 == 0o600
    for who, row in rows.items():
        assert site.stranger().sign_in(row["link"]).soup.header["data-visitor"] == who


def test_a_name_that_is_a_formula_stays_text(site):
    site.room.roster('login,name,email\neve,"=SUM(1) ""x""",@a@example.edu\n')
    [row] = invite(site.room, "eve")[0].values()
    assert (row["name"], row["email"]) == ('\'=SUM(1) "x"', "'@a@example.edu")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["ben", "adda"], "Did you mean ada"),
        (["Ada Quill"], "fits ada and ada2"),
        (["dev"], "has left"),
        (["--revoke"], "invite all --revoke"),
        (["nobody", "--revoke"], "no student"),
    ],
)
def test_an_unclear_invitation_makes_no_link(site, arguments, said):
    site.room.roster("login,name,email\nada2,Ada Quill,other@example.edu\n")
    site.room.run("excuse", "all", "dev")
    with pytest.raises(UserError, match=said):
        site.room.run("invite", *arguments)
    with site.shared.reading() as book:
        assert not book.access.accounts()


def test_a_staff_link_is_not_addressed_to_a_student_with_the_same_id(site):
    student = site["ben"]
    site.room.configure("staff['ben'] = 'instructor'")
    rows, said = invite(site.room)
    assert rows["ben"]["email"] == rows["ben"]["name"] == ""
    assert "ben is on the staff and in the class list" in said
    assert student.get(f"/staff/{LAB}").status == 404
    staff = site.stranger()
    staff.sign_in(rows["ben"]["link"])
    site.room.run("invite", "ben", "--revoke")
    assert student.get("/").status == staff.get("/").status == 401


def test_former_staff_can_be_revoked_so_that_a_successor_with_their_id_is_safe(site):
    mo = site["mo"]
    site.room.configure("del staff['mo']")
    assert "of mo." in site.room.run("invite", "mo", "--revoke")
    site.room.configure("staff['mo'] = 'instructor'")
    assert mo.get("/").status == 401


def test_a_course_with_nobody_or_no_address_is_told_so(room):
    with pytest.raises(UserError, match="nobody to invite"):
        room.run("invite")
    room.roster("login\nada\n")
    assert "only on this machine" in invite(room)[1]


@pytest.fixture
def serve(room, monkeypatch):
    """Return what `serve` says. It listens on loopback whatever it asks for, and stops at once."""
    asked, create = [], socket.create_server

    def on_loopback(address, **options):
        asked.append(address)
        return create(("127.0.0.1", 0))

    def run(url, *options):
        room.configure(f"url = {url!r}")
        return " ".join(room.run("serve", *options).split()), asked.pop()

    monkeypatch.setattr(server.socket, "create_server", on_loopback)
    monkeypatch.setattr(server.uvicorn.Server, "run", lambda *_: None)
    monkeypatch.setattr(server.signal, "signal", lambda *_: None)
    monkeypatch.setattr(server.sys, "setswitchinterval", lambda _: None)
    monkeypatch.setattr(server, "obstacle", lambda: "")
    return run


@pytest.mark.parametrize(
    ("url", "options", "listens", "warns"),
    [
        ("", (), ("127.0.0.1", 8890), False),
        (ADDRESS, (), ("127.0.0.1", 8890), False),
        ("https://grader.example.edu:8443", (), ("127.0.0.1", 8890), False),
        ("http://localhost:9000", (), ("127.0.0.1", 9000), False),
        ("http://grader.example.edu", (), ("127.0.0.1", 8890), True),
        ("http://lab:9000", ("--host", "0.0.0.0"), ("0.0.0.0", 9000), True),
    ],
)
def test_serve_keeps_to_loopback_unless_told_and_warns_of_plain_http(
    serve, url, options, listens, warns
):
    said, asked = serve(url, *options)
    assert asked == listens and f"The site is at {url or 'http://127.0.0.1:'}" in said
    assert ("unencrypted. docs/signing-in.md" in said) == warns and "autograder publish" in said


def test_serve_says_when_it_cannot_confine_or_has_no_usable_address(serve, monkeypatch):
    monkeypatch.setattr(server, "obstacle", lambda: "no Landlock")
    assert "(no Landlock), so the site keeps work but runs none" in serve("")[0]
    with pytest.raises(UserError, match="set `url`"):
        serve("", "--host", "0.0.0.0")
    with pytest.raises(UserError, match="below 65536"):
        serve("http://lab:99999")


def test_serve_names_a_port_that_is_taken(room):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(UserError, match="--port"):
        room.run("serve", "--port", taken.getsockname()[1])


@pytest.mark.slow
def test_mark_admits_only_its_own_token_and_steps_aside_for_a_taken_port(site, tmp_path):
    def mark(log, port):
        return running(site.room.home, tmp_path / log, "mark", "--no-browser", "--port", str(port))

    def person(link):
        return Person(httpx2.Client(), link.partition("/sign-in")[0])

    with mark("first", 0) as (_, first), mark("second", urlsplit(first).port) as (_, second):
        assert urlsplit(first).port != urlsplit(second).port
        one, other = person(first), person(second)
        assert one.get("/").status == 401 and "instructor" in one.sign_in(first).text(".site")
        assert other.sign_in(first).status == other.sign_in(site.link("ines")).status == 403
        assert site.stranger().sign_in(first).status == 403
        assert other.sign_in(second).status == 200
        [own], [foreign] = other.http.cookies.jar, one.http.cookies.jar
        for secret in (foreign.value, site["ines"].http.cookies[site.site.cookie]):
            own.value = secret
            assert other.get("/").status == 401
        assert one.http.get(one.address, headers={"host": "example.org"}).status_code == 421
        root, _, prefix = one.address.rpartition("/")
        guessed = one.get(f"{root}/sign-in")
        assert guessed.status == 404 and prefix not in guessed.response.text
        assert foreign.path == f"/{prefix}/" and "cookie" not in guessed.response.request.headers
    with mark("third", urlsplit(first).port) as (_, third):
        again = person(third)
        again.http.cookies = one.http.cookies
        assert again.get("/").status == 401 and again.sign_in(first).status == 403
