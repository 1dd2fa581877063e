"""What a class's results say about its students and about the questions."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence

from autograder.pages.work import ShownQuestion, Work
from autograder.records import AutoMark, Cell, Record

MIN_CLASS = 5  # with fewer students, a share or a correlation says nothing
NEARLY_ALL = 0.8
LOW_SCORE = 0.4
BINS = 10


class SameMistake(Record, frozen=True):
    """Students whose answers to one question are wrong in the same way."""

    example: ShownQuestion  # the shortest of the answers
    students: tuple[Work, ...]


class Carried(Record, frozen=True):
    """Students whose mistake in one question was kept from costing points in later ones."""

    cause: ShownQuestion  # one student's
    later: tuple[ShownQuestion, ...]
    students: tuple[Work, ...]
    restored: float  # points; those that two mistakes stood in the way of are split between them


class TestTally(Record, frozen=True):
    label: str
    hidden: bool
    failed: int
    tried: int

    @property
    def suspect(self) -> bool:
        return self.tried >= MIN_CLASS and self.failed >= NEARLY_ALL * self.tried


class Item(Record, frozen=True):
    """One question, across the class."""

    notebook: str
    cell: Cell
    bonus: bool
    ruled: bool  # staff have dropped it, or given it to everyone
    marked: int
    blank: int
    full: int
    mean: float | None  # share of the points
    discrimination: float | None
    tests: tuple[TestTally, ...]
    mistakes: tuple[SameMistake, ...]
    unexplained: tuple[SameMistake, ...]


class Concern(Record, frozen=True):
    urgency: int  # 0: staff must act; 1: they should look; 2: good to know
    reason: str


def items(works: Sequence[Work]) -> list[Item]:
    graded = [work for work in works if work.score is not None]
    totals = [sum(question.score or 0 for question in work.questions) for work in graded]
    columns = zip(*(work.questions for work in graded), strict=True)
    return [_item(graded, column, totals) for column in columns]


def _item(works: Sequence[Work], column: Sequence[ShownQuestion], totals: Sequence[float]) -> Item:
    cell = column[0].cell
    pairs = [
        # The question is left out of the total, or it would agree with itself.
        (question.score, round(total - question.score, 6))
        for question, total in zip(column, totals, strict=True)
        if question.score is not None
    ]
    scores, rests = [score for score, _ in pairs], [rest for _, rest in pairs]
    # Blank answers are marked first, and would pass for the whole class.
    known = 2 * len(scores) >= len(column)
    varied = known and len(pairs) >= MIN_CLASS and len(set(scores)) > 1 and len(set(rests)) > 1
    tried = [pair for pair in zip(works, column, strict=True) if not pair[1].blank]
    return Item(
        column[0].notebook,
        cell,
        column[0].bonus,
        ruled=any(question.ruling for question in column),
        marked=len(scores),
        blank=len(column) - len(tried),
        full=sum(score >= cell.points for score in scores),
        mean=statistics.fmean(scores) / cell.points if known and cell.points else None,
        discrimination=statistics.correlation(scores, rests) if varied else None,
        tests=_tests([question for _, question in tried]),
        mistakes=_groups(tried, lambda mark: mark.mistake),
        unexplained=_groups(tried, lambda mark: "" if mark.mistake else mark.behaviour),
    )


def _tests(questions: Sequence[ShownQuestion]) -> tuple[TestTally, ...]:
    tried: Counter[tuple[str, bool]] = Counter()
    failed: Counter[tuple[str, bool]] = Counter()
    for question in questions:
        tried.update({(outcome.label, outcome.hidden) for outcome in question.outcomes})
        failed.update({(o.label, o.hidden) for o in question.outcomes if not o.passed})
    order = dict.fromkeys((o.label, o.hidden) for q in questions for o in q.outcomes)
    return tuple(TestTally(*key, failed[key], tried[key]) for key in order)


def _groups(
    answers: Sequence[tuple[Work, ShownQuestion]], likeness: Callable[[AutoMark], str]
) -> tuple[SameMistake, ...]:
    alike = defaultdict(list)
    for work, question in answers:
        if question.mark and (key := likeness(question.mark)):
            alike[key].append((work, question))
    return tuple(
        SameMistake(
            min((question for _, question in members), key=lambda question: len(question.answer)),
            tuple(work for work, _ in members),
        )
        for members in sorted(alike.values(), key=len, reverse=True)
    )


def carried(works: Sequence[Work]) -> list[Carried]:
    """Return the mistakes that carried through, the commonest first."""
    alike: dict[object, list[tuple[Work, ShownQuestion, ShownQuestion, float]]] = defaultdict(list)
    for work in (it for it in works if it.score is not None):
        by_key = {question.key: question for question in work.questions}
        for later in work.questions:
            followed = later.mark.follow_through if later.mark else None
            for cause in (by_key[key] for key in followed.causes) if followed else ():
                assert followed and cause.mark
                share = followed.restored / len(followed.causes)
                alike[cause.key, cause.blank, cause.mark.mistake].append(
                    (work, cause, later, share)
                )
    groups = [
        Carried(
            rows[0][1],
            tuple({later.key: later for _, _, later, _ in rows}.values()),
            tuple({work.student: work for work, *_ in rows}.values()),
            round(sum(share for *_, share in rows), 2),
        )
        for rows in alike.values()
    ]
    return sorted(groups, key=lambda group: -len(group.students))


def concerns(work: Work) -> Iterator[Concern]:
    """Yield the reasons why staff should look at this work."""
    if work.status == "missing":
        yield Concern(2, "Nothing was handed in.")
    elif work.status == "excused":
        return
    elif work.score is None:
        cause = work.reason.strip().rpartition("\n")[2]  # of a traceback, the last line
        yield Concern(0, f"{work.status.capitalize()}. {cause}".strip())
    elif any(question.changed for question in work.questions):
        yield Concern(0, "Work changed after it was marked. Confirm or change the mark.")
    yield from (Concern(1, note.text) for note in work.notes if note.attention and not work.settled)
    if work.untimed:
        yield Concern(0, "Late by the LMS, which gave no time, so there is no penalty yet.")
    if work.penalty:
        yield Concern(2, "Late, with a penalty.")
    if work.score is not None:
        marked = [question for question in work.questions if question.score is not None]
        earned = sum(question.score or 0 for question in marked)
        if earned < LOW_SCORE * sum(it.cell.points for it in marked if not it.bonus):
            yield Concern(2, f"Under {LOW_SCORE:.0%} of the points marked so far.")


def attention(works: Sequence[Work]) -> list[tuple[Concern, list[Work]]]:
    found = defaultdict(list)
    for work in works:
        own = list(dict.fromkeys(concerns(work)))
        # The grader raises the flag too, when it has a reason that is already here.
        if work.flagged and not work.settled and not any(concern.urgency < 2 for concern in own):
            own.append(Concern(1, "Flagged in formgrader."))
        for concern in own:
            found[concern].append(work)
    return sorted(found.items(), key=lambda pair: (pair[0].urgency, -len(pair[1])))


def histogram(scores: Sequence[float], max_score: float) -> list[int]:
    """Count the scores in each tenth of the maximum. The last includes it, and extra credit."""
    tenths = Counter(
        max(0, min(BINS - 1, int(round(BINS * score / (max_score or 1), 6)))) for score in scores
    )
    return [tenths[tenth] for tenth in range(BINS)]
