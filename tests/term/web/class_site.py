"""The site of `classroom`'s course, inside the test's own process."""

from classroom import LAB, rows_of
from harness import wait_for
from on_site import Person
from starlette.testclient import TestClient

from autograder.gradebook.live import SharedBook
from autograder.grading.background import Background
from autograder.grading.batch import Options
from autograder.grading.queue import Queue
from autograder.web.app import application
from autograder.web.signin.links import Links
from autograder.web.site import Site

ADDRESS = "https://grader.example.edu/course"
SETTINGS = f"""
url = "{ADDRESS}"
staff = {{"ines": "instructor", "mo": "marker", "max": "marker"}}
assignments["lab2"]["due"] = "2121-03-04 17:00"
"""
ROSTER = """login,name,email
ada,Ada Quill,ada@example.edu
ben,Ben Okoro,ben@example.edu
cho,Cho Min,cho@example.edu
dev,Dev Rao,dev@example.edu
"""


class ClassSite:
    def __init__(self, room, obstacle="", jobs=2):
        self.room, self.people = room, {}
        self.shared = SharedBook(room.course)
        self.background = Background(self.shared, Options(jobs=jobs), obstacle, gives_way=False)
        self.site = Site(self.shared, self.background, [Links()], ADDRESS)
        self.app = application(self.site)

    def __enter__(self):
        self.background.start()
        return self

    def __exit__(self, *error):
        self.background.stop()
        self.shared.close()

    def link(self, who, *options):
        path = self.room.file("")
        self.room.run("invite", who, "-o", path, *options)
        return rows_of(path.read_text())[0]["link"]

    def stranger(self):
        return Person(TestClient(self.app, ADDRESS), ADDRESS)

    def __getitem__(self, who):
        if who not in self.people:
            self.people[who] = self.stranger()
            assert self.people[who].sign_in(self.link(who)).status == 200
        return self.people[who]

    def hand_in(self, who, content, wait=True):
        page = self[who].hand_in(LAB, {"lab2.ipynb": content.encode()})
        if wait:
            self.finish()
        return page

    def finish(self):
        """Wait until nothing is left to grade."""

        def is_idle():
            self.background.wake()
            with self.shared.reading() as book:
                return not Queue().waiting(book)

        wait_for(is_idle, 20)

    def overview(self, who="ines"):
        return self[who].get(f"/staff/{LAB}")

    def next_answer(self, who, question="why"):
        return self.overview(who).press(f"Mark {question}")

    def answer_of(self, student, who="mo", question="why"):
        """Open one student's answer, as a marker who has asked for the names would."""
        questions = self.overview(who).soup.find(id="questions")
        listed = questions.find("b", string=question).parent["href"]
        page = self[who].get(f"{listed.removeprefix('/course')}?names=1")
        return self[who].get(page.soup.find("a", string=student)["href"].removeprefix("/course"))

    def publish_feedback(self):
        return self.overview().press("Publish the feedback", now="on")

    def marks(self):
        return {who: it for who, it in self.room.marks().items() if it != "missing"}
