"""The real `autograder serve` under a class's uploads and its markers."""

import contextlib
import itertools
import random
import statistics
import subprocess
import sys
import threading
import time
import zipfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor, wait

import psutil
from harness import wait_for
from on_site import running

from autograder.gradebook.live import SharedBook
from autograder.grading.queue import Queue
from load.people import Browser
from load.stage import FILE, MODEL, Stage, Work

EARLIER = "00-earlier"  # the assignment that the markers mark
SLOW_SECONDS = 10  # of computing, in the uploads of every other repeater
REPEAT_SECONDS = 7  # between one repeater's uploads; the site takes 20 in ten minutes
SETTLE_SECONDS = 4  # for judges that are starting, which the queue does not show
RECEIPT, RESULT, NEXT = "receipt", "upload to visible results", "save to next answer"


class Scene:
    """People who act at once, each in a thread, until the `with` statement ends."""

    def __init__(self, title, work):
        self.title, self.work, self.seconds = title, work, defaultdict(list)
        self.stop, self._threads, self._acts = threading.Event(), ThreadPoolExecutor(5000), []

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.stop.set()
        for act in self._acts:
            act.result()
        self._threads.shutdown()
        for what, seconds in sorted(self.seconds.items()):
            ordered = sorted(seconds)
            high = ordered[-(-99 * len(ordered) // 100) - 1]
            figures = " | ".join(
                f"{it:.3f}" for it in (statistics.median(ordered), high, ordered[-1])
            )
            print(f"| {self.title} | {what} | {len(ordered)} | {figures} |", flush=True)

    def start(self, act, *arguments):
        self._acts.append(self._threads.submit(act, *arguments))
        return self._acts[-1]

    def hand_in(self, number, student, after=0, waits=True):
        if self.stop.wait(after):
            return
        content, began = self.work.notebook(number, self.title), time.perf_counter()
        self.seconds[RECEIPT].append(student.upload(MODEL, content))
        if waits and student.await_result(self.stop):
            self.seconds[RESULT].append(time.perf_counter() - began)

    def repeat(self, number, student):
        for turn in range(18):
            slow = SLOW_SECONDS if number % 2 else 0
            content = self.work.notebook(number, f"{self.title} {turn}", slow=slow)
            self.seconds[RECEIPT].append(student.upload(MODEL, content))
            if self.stop.wait(REPEAT_SECONDS):
                return

    def mark(self, marker, pause):
        chance = random.Random(marker.token)
        while not self.stop.wait(chance.uniform(0.5, 1.5) * pause):
            if seconds := marker.mark(EARLIER):
                self.seconds[NEXT].append(seconds)


def rush(home, options):
    extra = 1 + options.idle + 2 * options.trickle + 2 * options.repeaters
    stage = Stage(home, [EARLIER, MODEL], options.students + extra, options.markers)
    work, log = Work(stage), home / "log.txt"
    stage.store_results(EARLIER, work)
    print(f"The class is simulated. An upload has about {len(work.notebook(0, '')) // 1000} kB.")
    print("The answers that the markers mark have stored results, and were not run.\n")
    with running(home, log, "serve", "--port=0") as (server, address):
        people = {who: Browser(address, secret) for who, secret in stage.secrets.items()}
        markers = [people[it] for it in stage.markers]
        fresh = enumerate(people[it] for it in stage.students)
        print("| Scene | Wait | Count | Median, s | 99th percentile, s | Worst, s |")
        print("|---|---|--:|--:|--:|--:|")
        _quiet_scenes(stage, work, fresh, options)
        repeaters, students = _some(fresh, options.repeaters), list(fresh)
        said = _rush(psutil.Process(server.pid), work, students, repeaters, markers, options)
        _beside_staff(stage, work, students, markers, people["instructor"], options)
    print(f"\n{said}", log.read_text().partition("Ctrl-C to stop.")[2].rstrip())


def _rush(server, work, students, repeaters, markers, options):
    """Return what the table does not say."""
    cpu, memory, chance = sum(server.cpu_times()[:2]), _megabytes([server]), random.Random(0)
    with Scene("the rush", work) as scene:
        for it in repeaters:
            scene.start(scene.repeat, *it)
        for it in markers:
            scene.start(scene.mark, it, options.pause)
        times = [chance.uniform(0, options.seconds) for _ in students]
        acts = [scene.start(scene.hand_in, *it, at) for it, at in zip(students, times, strict=True)]
        left = wait(acts, options.seconds + options.wait).not_done
    return (
        f"{len(left)} students still waited for a first result when the rush was ended, and are "
        f"not in its row of results. In the rush the server used "
        f"{sum(server.cpu_times()[:2]) - cpu:.0f} s of CPU time, and went from {memory} to "
        f"{_megabytes([server])}. Its {len(server.children())} judges had "
        f"{_megabytes(server.children(recursive=True))}."
    )


def _quiet_scenes(stage, work, fresh, options):
    with contextlib.closing(SharedBook(stage.course)) as shared:

        def is_idle():
            time.sleep(0.2)
            with shared.reading() as book:
                return not queue.waiting(book)

        queue = Queue()
        for title, count in [("a cold site", 1), ("an idle, warm site", options.idle)]:
            with Scene(title, work) as scene:
                for it in _some(fresh, count):
                    scene.hand_in(*it)
                    wait_for(is_idle, 300)
            time.sleep(SETTLE_SECONDS)
        for title, count in [("a trickle", 0), ("a trickle and repeaters", options.repeaters)]:
            repeaters = _some(fresh, count)
            with Scene("", work) as first:  # so that what follows are repeats
                for act in [first.start(first.hand_in, *it) for it in repeaters]:
                    act.result()
                first.seconds.clear()
            wait_for(is_idle, 300)
            with Scene(title, work) as scene:
                for it in repeaters:
                    scene.start(scene.repeat, *it)
                arrivals = enumerate(_some(fresh, options.trickle))
                for act in [scene.start(scene.hand_in, *it, 1 + 3 * n) for n, it in arrivals]:
                    act.result()


def _beside_staff(stage, work, students, markers, instructor, options):
    """Uploads go on at the rush's rate. A command that writes also writes the rush's copies."""
    download = stage.home / "download.zip"
    with zipfile.ZipFile(download, "w") as archive:
        for number, label in enumerate(stage.students):
            archive.writestr(f"{label}/{FILE}", work.notebook(number, "collected", figures=False))

    def run(*arguments):
        command = [sys.executable, "-m", "autograder", *arguments]
        done = subprocess.run(command, cwd=stage.home, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr

    one, turns = stage.students[0], itertools.cycle(students)
    acts = {
        "the page of similar pairs": [instructor.get, f"/staff/{EARLIER}/similar"],
        "`export`": [run, "export", EARLIER],
        "`extend` and the copies": [run, "extend", MODEL, one, "--days=1"],
        "`grade`": [run, "grade", EARLIER, "--force", f"--student={one}"],
        "`collect`": [run, "collect", EARLIER, download],
    }
    for title, act in acts.items():
        with Scene(f"beside {title}", work) as scene:
            for it in markers if "collect" not in act else ():  # that changes their answers
                scene.start(scene.mark, it, options.pause)
            staff = scene.start(*act)
            while not staff.done():
                scene.start(scene.hand_in, *next(turns), 0, False)
                time.sleep(options.seconds / len(students))


def _some(students, count):
    return list(itertools.islice(students, count))


def _megabytes(processes):
    """Pages that several processes share count once."""
    total = 0
    for process in processes:
        with contextlib.suppress(psutil.Error):
            total += process.memory_full_info().pss
    return f"{total / 2**20:,.0f} MB"
