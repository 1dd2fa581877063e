"""The real server, stopped at any moment, loses nothing that it has acknowledged."""

import contextlib
import itertools
import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import httpx2
import psutil
import pytest
from classroom import sql
from harness import needs_confinement, processes_in, wait_for
from on_site import Person, running
from served_lab import STUDENTS, ServedLab

from autograder.gradebook import attempts
from autograder.gradebook.book import opened, reading

pytestmark = [needs_confinement, pytest.mark.slow]
MARKED, BUSY = STUDENTS[:2], STUDENTS[2:]


class Crowd:
    """Students and a marker who go on until the server is gone, and note what it acknowledged."""

    def __init__(self, served):
        self.served, self.numbers = served, itertools.count()
        self.receipts, self.comments = [], []

    def hand_in(self, address, who):
        files = self.served.work(next(self.numbers))
        with self.served.visit(address, who) as student:
            target, fields = student.get("/work/lab").form("Hand in")
            sent = [("files", it) for it in files.items()]
            reply = student.http.post(target, data=fields, files=sent, follow_redirects=False)
        assert reply.status_code == 303, reply.text
        self.receipts.append((who, files))

    def mark(self, marker, path):
        target, fields = marker.get(path).form("Save")
        fields |= {"none": "on", "comment": (comment := f"Comment {next(self.numbers)}.")}
        reply = marker.http.post(target, data=fields, follow_redirects=False)
        assert reply.status_code == 303, reply.text
        self.comments.append(comment)

    @contextlib.contextmanager
    def busy(self, address, answer, students):
        def hand_in(who):
            for _ in range(4):  # the site takes 20 from one student in ten minutes
                self.hand_in(address, who)

        def mark():
            with self.served.visit(address, "mo") as marker:
                for _ in range(200):
                    self.mark(marker, answer)

        with ThreadPoolExecutor(3) as threads:
            acts = [threads.submit(mark), *(threads.submit(hand_in, it) for it in students)]
            yield
        for act in acts:
            with contextlib.suppress(httpx2.TransportError):
                act.result()

    def check(self):
        course = self.served.room.course
        assert sql(course.root, "PRAGMA integrity_check") == [("ok",)]
        with reading(course) as book:
            ledger = book.ledger("lab")
            assert {it.system for it in ledger.attempts} == {"site"}  # no copy became an attempt
            kept = [
                (book.students[it.student].label, attempts.files_of(course, "lab", it))
                for it in ledger.attempts
            ]
            comments = {mark.comment for own in ledger.marks.values() for mark in own}
        assert all(files for _, files in kept)
        assert all(it in kept for it in self.receipts) and comments >= {*self.comments}


def stop(server, *signals, pause=0):
    """Send the signals, and wait until the server and all that it had started are gone."""
    process = psutil.Process(server.pid)
    process.suspend()
    started = process.children(recursive=True)
    server.send_signal(signals[0])
    server.send_signal(signal.SIGCONT)
    for later in signals[1:]:
        time.sleep(pause)
        server.send_signal(later)
    server.wait(60)
    wait_for(lambda: not any(map(is_alive, started)), 30)
    return len(started)


def is_alive(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE


@pytest.fixture
def crowd(tmp_path):
    return Crowd(ServedLab(tmp_path))


def first_answer(crowd, address):
    for who in MARKED:
        crowd.hand_in(address, who)
    crowd.served.finish()
    with crowd.served.visit(address, "mo") as marker:
        return marker.get("/staff/lab").press("Mark why").url.removeprefix(address)


def test_each_receipt_and_mark_outlasts_the_server(crowd):
    served, chance = crowd.served, random.Random(0)
    with served.serving() as (server, address):
        answer = first_answer(crowd, address)
        assert stop(server, signal.SIGKILL)  # it had judges
    endings = [[signal.SIGKILL]] * 8 + [[signal.SIGTERM, signal.SIGKILL]] * 2
    for turn, signals in enumerate([*endings, [signal.SIGINT], [signal.SIGTERM]]):
        students = [BUSY[(2 * turn + it) % len(BUSY)] for it in range(2)]
        with served.serving() as (server, address), crowd.busy(address, answer, students):
            wanted = len(crowd.receipts) + chance.randint(1, 5)
            wait_for(lambda wanted=wanted: len(crowd.receipts) >= wanted)
            time.sleep(chance.uniform(0, 0.03))
            stop(server, *signals, pause=chance.uniform(0.15, 0.35))
        crowd.check()
        assert "Traceback" not in served.log.read_text()
        if signal.SIGKILL not in signals:  # it has written the copies
            assert server.returncode == 0
            with opened(served.room.course) as book, book.change():
                assert not book.unfinished
    assert len(crowd.comments) >= len(endings)

    with served.serving() as (server, _):
        served.finish()
        stop(server, signal.SIGKILL)
    crowd.check()
    assert not processes_in(served.folder)
    assert f"{len(STUDENTS)} unchanged" in served.room.run("grade", "lab")
    scores, submitted = served.room.export("score", assignment="lab"), served.room.submitted("lab")
    right = {who: "2 * x + 0" in files["lab.ipynb"] for who, files in submitted.items()}
    assert scores == {who: "6" if right[who] else "2" for who in STUDENTS}


def test_serve_and_mark_share_a_course_and_serve_may_die(crowd, tmp_path):
    served = crowd.served
    options = ["mark", "lab", "--port=0", "--no-browser"]
    with (
        served.serving() as (server, address),
        running(served.folder, tmp_path / "mark.txt", *options) as (_, link),
        httpx2.Client(timeout=60, trust_env=False) as http,
    ):
        answer, local = first_answer(crowd, address), Person(http, link.partition("/sign-in")[0])
        local.sign_in(link)
        with served.visit(address, "mo") as marker:
            stale = marker.get(answer)
            crowd.mark(local, answer)
            assert stale.press("Save", none="on", comment="Mine.").status == 409
            assert crowd.comments[-1] in marker.get(answer).text()
        crowd.hand_in(address, BUSY[0])
        stop(server, signal.SIGKILL)
        served.finish()
    crowd.check()
    assert served.room.marks("lab")[BUSY[0]].startswith("awaiting manual marks")
