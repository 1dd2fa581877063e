"""A class in mid-term, and for each route of the site a request that somebody could really make."""

import re

from classroom import LAB, sql
from on_site import Page

from autograder.web import app

STAFFS = ("doubt-of-mo", "note-for-markers", "The deviations above", "assert f == 1")
ADAS = ("Quill", "ada@", "words-of-ada", "appeal-of-ada", "comment-to-ada", "illness-of-ada")


class MidTerm:
    """Ada has feedback and an appeal, Ben's answer waits with a doubt, and Cho's is unreadable."""

    def __init__(self, site):
        self.site = site
        site.hand_in("ada", "6 words-of-ada", wait=False)
        site.hand_in("ben", "7 words-of-ben", wait=False)
        site.hand_in("cho", "%PDF")
        page = site.answer_of("ada")
        page = page.press("Add the item", text="Fine.", points="1", note="note-for-markers")
        page.press("Save", item=page.items(1), comment="comment-to-ada")
        site.answer_of("ben").press("Pass it on", text="doubt-of-mo")
        site.publish_feedback()
        site.room.run("extend", LAB, "ada", "--days", 1, "--why", "illness-of-ada")
        site["ada"].get(f"/work/{LAB}/feedback").press("Send the appeal", text="appeal-of-ada")
        *_, question, _, attempt = site.answer_of("ada").url.partition("?")[0].split("/")
        with site.shared.reading() as book:
            student, query = book.students.labelled("ada").key, max(book.ledger(LAB).queries)
        self.adas = {"assignment": LAB, "attempt": attempt, "question": question, "file": 1}
        self.adas |= {"student": student, "query": query, "way": "totals"}
        self.routes = app.routes(site.site)

    def address(self, route, **changes):
        return self.site["ada"].address + route.path.format(**self.adas | changes)

    def ask(self, person, route, token, fields=None, address=None, **options):
        if route.method == "POST" and "content" not in options:
            options["data"] = {"form-token": token, "text": "Words."} | (fields or {})
            if route.takes_files:
                options.setdefault("files", {"files": ("lab2.ipynb", b"5 Another.")})
        address = address or self.address(route)
        return Page(
            person, person.http.request(route.method, address, follow_redirects=False, **options)
        )

    def state(self):
        """All that a request could have changed."""
        home = self.site.room.home
        return sql(home, "SELECT * FROM autograder_fact"), {*home.glob("attempts/*/*")}


def token_of(person):
    return re.search(r'name="form-token" value="(\w+)"', person.get("/").response.text)[1]


def shown(page, secrets):
    whole = f"{page.response.text} {page.response.headers}"
    return [it for it in secrets if it in whole]
