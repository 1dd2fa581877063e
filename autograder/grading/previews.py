"""The results of the visible tests alone, which a student sees seconds after an upload."""

import json
from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from autograder.course.folder import Course
from autograder.course.source import for_judge
from autograder.gradebook import attempts
from autograder.gradebook.facts import Attempt
from autograder.gradebook.ledger import Ledger
from autograder.judge.notebook.choosing import Ungradable
from autograder.judge.notebook.unpacking import unpack
from autograder.records import Graded, Note, Result, Submission
from autograder.roles import AUTOMATIC, role_of

FILE = "visible.json"
MAX_ERRORS = 5
MAX_LOOKED_AT = 10 * 2**20  # bytes; the site's own process does this
MAX_LOOKS = 5000
_looks: dict[tuple[str, str], Result] = {}


def keep_preview(course: Course, name: str, reply: Graded) -> str:
    """Keep what a judge without hidden tests found, and return the digest that names it."""
    marks = tuple(replace(it, answer="", example="", behaviour="") for it in reply.result.marks)
    notes = (*reply.result.notes, *[*_errors(reply)][:MAX_ERRORS])
    content = msgspec.json.encode(replace(reply.result, marks=marks, notes=notes))
    return attempts.keep_graded(course, name, {FILE: content})


def preview_of(ledger: Ledger, attempt: Attempt) -> Result | None:
    preview = ledger.previews.get(attempt.files)
    if preview is None:
        return None
    try:
        content = (attempts.graded_in(ledger.course, ledger.name, preview.kept) / FILE).read_bytes()
        return msgspec.json.decode(content, type=Result)
    except (OSError, msgspec.DecodeError):  # it is not forced to the disk, as an attempt is
        return Result("grader error")


def first_look(ledger: Ledger, attempt: Attempt) -> Result | None:
    """Return what the files show without being run: a wrong file, or the repairs that they need."""
    if attempt.size > MAX_LOOKED_AT or not ledger.source or not ledger.version:
        return None
    key = ledger.version.fingerprint, attempt.files
    if (found := _looks.get(key)) is None:
        submission = attempts.submission_of(ledger, attempt) or Submission({})
        try:
            work = unpack(for_judge(ledger.course, ledger.source, confined=True), submission)
            notes = (*work.notes(False), *(it for own in work.notebooks for it in own.notes))
            found = Result("graded", notes=notes)
        except Ungradable as problem:
            found = Result(problem.status, reason=problem.reason)
        if len(_looks) > MAX_LOOKS:
            _looks.clear()
        _looks[key] = found
    return found


def _errors(reply: Graded) -> Iterator[Note]:
    """Yield a note on each cell, other than a test, that stopped with an error."""
    for notebook, content in reply.notebooks.items():
        for number, cell in enumerate(json.loads(content)["cells"], 1):
            errors = [it for it in cell.get("outputs", []) if it["output_type"] == "error"]
            is_test = role_of(cell["metadata"], cell["source"]) in AUTOMATIC
            if errors and errors[0]["ename"] != "NotImplementedError" and not is_test:
                start = cell["source"].strip().partition("\n")[0][:60].replace("`", "")
                error = f"{errors[0]['ename'][:80]}: {errors[0]['evalue'][:300]}".rstrip(": .")
                yield Note(
                    f"Cell {number}, which starts with `{start}`, stopped. {error}.", notebook
                )
