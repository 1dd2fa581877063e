"""Each page of the site, one at a time, at the end of a term of 12 assignments with slip days.

The site runs in this process, without judges and without the step that writes the copies.
"""

import contextlib
import itertools
import re
import socket
import statistics
import threading

import uvicorn

from autograder.gradebook.facts import Publication
from autograder.gradebook.live import SharedBook
from autograder.grading.background import Background
from autograder.grading.batch import Options
from autograder.grading.queue import Queue
from autograder.web.app import application
from autograder.web.signin.links import Links
from autograder.web.site import Site
from load.people import Browser
from load.stage import Stage, Work

NAMES = [f"lab{number:02}" for number in range(12)]
MARKED, OPEN = NAMES[-2:]


def pages(home, sizes, clock):
    work, columns = None, []
    for size in sizes:
        stage = Stage(home / str(size), NAMES, size, markers=1)
        work = work or Work(stage)
        for name in NAMES:
            stage.store_results(name, work, whole=name == MARKED)
        with _serving(stage) as (shared, address):
            columns.append(dict(_timings(stage, work, shared, address, clock)))
    print(f"| Milliseconds | {' | '.join(f'{it:,} students' for it in sizes)} |")
    print("|---|" + "--:|" * len(sizes))
    for title in columns[0]:
        print(f"| {title} | {' | '.join(f'{1000 * it[title]:.0f}' for it in columns)} |")


@contextlib.contextmanager
def _serving(stage):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address, shared = f"http://127.0.0.1:{listener.getsockname()[1]}", SharedBook(stage.course)
        background = Background(shared, Options(), "this benchmark has no judges", gives_way=False)
        app = application(Site(shared, background, [Links()], address))
        server = uvicorn.Server(uvicorn.Config(app, lifespan="off", log_level="error"))
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            yield shared, address
        finally:
            server.should_exit = True
            thread.join()
            shared.close()


def _timings(stage, work, shared, address, clock):
    """Yield each title with its median time."""
    queue, salts = Queue(), itertools.count()

    def timed(act, *arguments, times=5, before=lambda: None):
        seconds = []
        for _ in range(times):
            before()
            began = clock()
            act(*arguments)
            seconds.append(clock() - began)
        return statistics.median(seconds)

    def look():
        with shared.reading() as book:
            queue.waiting(book)

    def upload():
        student.upload(OPEN, work.notebook(0, next(salts)))

    def save_beside():
        with contextlib.closing(SharedBook(stage.course)) as other, other.writing() as book:
            ledger = book.ledger(MARKED)
            attempt = ledger.attempts[0]
            ledger.save_result(attempt, ledger.summaries[attempt.id], ledger.result(attempt))

    yield "the queue's first look at the whole term", timed(look, times=1)
    who = [stage.students[-1], stage.markers[0], "instructor"]
    student, marker, instructor = (Browser(address, stage.secrets[it]) for it in who)
    yield "student: home", timed(student.get, "/")
    yield "student: an assignment", timed(student.get, f"/work/{OPEN}")
    yield "student: the download", timed(student.get, f"/work/{OPEN}/download")
    yield "student: a receipt", timed(upload)
    yield "the queue's look after an upload", timed(look, before=upload)
    yield "the same after a result from `grade`", timed(look, before=save_beside, times=3)
    yield "marker: the first answer", timed(marker.mark, MARKED, times=1)
    yield "marker: save to next answer", timed(marker.mark, MARKED)
    question, _, attempt = marker.path.partition("?")[0].partition("/answers/")
    yield "marker: the list of answers", timed(marker.get, question, times=3)
    yield (
        "marker: the whole notebook",
        timed(marker.get, f"/staff/{MARKED}/work/{attempt}", times=3),
    )
    yield "instructor: home", timed(instructor.get, "/", times=3)
    yield "instructor: an assignment", timed(instructor.get, f"/staff/{MARKED}", times=3)
    yield "instructor: the students", timed(instructor.get, f"/staff/{MARKED}/students", times=3)
    one = re.search(rf'href="(/staff/{MARKED}/students/\d+)"', instructor.text)[1]
    yield "instructor: one student", timed(instructor.get, one)
    for page in ("report", "similar", "grades/totals", "grades/course"):
        yield f"instructor: {page}", timed(instructor.get, f"/staff/{MARKED}/{page}", times=1)
    with shared.writing() as book:
        book.ledger(MARKED).add(Publication("feedback"))
    yield "student: feedback", timed(student.get, f"/work/{MARKED}/feedback", times=3)
