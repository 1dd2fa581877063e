"""Every route, tried by everybody, from another site, and with input that no form would send."""

import pytest
from classroom import LAB
from every_route import ADAS, STAFFS, MidTerm, shown, token_of

from autograder.web import app, rates

ANYONE, MEMBERS = "stranger student marker instructor", "student marker instructor"
STAFF = "marker instructor"
WORK, OF = "/work/{assignment}", "/staff/{assignment}"
QUESTION, HAND_IN = f"{OF}/questions/{{question}}", f"{OF}/work/{{attempt}}"
ANSWER, STUDENT = f"{QUESTION}/answers/{{attempt}}", f"{OF}/students/{{student}}"
AUDIENCES = {
    "GET /": MEMBERS,
    "GET /sign-in": ANYONE,
    "POST /sign-in": ANYONE,
    "POST /sign-out": MEMBERS,
    f"GET {WORK}": "student",
    f"POST {WORK}/attempts": "student",
    f"GET {WORK}/attempts/{{attempt}}": "student",
    f"GET {WORK}/download": "student",
    f"GET {WORK}/feedback": "student",
    f"POST {WORK}/appeals": "student",
    f"GET {OF}": STAFF,
    f"GET {OF}/doubtful": STAFF,
    f"POST {OF}/doubtful": STAFF,
    f"GET {QUESTION}": STAFF,
    f"POST {QUESTION}/next": STAFF,
    f"POST {QUESTION}/undo": STAFF,
    f"GET {ANSWER}": STAFF,
    f"POST {ANSWER}": STAFF,
    f"POST {ANSWER}/rubric": STAFF,
    f"POST {ANSWER}/doubt": STAFF,
    f"GET {HAND_IN}": STAFF,
    f"GET {HAND_IN}/files/{{file}}": STAFF,
    f"POST {HAND_IN}/settle": STAFF,
    f"POST {HAND_IN}/accept": STAFF,
    f"POST {HAND_IN}/mend": STAFF,
    f"GET {OF}/report": "instructor",
    f"GET {OF}/similar": "instructor",
    f"GET {OF}/students": "instructor",
    f"GET {STUDENT}": "instructor",
    f"GET {STUDENT}/feedback": "instructor",
    f"POST {STUDENT}/extension": "instructor",
    f"POST {STUDENT}/prefer": "instructor",
    f"POST {OF}/publish": "instructor",
    f"POST {OF}/queries/{{query}}": "instructor",
    f"GET {OF}/grades/{{way}}": "instructor",
}
PEOPLE = {"student": "ada", "marker": "mo", "instructor": "ines"}
FROM_ELSEWHERE = [
    {"sec-fetch-site": "cross-site"},
    {"sec-fetch-site": "same-site", "origin": "https://grader.example.edu"},
    {"origin": "https://ben.grader.example.edu"},
    {"origin": "https://grader.example.edu:444"},
    {"origin": "http://grader.example.edu"},
    {"origin": "null"},
]
ODD = ["", "\0", "9" * 5000, "-1", "1e999", "nan", "²", "../..", "\r\nSet-Cookie: a=b", "<script>"]
ODD += ["9999-12-31T23:59", "0001-01-01T00:00", "1-1", "\U0010ffff"]
QUERIES = ("attempt", "notebook", "item", "start", "saved", "done", "back", "search", "names")


def name(route):
    return f"{route.method} {route.path}"


@pytest.fixture
def term(site, monkeypatch):
    monkeypatch.setattr(rates, "REQUESTS_A_MINUTE", 10**6)
    return MidTerm(site)


def with_users(term, method=None):
    """Yield each route with the most powerful person who may use it, and their form token."""
    tokens = {who: token_of(term.site[who]) for who in PEOPLE.values()}
    for route in term.routes:
        who = PEOPLE[AUDIENCES[name(route)].split()[-1]]
        if method in (None, route.method):
            yield route, term.site[who], tokens[who]


def test_each_route_has_the_audience_that_is_listed_here(site):
    assert {name(it): " ".join(it.audience) for it in app.routes(site.site)} == AUDIENCES


@pytest.mark.parametrize("role", ANYONE.split())
def test_every_route_refuses_all_others_and_shows_and_changes_nothing(term, role):
    person = term.site.stranger() if role == "stranger" else term.site[PEOPLE[role]]
    token = token_of(term.site[PEOPLE.get(role, "ines")])
    before, is_for = term.state(), lambda route: role in AUDIENCES[name(route)].split()
    for route in (it for it in term.routes if not is_for(it)):
        page = term.ask(person, route, token)
        assert page.status == (401 if role == "stranger" else 404), name(route)
        assert not shown(page, (*STAFFS, *ADAS[1:], "Okoro")), name(route)
        assert person.http.head(term.address(route)).status_code in (401, 404, 405)
    assert term.state() == before
    fields = {"question": term.adas["question"], "attempt": term.adas["attempt"]}
    for route in sorted(filter(is_for, term.routes), key=lambda it: (it.method, "-out" in it.path)):
        allowed = (200,) if route.method == "GET" else (200, 303, 400, 409)
        page = term.ask(person, route, token, fields)
        assert page.status in allowed or name(route) == "POST /sign-in", name(route)
        headers = page.response.headers
        policy = "script-src 'sha256-" if "html" in headers.get("content-type", "") else "sandbox;"
        assert (
            policy in headers["content-security-policy"] and headers["cache-control"] == "no-store"
        )
        assert role != "student" or not shown(page, (*STAFFS[:3], "Okoro", "words-of-ben"))


@pytest.mark.parametrize("who", ["ben", "dev"])
def test_another_student_gets_nothing_of_adas_by_her_addresses(term, who):
    person, adas = term.site[who], term.site["ada"].get(f"/work/{LAB}/feedback").text()
    assert all(it in adas for it in ADAS[3:])
    token = token_of(person)
    for route in sorted(term.routes, key=lambda it: "-out" in it.path):
        for query in ({}, term.adas | {"names": 1}):
            page = term.ask(person, route, token, term.adas, params=query)
            assert not shown(page, (*ADAS, *STAFFS[:3])), name(route)
            assert "{attempt}" not in route.path or page.status == 404
    assert term.site["ada"].get(f"/work/{LAB}/feedback").text() == adas
    assert term.site["ada"].get(f"/work/{LAB}").text("#attempts").count("Attempt ") == 2


def test_a_marker_sees_no_name_unasked_and_no_appeal_or_private_reason(term):
    mo = term.site["mo"]
    for route in (it for it in term.routes if it.method == "GET"):
        page = term.ask(mo, route, "")
        assert not shown(page, ("Quill", "ada@", "appeal-of-ada", "illness-of-ada")), name(route)
        assert "ada" not in page.text().split(), name(route)
        assert not shown(term.ask(mo, route, "", params={"names": 1}), ADAS[3::2]), name(route)


def test_a_form_from_another_site_is_refused_even_with_the_token(term):
    link, before = term.site.link("ben"), term.state()
    for route, person, token in with_users(term, "POST"):
        for headers in FROM_ELSEWHERE:
            page = term.ask(person, route, token, {"link": link}, headers=headers)
            assert page.status == 403 and "another site" in page.text(), (name(route), headers)
            assert "set-cookie" not in page.response.headers
    assert term.state() == before


def test_a_form_without_the_senders_own_token_is_refused(term):
    elsewhere = term.site.stranger()
    elsewhere.sign_in(term.site.link("ines"))
    wrong, before = ["", "é", token_of(term.site["ben"]), token_of(elsewhere)], term.state()
    for route, person, token in with_users(term, "POST"):
        for sent in [*wrong, token[:-1]] if route.path != "/sign-in" else ():
            assert term.ask(person, route, sent).status == 403, name(route)
    assert term.state() == before


def test_odd_addresses_are_no_fault_and_reading_changes_nothing(term):
    before = term.state()
    for route, person, token in with_users(term):
        for part in (it for it in term.adas if f"{{{it}}}" in route.path):
            for odd in ("%00", "%ED%A0%80", "9" * 5000, "%C2%B2", "%2e%2e", "0"):
                page = term.ask(person, route, token, address=term.address(route, **{part: odd}))
                assert page.status in (404, 409), (name(route), part, odd)
        for odd in ("\0", "9" * 5000, "-1", "<script>") if route.method == "GET" else ():
            page = term.ask(person, route, token, params=dict.fromkeys(QUERIES, odd))
            assert page.status < 500 and not page.soup.select("main script"), (name(route), odd)
    assert term.state() == before


@pytest.mark.parametrize(
    ("kind", "content"),
    [
        ("application/json", b'{"a": 1}'),
        ("multipart/form-data", b"no boundary"),
        ("multipart/form-data; boundary=b", b"--b\r\n\xff\0\r\n\r\n"),
        ("multipart/form-data; boundary=" + "b" * 5000, b"--"),
        ("multipart/form-data; boundary*=x'y'%ff; boundary*0=", b"--"),
        ("application/x-www-form-urlencoded", b"\xff=%ED%A0%80&link=%ED%A0%80&&=%"),
        ("application/x-www-form-urlencoded", b"a=1&" * 2000),
    ],
    ids=range(7),
)
def test_a_body_of_the_wrong_kind_is_refused(site, kind, content):
    for who, path in [("ada", f"/work/{LAB}/attempts"), ("ada", "/sign-in")]:
        sent = {"content": content, "headers": {"content-type": kind}}
        assert site[who].http.post(site[who].address + path, **sent).status_code in (400, 403)


@pytest.mark.parametrize(
    "file",
    [b"\xed\xa0\x80.ipynb", b"a\0b", b"/etc/a", b"a" * 3000, b".", b"a/", b"<script>.zip"],
    ids=range(7),
)
def test_an_odd_file_name_is_no_fault(site, file):
    ada, part = site["ada"], b'--b\r\nContent-Disposition: form-data; name="%s"%s\r\n\r\n%s\r\n'
    content = part % (b"form-token", b"", token_of(ada).encode())
    content += part % (b"files", b'; filename="%s"' % file, b"8") + b"--b--\r\n"
    for charset in ("utf-8", "utf-16", "unicode_escape", "nonsense"):
        headers = {"content-type": f"multipart/form-data; boundary=b; charset={charset}"}
        sent = ada.http.post(f"{ada.address}/work/{LAB}/attempts", content=content, headers=headers)
        assert sent.status_code in (200, 400) and "<script>.zip" not in sent.text


def test_a_file_and_a_folder_with_one_name_are_no_fault(site):
    page = site["ada"].hand_in(LAB, {"lab2.ipynb": b"8", "a": b"1", "a/b": b"2"})
    assert page.status == 200 and "left out" in page.text()


@pytest.mark.slow
def test_odd_text_in_every_field_of_every_form_is_no_fault(term):
    site, tried, faults = term.site, set(), []
    unreadable = site.overview().follow("Work ").url
    pages = [(person, term.address(route)) for route, person, _ in with_users(term, "GET")]
    marks = site.answer_of("ben").follow("Whole notebook").soup.select(".marks a")
    automatic = f"https://grader.example.edu{marks[0]['href']}"
    pages += [(site["ines"], it) for it in (unreadable, automatic)]
    pages += [(site["ines"], site.answer_of("ben").press("Save", none="on").url)]
    sensible = {"text": "Words.", "reason": "Why.", "until": "2122-01-01T12:00", "points": "0"}
    for person, address in pages:
        for number, form in enumerate(person.get(address).soup.select("form[method=post]")):
            names = sorted({it["name"] for it in form.select("[name]")} - {"form-token"})
            if (key := (form["action"], *names)) in tried or "undo" in names:
                continue
            tried.add(key)
            for field in names:
                for odd in ODD:
                    fresh = person.get(address).soup.select("form[method=post]")[number:][:1] or [
                        form
                    ]
                    data = {it["name"]: it["value"] for it in fresh[0].select("[type=hidden]")}
                    data |= {it: sensible[it] for it in names if it in sensible} | {field: odd}
                    try:
                        sent = person.http.post(f"https://grader.example.edu{key[0]}", data=data)
                        assert sent.status_code < 500 and "a=b" not in str(sent.cookies)
                    except Exception as error:
                        faults.append((key[0], field, odd[:20], repr(error)[:200]))
    assert len(tried) > 12 and not faults
    site.room.run("status")
    for person, address in pages:
        assert person.get(address).status < 500
