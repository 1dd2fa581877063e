"""What the gradebook keeps of a judge's result, in short, so that totals need not read it all."""

from collections.abc import Iterable, Sequence

from autograder.gradebook.facts import Question
from autograder.judge.notebook.answers import answer_fingerprint
from autograder.records import AutoMark, Note, Record, Source, Status


class Automatic(Record, frozen=True, array_like=True, gc=False):
    """The grader's word on one question."""

    score: float | None  # None: a person must decide
    points: float
    answer: str = ""  # fingerprint of an answer that a person marks

    @property
    def share(self) -> float | None:
        if self.score is None:
            return None
        return round(self.score / self.points, 4) if self.points else 0


class Summary(Record, frozen=True, gc=False):
    """The result of one attempt, and what it was computed from."""

    status: Status
    questions: dict[str, Automatic]  # by key
    source: str  # fingerprint of the assignment's notebooks and files
    settings: str = ""  # fingerprint of its limits and settings; empty if they are not known
    key: str = ""  # those two and the libraries; empty if the attempt should be graded again
    notebooks: str = ""  # digest of the graded notebooks, which names the folder that keeps them
    doubts: tuple[str, ...] = ()  # notebooks that a person should look at; "" stands for all
    nbgrader_penalties: dict[str, float] | None = None  # by notebook, if stock nbgrader graded it

    @property
    def is_nbgraders(self) -> bool:
        return self.nbgrader_penalties is not None


def automatic_scores(
    source: Source, questions: Sequence[Question], marks: Iterable[AutoMark]
) -> dict[str, Automatic]:
    by_name = {(question.notebook, question.name): question for question in questions}
    prose = {
        (notebook.name, cell.grade_id)
        for notebook in source.notebooks
        for cell in notebook.cells
        if cell.graded and cell.cell_type == "markdown"
    }
    found = {}
    for mark in marks:
        name = mark.notebook, mark.grade_id
        if question := by_name.get(name):
            answer = ""
            if not question.is_automatic:
                answer = mark.fingerprint or answer_fingerprint(mark.answer, name in prose)
            found[question.key] = Automatic(mark.score, mark.max_score, answer)
    return found


def doubted(notes: Iterable[Note]) -> tuple[str, ...]:
    return tuple(sorted({note.notebook for note in notes if note.attention}))
