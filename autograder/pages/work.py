"""One student's work on an assignment, as every page sees it."""

from datetime import datetime
from pathlib import Path

from autograder.gradebook.facts import RubricItem
from autograder.outcome import Outcome
from autograder.records import AutoMark, Cell, Note, Record


class ShownQuestion(Record, frozen=True):
    """A graded cell, and where this student stands on it."""

    notebook: str
    cell: Cell
    stub: str = ""  # the answer cells that it tests, as released
    mark: AutoMark | None = None
    score: float | None = None  # with any extra credit; None until there is a mark
    manual: float | None = None
    extra: float | None = None
    outstanding: bool = False
    bonus: bool = False
    ruling: str = ""  # "full" or "drop", if staff decided the question for everyone
    reason: str = ""  # why staff adjusted the mark, or made the ruling
    items: tuple[RubricItem, ...] = ()  # that applied, without their notes for markers
    adjustment: float = 0  # that the marker added to those

    @property
    def key(self) -> tuple[str, str]:
        return self.notebook, self.cell.grade_id

    @property
    def outcomes(self) -> tuple[Outcome, ...]:
        """Staff only."""
        return self.mark.outcomes if self.mark else ()

    @property
    def answer(self) -> str:
        return self.mark.answer if self.mark else ""

    @property
    def lost(self) -> float:
        return 0 if self.score is None else max(0, round(self.cell.points - self.score, 6))

    @property
    def changed(self) -> bool:
        """Whether what a person marked has changed since."""
        return self.outstanding and (self.manual is not None or bool(self.extra))

    @property
    def blank(self) -> bool:
        """Whether the student left the answer as it was handed out."""
        if self.mark is None or self.mark.score != 0:
            return False
        untouched = bool(self.stub) and self.answer.split() == self.stub.split()
        return untouched or not self.cell.automatic


class Work(Record, frozen=True):
    student: str
    name: str
    status: str
    questions: tuple[ShownQuestion, ...]
    max_score: float
    score: float | None = None  # after the penalty; None if the work was not graded
    penalty: float = 0
    submitted: datetime | None = None
    due: datetime | None = None
    comments: dict[tuple[str, str], str] = {}  # by notebook and grade id
    notes: tuple[Note, ...] = ()
    reason: str = ""  # why it was not graded; staff only if the status is "grader error"
    untimed: bool = False  # the LMS calls it late, and gives no time
    flagged: bool = False  # in formgrader
    settled: bool = False  # staff have dealt with the notes that ask for attention
    lateness: str = ""  # how the penalty came about
    terms: tuple[str, ...] = ()  # sentences on extensions, groups and the like, for the student
    folders: tuple[Path, ...] = ()  # where the graded notebooks are, and then the student's files
    fingerprint: str = ""  # changes whenever the student's feedback would

    @property
    def awaited(self) -> list[ShownQuestion]:
        return [question for question in self.questions if question.outstanding]


def title(cell: Cell) -> str:
    """Return what students know a question as. A check goes by the name that it checks."""
    return cell.grade_id.removeprefix("check_") if cell.role == "check" else cell.grade_id


def model_answer(cell: Cell) -> str:
    """Return the author's own answer to a question that a person marks. Staff only."""
    return cell.worked.strip() if cell.role == "manual" and cell.source != cell.released else ""
