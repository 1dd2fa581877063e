"""The report's section on answers that earned full marks, and differ on other inputs."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from autograder.judge.probing.jobs import Finding
from autograder.pages.work import Work, title
from autograder.records import Record


class ProbedAnswer(Record, frozen=True):
    student: str
    answer: str
    finding: Finding


@dataclass(frozen=True)
class ProbedGroup:
    """Answers to a question that differ on the same input, or were not tried for one reason."""

    question: str
    example: ProbedAnswer  # the shortest
    students: list[Work]


@dataclass(frozen=True)
class ProbedQuestion:
    name: str
    answers: int  # that earned full marks
    tried: int
    listed: int
    inputs: int
    shapes_only: bool
    untried: list[ProbedGroup]


@dataclass(frozen=True)
class Probing:
    groups: list[ProbedGroup]  # the largest first
    questions: list[ProbedQuestion]


def summarise(answers: Sequence[ProbedAnswer], works: Sequence[Work]) -> Probing:
    by_student = {work.student: work for work in works}
    by_question: dict[tuple[str, str], list[ProbedAnswer]] = defaultdict(list)
    for it in answers:
        if it.student in by_student:  # a class may change while it is being probed
            by_question[it.finding.notebook, it.finding.grade_id].append(it)

    def grouped(name: str, own: list[ProbedAnswer], field: str) -> list[ProbedGroup]:
        alike: dict[str, list[ProbedAnswer]] = defaultdict(list)
        for it in own:
            alike[getattr(it.finding, field)].append(it)
        return [
            ProbedGroup(
                name,
                min(members, key=lambda it: len(it.answer)),
                [by_student[it.student] for it in members],
            )
            for text, members in alike.items()
            if text
        ]

    groups, questions = [], []
    automatic = [it for it in works[0].questions if it.cell.automatic]
    has_several = len({it.notebook for it in automatic}) > 1
    for question in automatic:
        name, own = title(question.cell), by_question[question.key]
        name = f"{question.notebook} / {name}" if has_several else name
        tried = [it.finding for it in own if not it.finding.untried]
        groups += grouped(name, own, "call")
        questions.append(
            ProbedQuestion(
                name,
                len(own),
                len(tried),
                sum(bool(it.test) for it in tried),
                max((it.inputs for it in tried), default=0),
                any(it.shapes_only for it in tried),
                grouped(name, own, "untried"),
            )
        )
    return Probing(sorted(groups, key=lambda it: -len(it.students)), questions)
