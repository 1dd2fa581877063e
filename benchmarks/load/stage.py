"""A copy of the course with a simulated class, made without grading each student.

One notebook is really graded. Its figures go into every upload, and its result, with other written
answers, is stored for all the work that the markers find graded.
"""

import json
import random
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

from msgspec.structs import replace

from autograder.authoring.simulate import KINDS, answered
from autograder.course.folder import open_course
from autograder.course.source import for_judge, settings_fingerprint
from autograder.gradebook import attempts
from autograder.gradebook.book import opened
from autograder.gradebook.facts import Account, Preview, Publication
from autograder.gradebook.results import Summary, automatic_scores
from autograder.gradebook.versions import read_next, register
from autograder.grading.previews import keep_preview
from autograder.judge.notebook.versions import version, worked
from autograder.judge.workers.pool import Pool
from autograder.records import Submission
from autograder.roles import ANSWERS

ROOT = Path(__file__).parents[2]
MODEL, FILE = "01-pca", "01-pca.ipynb"
OWN = "OWN-WORDS"  # each hand-in has other words in its place
WORDS = "variance axis mean scale noise rank basis spread digit pixel error small large".split()  # noqa: SIM905


class Stage:
    """`names` are copies of the model, due a week apart. The last is not yet due."""

    def __init__(self, home, names, students, markers):
        self.home, self.names = home, names
        self.students = [f"s{number:04}" for number in range(students)]
        self.markers = [f"marker{number}" for number in range(markers)]
        staff = dict.fromkeys(self.markers, "marker") | {"instructor": "instructor"}
        last = datetime.now(UTC) + timedelta(days=1)
        dues = {name: last - timedelta(weeks=n) for n, name in enumerate(reversed(names))}
        assignments = {name: {"due": f"{due:%Y-%m-%d %H:%M}+00:00"} for name, due in dues.items()}
        for name in names:
            for step in ("source", "release"):
                shutil.copytree(ROOT / step / MODEL, home / step / name)
        shutil.copy(ROOT / "nbgrader_config.py", home)
        (home / "course_config.py").write_text(
            f"{(ROOT / 'course_config.py').read_text()}\n{assignments = }\n{staff = }\n"
            "late['slip_days'] = 3\n"
        )
        self.course = open_course(home)
        with opened(self.course) as book, book.saving_results(names[0]):
            accounts = {it: Account(staff=it) for it in staff}
            for label in self.students:
                accounts[label] = Account(book.students.create(label, origin="roster").key)
            day = timedelta(days=1)
            self.secrets = {who: book.access.invite(it, day) for who, it in accounts.items()}
            first = read_next(book.ledger(names[0]), releasing=True, stated={})
            for ledger in map(book.ledger, names):
                register(ledger, replace(first, source=replace(first.source, name=ledger.name)))
                ledger.add(Publication("assignment"))
        self.source = first.source

    def store_results(self, name, work, whole=True):
        """Give each student a graded attempt, one in ten late. Only a `whole` one has files."""
        course, reply, chance = self.course, work.reply, random.Random(name)
        with opened(course) as book, book.saving_results(name):
            ledger = book.ledger(name)
            graded = attempts.keep_graded(course, name, {FILE: reply.notebooks[MODEL]})
            shown = keep_preview(course, name, reply)
            basis = ledger.version.fingerprint, settings_fingerprint(course, name), "stored", graded
            result = reply.result
            scores = automatic_scores(self.source, ledger.questions, result.marks)
            for number, label in enumerate(self.students):
                text = work.notebook(number, name, figures=False) if whole else label.encode()
                files, hours = {FILE: text}, 20 if chance.random() < 0.1 else -48
                time = ledger.due + timedelta(hours=hours)
                attempt = attempts.describe(attempts.SITE, files)
                attempt = replace(attempt, student=book.students.labelled(label).key, time=time)
                if whole:
                    attempts.keep(course, name, attempt, files)
                    result = work.result(number)
                    scores = automatic_scores(self.source, ledger.questions, result.marks)
                summary = Summary(result.status, scores, *basis)
                ledger.save_result(ledger.add(attempt), summary, result if whole else None)
                ledger.add(Preview(attempt.files, ledger.version.fingerprint, shown))


class Work:
    """The notebooks of the demo's class: right, different, mistaken and unfinished."""

    def __init__(self, stage):
        source = stage.source
        with Pool(for_judge(stage.course, source, confined=True), 1) as pool:
            self.reply = pool.judge(Submission(version(source, worked)))
        assert self.reply.result.status == "graded", self.reply.result.reason
        run = json.loads(self.reply.notebooks[MODEL])["cells"]
        outputs = {it["id"]: it["outputs"] for it in run if "outputs" in it}
        answers = {it.id for it in source.notebooks[0].cells if it.role in ANSWERS}
        self._texts = {True: [], False: []}  # by whether they have figures
        for number, kind in enumerate(KINDS[:27]):
            notebook = json.loads(answered(source, kind, random.Random(number))[FILE])
            own = [it for it in notebook["cells"] if it["id"] in answers]
            for cell in own:
                cell["source"] = "".join(cell["source"]) + f"\n\n# {OWN}"
            next(it for it in own if it["cell_type"] == "code")["source"] += "\n# SLOW"
            self._texts[False].append(json.dumps(notebook, indent=1).encode())
            for cell in (it for it in notebook["cells"] if it["id"] in outputs):
                cell["outputs"] = outputs[cell["id"]]
            self._texts[True].append(json.dumps(notebook, indent=1).encode())

    def notebook(self, number, salt, figures=True, slow=0):
        """With `slow`, one of its cells computes for so many seconds."""
        text = random.Random(number).choice(self._texts[figures])
        text = text.replace(OWN.encode(), f"{_sentence(number)} {number} {salt}".encode())
        if slow:
            loop = f"import time\\nend = time.process_time() + {slow}\\n"
            text = text.replace(b"# SLOW", f"{loop}while time.process_time() < end: pass".encode())
        return text

    def result(self, number):
        marks = [
            replace(it, answer=f"{it.answer} {_sentence(number)}", fingerprint="")
            if it.score is None
            else it
            for it in self.reply.result.marks
        ]
        return replace(self.reply.result, marks=tuple(marks))


def _sentence(number):
    return " ".join(random.Random(number).choices(WORDS, k=12))
