"""What `history` says."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from autograder.cli.show.words import count, points, when
from autograder.course.deadlines import duration
from autograder.course.folder import Course
from autograder.gradebook import facts
from autograder.gradebook.attempts import BY_HAND, SITE, kept_in
from autograder.gradebook.facts import Attempt, Fact, Mark, Version
from autograder.grading.history import History, TermHistory

RULINGS = {"full": "given to everyone", "drop": "dropped", "none": "counts as graded again"}


def history(course: Course, it: History) -> Iterator[str]:
    yield from _now(course, it)
    work = it.standing.timing.work
    if work or it.undone:
        yield "\nAttempts"
    for number, attempt in enumerate(work.attempts if work else (), 1):
        counts = "  (counts)" if work and attempt is work.attempt else ""
        yield f"  {number}  {_attempt(course, it, attempt)}{counts}"
    for attempt in it.undone:
        yield f"  -  {_attempt(course, it, attempt)}  (its `collect` was undone)"
    teller = _Teller(course, it)
    lines = [line for fact in it.facts for line in _lines(course, fact, teller.tell(fact))]
    yield "\nChanges" if lines else "\nNo mark has been recorded."
    yield from lines


def term_history(course: Course, it: TermHistory) -> Iterator[str]:
    total = it.total
    percent = "" if total.percent is None else f"{points(total.percent)}%, "
    yield f"{_named(total.student)}, course total: {percent}{total.status}."
    for name, part in total.parts.items():
        details = [part.status if part.score is None else f"{part.score:g} of {part.max_score:g}"]
        details.append(f"weight {course.settings.of(name).weight:g}")
        if name in it.slip_days:
            details.append(count(it.slip_days[name], "slip day"))
        if name in total.dropped:
            details.append("dropped")
        yield f"  {name}: {', '.join(details)}"
    if it.facts:
        yield "\nChanges"
    for fact in it.facts:
        if isinstance(fact, facts.Extension | facts.Excusal):
            yield from _lines(course, fact, [_allowance(course, fact)])


def _named(student: facts.Student) -> str:
    return f"{student.label} ({student.person.name})" if student.person.name else student.label


def _now(course: Course, it: History) -> Iterator[str]:
    one, timing = it.standing, it.standing.timing
    score = "" if one.score is None else f", {one.score:g} of {one.max_score:g}"
    penalty = f" after a late penalty of {one.penalty:g}" if one.penalty else ""
    yield f"{_named(one.student)}, {it.assignment}: {one.status}{score}{penalty}."
    if timing.team[1:]:
        yield f"In a group: {', '.join(sorted(it.labels[key] for key in timing.team))}."
    if timing.due:
        slip_days = f", with {count(timing.slip_days, 'slip day')}" if timing.slip_days else ""
        yield f"Due {when(course, timing.due)}{slip_days}."
    if one.submitted:
        late = f", {duration(one.late)} late" if one.late else ""
        yield f"Handed in {when(course, one.submitted)}{late}."
    if it.bonus:
        yield f"Bonus: {', '.join(it.titles[question.key] for question in it.bonus)}."
    waiting = [it.titles[score.question.key] for score in one.scores if score.outdated]
    if waiting and one.is_current:
        yield f"Waiting for a mark to be confirmed: {', '.join(waiting)}."


def _attempt(course: Course, it: History, attempt: Attempt) -> str:
    time, origin = it.times[attempt.id], attempt.system
    if attempt.system == BY_HAND:
        origin = "mended in submitted/" if attempt.mends else "found in submitted/"
    if attempt.system == SITE and attempt.mends:
        origin = "mended on the site"
    if attempt.held:
        origin += f", {attempt.held}"
    if attempt.late:
        origin += ", marked LATE"
    folder = kept_in(course, it.assignment, attempt.files).relative_to(course.root)
    where = "its files were not kept" if attempt.lost else str(folder)
    return f"{_time(course, time) if time else 'no time'}  {origin}  {where}"


def _lines(course: Course, fact: Fact, texts: list[str]) -> Iterator[str]:
    is_converted = fact.by == facts.EARLIER_FORMAT
    if is_converted and not isinstance(fact, facts.Event):
        return
    by, why = "" if is_converted else f"  [{fact.by}]", f": {fact.why}" if fact.why else ""
    yield from (f"  {_time(course, fact.at)}  {text}{why}{by}" for text in texts)


def _time(course: Course, time: datetime) -> str:
    return f"{time.astimezone(course.settings.zone):%Y-%m-%d %H:%M:%S %Z}"


def _allowance(course: Course, fact: facts.Extension | facts.Excusal) -> str:
    if isinstance(fact, facts.Excusal):
        what = "the course" if fact.for_the_term else "this assignment"
        return f"excused from {what}" if fact.excused else f"excusal from {what} removed"
    what = "standing extension" if fact.for_the_term else "extension"
    if fact.until:
        return f"{what} until {when(course, fact.until)}"
    return (
        f"{what} of {duration(timedelta(seconds=fact.seconds))}"
        if fact.seconds
        else f"{what} removed"
    )


class _Teller:
    """Puts each fact into words. It remembers the earlier ones, to say what each changed."""

    def __init__(self, course: Course, history: History) -> None:
        self.course, self.history = course, history
        work = history.standing.timing.work
        self.numbers = {it.id: n for n, it in enumerate(work.attempts if work else (), 1)}
        self.marks: dict[str, Mark] = {}
        self.items: dict[tuple[str, int], facts.RubricItem] = {}  # by question and id
        self.version: Version | None = None
        self.group: tuple[int, ...] = ()
        self.settings: dict[str, str] = {}

    def tell(self, fact: Fact) -> list[str]:
        match fact:
            case facts.Event():
                return [_change(change) for change in fact.changes]
            case Mark():
                return self._mark(fact)
            case Attempt():
                how = "uploaded" if fact.system == SITE else "collected"
                return [f"{self._number(fact.id)} {'made by staff' if fact.mends else how}"]
            case facts.Rubric():
                return self._rubric(fact)
            case facts.Query():
                return [f"{fact.kind} on {self.history.titles[fact.question]} {fact.text!r}"]
            case facts.Reply():
                return [f"reply {fact.text!r}"]
            case facts.Publication():
                return [f"{fact.what} {'published' if fact.shown else 'taken off the site'}"]
            case facts.TimeGiven():
                return [f"{self._number(fact.attempt)} handed in {when(self.course, fact.time)}"]
            case facts.Preference():
                return [f"staff chose {self._number(fact.attempt)}"]
            case facts.Undoing():
                return ["`collect` undone"]
            case facts.Claim():
                origin = (
                    f"the work of {self.history.labels[fact.holder]}" if fact.holder else "work"
                )
                return [f"{origin} given to {self._names(fact.students) or 'nobody on the roster'}"]
            case facts.Extension() | facts.Excusal():
                is_own = fact.student == self.history.standing.student.key
                partner = "" if is_own else f" (for {self.history.labels[fact.student]})"
                return [_allowance(self.course, fact) + partner]
            case facts.Ruling():
                return [f"{self.history.titles[fact.question]} {RULINGS[fact.kind]}"]
            case facts.Deadline():
                return [f"class deadline {when(self.course, fact.due) if fact.due else 'removed'}"]
            case facts.Groups():
                return self._groups(fact)
            case facts.Policy():
                return self._policy(fact)
            case Version():
                return self._version(fact)
        return []

    def _number(self, attempt: int) -> str:
        return f"attempt {self.numbers[attempt]}" if attempt in self.numbers else "an attempt"

    def _names(self, keys: tuple[int, ...]) -> str:
        return ", ".join(sorted(self.history.labels[key] for key in keys))

    def _mark(self, mark: Mark) -> list[str]:
        before = self.marks.get(mark.question, Mark(mark.question, mark.attempt))
        self.marks[mark.question] = mark
        title, texts = self.history.titles.get(mark.question, mark.question), []
        if mark.gives_score:
            out_of = "" if mark.score is None else f" of {mark.out_of:g}"
            if mark.total is not None:
                out_of += f", its share of a total of {mark.total:g}"
            on = f" on {self._number(mark.attempt)}" if len(self.numbers) > 1 else ""
            was = points(before.score)
            if None not in (before.score, mark.score) and before.out_of != mark.out_of:
                was += f" of {before.out_of:g}"
            texts.append(f"{title} manual {was} -> {points(mark.score)}{out_of}{on}")
            items = [self.items.get((mark.question, it)) for it in mark.items or ()]
            texts += [f"{title} has {_item(it)}" for it in items if it]
        if mark.extra != before.extra:
            texts.append(f"{title} extra credit {points(before.extra)} -> {points(mark.extra)}")
        if mark.comment != before.comment:
            texts.append(f"{title} comment {repr(mark.comment) if mark.comment else 'removed'}")
        return texts

    def _rubric(self, rubric: facts.Rubric) -> list[str]:
        """Tell only of the items that the student's mark has."""
        mark, texts = self.marks.get(rubric.question), []
        for item in rubric.items:
            before = self.items.get((rubric.question, item.id), item)
            self.items[rubric.question, item.id] = item
            if mark and item.id in (mark.items or ()) and _item(before) != _item(item):
                title = self.history.titles[rubric.question]
                texts.append(f"{title} rescored, as {_item(before)} -> {_item(item)}")
        return texts

    def _groups(self, fact: facts.Groups) -> list[str]:
        key, before = self.history.standing.student.key, self.group
        self.group = next((it.members for it in fact.groups if key in it.members), ())
        if self.group == before:
            return []
        return [f"in a group of {self._names(self.group)}" if self.group else "in no group"]

    def _policy(self, fact: facts.Policy) -> list[str]:
        before, self.settings = self.settings, fact.settings
        names = [it for it in before | fact.settings if before.get(it) != fact.settings.get(it)]
        return [
            "settings (" + "; ".join(f"{it} {fact.settings.get(it, 'unset')}" for it in names) + ")"
        ]

    def _version(self, version: Version) -> list[str]:
        before, self.version = self.version, version
        if before is None:
            return []
        old, new = (
            {it.key: it for it in each.questions if it.is_graded} for each in (before, version)
        )
        texts = [f"{it.name} removed" for key, it in old.items() if key not in new]
        for key, it in new.items():
            if key not in old:
                texts.append(f"{it.name} added")
                continue
            if old[key].name != it.name:
                texts.append(f"{old[key].name} renamed to {it.name}")
            if old[key].points != it.points:
                texts.append(f"{it.name} now worth {it.points:g}, not {old[key].points:g}")
        return [f"the source changed ({'; '.join(texts)})" if texts else "the source changed"]


def _item(item: facts.RubricItem) -> str:
    return f"{item.text!r} ({'removed' if item.removed else f'{item.points:+g}'})"


def _change(change: facts.Change) -> str:
    if change.old is None and change.new is None:
        return change.what
    return f"{change.what} {points(change.old)} -> {points(change.new)}"
