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
from concurrent.futures import ThreadPoolExecutor

import psutil
from on_site import eventually, running

from autograder.gradebook.live import SharedBook
from autograder.grading.queue import Queue
from load.people import Browser
from load.stage import FILE, MODEL, Stage, Work

EARLIER = "00-earlier"  # the assignment that the markers mark
SLOW_SECONDS = 10  # of computing, in the uploads of every other repeater
REPEAT_SECONDS = 7  # between one repeater's uploads; the site takes 20 in ten minutes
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
    extra = options.idle + 2 * options.trickle + 2 * options.repeaters + 1
    stage = Stage(home, [EARLIER, MODEL], options.students + extra, options.markers)
    work = Work(stage)
    stage.store_results(EARLIER, work)
    print(f"A simulated class. An upload has {len(work.notebook(0, '')) / 1000:.0f} kB. ", end="")
    print("The markers' answers have stored results, and were not run.\n")
    with running(home, home / "log.txt", "serve", "--port=0") as (server, address):
        markers = [Browser(address, stage.secrets[it]) for it in stage.markers]
        fresh = enumerate([Browser(address, stage.secrets[it]) for it in stage.students])
        print("| Scene | Wait | Count | Median, s | 99th percentile, s | Worst, s |")
        print("|---|---|--:|--:|--:|--:|")
        _quiet_scenes(stage, work, fresh, options)
        process = psutil.Process(server.pid)
        repeaters, students = _some(fresh, options.repeaters), list(fresh)
        before = _use(process)
        with Scene("the rush", work) as scene:
            for it in repeaters:
                scene.start(scene.repeat, *it)
            for it in markers:
                scene.start(scene.mark, it, options.pause)
            chance = random.Random(0)
            for it in students:
                scene.start(scene.hand_in, *it, chance.uniform(0, options.seconds))
            time.sleep(options.seconds + 0.5)
            done = scene.seconds[RESULT]
            end = time.monotonic() + options.wait
            while len(done) < len(students) and time.monotonic() < end:
                time.sleep(0.5)
        after = _use(process)
        _beside_commands(stage, work, students, markers, options)
        print(f"\n{len(done)} of {len(students)} saw their first result while the rush was timed.")
        print(f"In the rush the server used {after[0] - before[0]:.1f} s of CPU time. ", end="")
        print(f"It went from {before[1]:.0f} to {after[1]:.0f} MB, with {after[2]} judges.")
    print("".join(it for it in (home / "log.txt").open() if "waits" in it or "Error" in it), end="")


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
                    eventually(is_idle, 300)
        for title, count in [("a trickle", 0), ("a trickle and repeaters", options.repeaters)]:
            repeaters = _some(fresh, count)
            with Scene("", work) as first:  # so that what follows are repeats
                for act in [first.start(first.hand_in, *it) for it in repeaters]:
                    act.result()
                first.seconds.clear()
            eventually(is_idle, 300)
            with Scene(title, work) as scene:
                for it in repeaters:
                    scene.start(scene.repeat, *it)
                arrivals = enumerate(_some(fresh, options.trickle))
                for act in [scene.start(scene.hand_in, *it, 1 + 3 * n) for n, it in arrivals]:
                    act.result()


def _beside_commands(stage, work, students, markers, options):
    """Uploads go on at the rush's rate. A command that writes also writes the rush's copies."""
    download = stage.home / "download.zip"
    with zipfile.ZipFile(download, "w") as archive:
        for number, label in enumerate(stage.students[::2]):
            archive.writestr(f"{label}/{FILE}", work.notebook(number, "collected", figures=False))
    commands = {
        "`export`": ["export", EARLIER],
        "`extend`, with the copies": ["extend", MODEL, stage.students[0], "--days=1"],
        "`grade`": ["grade", EARLIER, "--force", f"--student={stage.students[0]}"],
        "`collect`": ["collect", EARLIER, download],
    }
    turns = itertools.cycle(students)
    for title, arguments in commands.items():
        command = [sys.executable, "-m", "autograder", *arguments]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
        with Scene(f"beside {title}", work) as scene:
            for it in markers if arguments[0] != "collect" else ():  # that changes their answers
                scene.start(scene.mark, it, options.pause)
            done = scene.start(
                lambda it=command, how=quiet: subprocess.run(it, cwd=stage.home, **how)
            )
            while not done.done():
                scene.start(scene.hand_in, *next(turns), 0, False)
                time.sleep(options.seconds / len(students))
            assert done.result().returncode == 0, done.result().stderr


def _some(students, count):
    return list(itertools.islice(students, count))


def _use(server):
    """Return its CPU seconds, its MB and how many judges it has."""
    return sum(server.cpu_times()[:2]), server.memory_info().rss / 2**20, len(server.children())
