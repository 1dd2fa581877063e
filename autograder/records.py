"""The records that pass between the layers: an assignment goes down, a result comes back.

`Source` and `Result` are stored in the gradebook as JSON. A field added to them needs a default,
and any other change needs a migration in `gradebook/`.
"""

import hashlib
from typing import Annotated, Any, Literal

import msgspec

from autograder.outcome import Outcome

RUNTIME = "autograder.py"  # stands in for this package in a release, and is ignored if handed in
REQUIREMENTS = "requirements.txt"  # a release writes this too
# nbgrader keeps these beside a submission: its time, and the key to its feedback.
TIMESTAMP, SECRET = "timestamp.txt", "submission_secret.txt"

Seconds = Annotated[float, msgspec.Meta(gt=0)]
Count = Annotated[int, msgspec.Meta(gt=0)]


class Record(msgspec.Struct, frozen=True, omit_defaults=True):
    """Base of every record."""


def digest(*parts: object) -> str:
    """Return a fingerprint of records and plain data."""
    return hashlib.sha256(msgspec.msgpack.encode(parts, order="deterministic")).hexdigest()


class Limits(Record, frozen=True, forbid_unknown_fields=True):
    """What one submission may use. docs/security.md says what happens at each limit."""

    cell_seconds: Seconds = 30
    call_seconds: Seconds = 10
    notebook_seconds: Seconds = 600
    memory_mb: Count = 2048
    disk_mb: Count = 256
    files: Count = 5000
    processes: Count = 64
    output_kb: Count = 100
    figures: Count = 100
    submission_mb: Count = 100


Role = Literal[
    "free",  # no nbgrader role: students may edit it
    "locked",  # read-only text or set-up code
    "answer",  # code that tests will try
    "manual",  # an answer that a person marks
    "task",  # an instruction, marked by a person
    "test",  # plain nbgrader test cell, run in the student's namespace
    "check",  # `%%check` cell, run by the judge
]


class Cell(Record, frozen=True):
    """One cell of a source notebook, with the text that students get for it."""

    cell_type: str
    role: Role
    source: str  # staff only
    released: str
    id: str = ""
    grade_id: str = ""
    points: float = 0
    worked: str = ""  # an answer as `solutions/` shows it: no markers, no mark scheme
    scheme: str = ""  # the mark scheme; staff only
    checksum: str = ""  # nbgrader's checksum of the source text, which its gradebook stores
    metadata: dict[str, Any] = {}  # as released
    attachments: dict[str, Any] = {}
    earlier: tuple[str, ...] = ()  # texts that earlier releases had for this cell
    # The cell id and grade id that earlier releases gave this cell, where they were different.
    former_ids: tuple[tuple[str, str], ...] = ()
    # An exercise file is an answer cell with a path. Only the graded notebook shows it as a cell.
    file: str = ""

    @property
    def graded(self) -> bool:
        return self.role in ("manual", "task", "test", "check")

    @property
    def automatic(self) -> bool:
        return self.role in ("test", "check")


class Exercise(Record, frozen=True):
    """A question with the answer that it is about. `course/exercises.py` works it out."""

    question: str  # grade id of the cell that has the points, and the tests or the mark scheme
    points: float
    answers: tuple[str, ...] = ()  # grade ids of the cells that the student fills in for it
    names: tuple[str, ...] = ()  # what those cells must define


class Notebook(Record, frozen=True):
    name: str  # without `.ipynb`
    cells: tuple[Cell, ...]
    metadata: dict[str, Any] = {}
    exercises: tuple[Exercise, ...] = ()  # one for each graded cell, in order
    removed: tuple[str, ...] = ()  # the author's cells that only earlier releases had

    @property
    def own_cells(self) -> tuple[Cell, ...]:
        """The cells that the notebook's file has, without those that stand for exercise files."""
        return tuple(cell for cell in self.cells if not cell.file)

    def exercise(self, question: str) -> Exercise:
        """Return the exercise of the graded cell that has this grade id."""
        [found] = [it for it in self.exercises if it.question == question]
        return found

    @property
    def kernel(self) -> str:
        return str(self.metadata.get("kernelspec", {}).get("name") or "python3")


class Source(Record, frozen=True):
    """An assignment's source notebooks, as nbgrader prepares them. Staff only."""

    name: str
    notebooks: tuple[Notebook, ...]
    # For each given file, the digests of what it has held. Students keep the one that they fetched.
    given: dict[str, tuple[str, ...]] = {}

    @property
    def exercise_files(self) -> dict[str, Cell]:
        """The files that students complete, by path."""
        return {it.file: it for notebook in self.notebooks for it in notebook.cells if it.file}


class Assignment(Record, frozen=True):
    """All that a judge needs besides the submissions."""

    source: Source
    files: dict[str, bytes]  # data and helper modules, by relative path; no exercise file
    limits: Limits = Limits()
    replaceable: tuple[str, ...] = ()  # files whose submitted version counts
    confined: bool = True
    private: tuple[str, ...] = ()  # folders that no submission may be able to read
    readable: tuple[str, ...] = ()  # further folders that every submission may read
    follow_through: bool = True
    pictures: bool = True  # whether the graded notebooks need any

    @property
    def has_skeleton(self) -> bool:
        """Whether students complete a file for which the source marks no solution."""
        unmarked = any(it.source == it.released for it in self.source.exercise_files.values())
        return unmarked or any(name in self.files for name in self.replaceable)


class FollowThrough(Record, frozen=True):
    """How a check was marked with the solution's versions of earlier answers that are wrong."""

    causes: tuple[tuple[str, str], ...]  # the notebook and grade id of each one's own check
    restored: float  # points
    text: str  # for the student


class AutoMark(Record, frozen=True):
    """The automatic result for one graded cell."""

    notebook: str
    grade_id: str
    score: float | None  # None: a person must decide
    max_score: float
    outcomes: tuple[Outcome, ...] = ()
    mistake: str = ""  # name of the known mistake that the answer matches
    hint: str = ""  # that mistake's hint
    behaviour: str = ""  # equal for answers that fail with identical results
    answer: str = ""  # the student's text that this mark is about
    fingerprint: str = ""  # of a written answer, if `answer` leaves its pasted pictures out
    example: str = ""  # a wrong answer that is no known mistake, as a check cell would declare it
    follow_through: FollowThrough | None = None


class Note(Record, frozen=True):
    """A repair, a limit that was hit, or a doubt. Its text may be shown to the student."""

    text: str
    notebook: str = ""
    attention: bool = False  # a person should look
    file: str = ""  # the submitted file that was left out, if the note is about one
    grade_id: str = ""  # the cell that was stopped, if the note is about one
    cause: str = ""  # what stopped it: time, memory, disk, files, processes or crash
    is_trick: bool = False  # told before feedback, it would help a cheat to try another way


Status = Literal[
    "graded",
    "unreadable",
    "wrong assignment",
    "needs review",  # this host cannot run the work fairly
    "grader error",
]


class Result(Record, frozen=True):
    """What became of one submission."""

    status: Status
    marks: tuple[AutoMark, ...] = ()
    notes: tuple[Note, ...] = ()
    reason: str = ""  # why it was not graded; staff only if the status is "grader error"
    checks: tuple[str, ...] = ()  # a digest of each check cell that it was graded with

    @property
    def score(self) -> float:
        return round(sum(mark.score or 0 for mark in self.marks), 6)


class Graded(Record, frozen=True):
    """A judge's reply: the result, and the executed notebooks (no hidden source) by name."""

    result: Result
    notebooks: dict[str, bytes] = {}
    retry: bool = False  # a process of ours failed, so another try may go better


class Submission(Record, frozen=True, tag=True):
    files: dict[str, bytes]  # by relative path
    notes: tuple[Note, ...] = ()  # files that were left out, and why
    earlier: Graded | None = None  # its grading, if only hidden parts of checks have changed since


class OtherAnswer(Record, frozen=True, tag=True):
    """Another answer to one exercise, to be tried in the reference notebook by `audit`."""

    notebook: str
    grade_id: str  # of the check cell
    code: str
    seeds: tuple[int, ...] = (0,)  # the result has a mark for each; students get seed 0
    quick: bool = False  # only whether it loses points matters
