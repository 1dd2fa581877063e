"""`harness`'s course behind the real `autograder serve`, with real judges."""

import contextlib
import json

import httpx2
from classroom import Room, rows_of
from harness import DOUBLE, Lab, autograder, make_course, wait_for
from on_site import Person, running

from autograder.gradebook.live import SharedBook
from autograder.grading.queue import Queue

STUDENTS = [f"s{number}" for number in range(8)]


class ServedLab:
    def __init__(self, folder):
        self.folder, self.log = make_course(folder / "course", limits={}), folder / "log.txt"
        self.room, self.cookies = Room(self.folder, folder), {}
        self.room.configure("staff = {'mo': 'marker'}")
        self.room.roster("\n".join(["login", *STUDENTS]))
        autograder(self.folder, "release", "lab")
        self.room.run("publish", "lab")
        self.room.run("invite", "-o", links := self.room.file(""))
        self.links = {row["id"]: row["link"] for row in rows_of(links.read_text())}
        self.lab = Lab(self.folder)

    def serving(self, *options):
        return running(self.folder, self.log, "serve", "--port=0", *options)

    @contextlib.contextmanager
    def visit(self, address, who):
        """A session outlasts the server."""
        with httpx2.Client(cookies=self.cookies.get(who), timeout=60, trust_env=False) as http:
            person = Person(http, address)
            if who not in self.cookies:
                assert person.sign_in(self.links[who]).status == 200
                self.cookies[who] = http.cookies
            yield person

    def work(self, number):
        """Each is different. That of an even number earns 6 automatic points, and the rest 2."""
        texts = {"double": f"{DOUBLE} + {number % 2}", "why": f"Answer {number}."}
        return {"lab.ipynb": json.dumps(self.lab.notebook(**texts)).encode()}

    def finish(self):
        with contextlib.closing(SharedBook(self.room.course)) as shared:
            queue = Queue()

            def is_idle():
                with shared.reading() as book:
                    return not queue.waiting(book)

            wait_for(is_idle, 120)
