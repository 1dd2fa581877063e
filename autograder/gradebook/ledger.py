"""One assignment's facts, read in order, so that the latest of each kind is at hand."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from typing import Literal

from msgspec.structs import replace

from autograder.course.folder import Course
from autograder.gradebook import facts
from autograder.gradebook.caching import cached_property
from autograder.gradebook.database import Copy, Database, SomeFact
from autograder.gradebook.facts import Attempt, Fact, Group, Mark, Owner, Question
from autograder.gradebook.nbgrader_rows import read_questions
from autograder.gradebook.results import Summary
from autograder.gradebook.students import Allowances
from autograder.records import Result, Source

# Marks and asides are many, and are read only by those who need them.
LOADED = [kind for kind in Fact.__subclasses__() if kind not in (facts.Student, Mark, facts.Aside)]
EVERYONE = 0  # in place of an attempt, for a change that may bear on all of them

# An attempt keeps its marks and its owners, in case it is collected again.
OUTLAST_UNDOING = (Attempt, facts.Owners, facts.Collection)


class Ledger:
    def __init__(self, course: Course, db: Database, name: str) -> None:
        self.course, self.db, self.name = course, db, name
        self.added = 0  # how many facts have been added through this object
        self.changed: set[int] = set()  # the attempts that it has added or changed, or EVERYONE
        self.load()

    def load(self) -> None:
        self.all_attempts: dict[int, Attempt] = {}  # with those whose collection was undone
        self.undone: set[int] = set()  # ids of attempts
        self.times: dict[int, datetime] = {}  # given by staff, by attempt
        self.owners: dict[int, tuple[Owner, ...]] = {}
        self.claims: list[facts.Claim] = []
        self.groups: tuple[Group, ...] = ()
        self.preferences: dict[int, facts.Preference] = {}  # by attempt
        self.allowances = Allowances()
        self.deadline: facts.Deadline | None = None
        self.policy: facts.Policy | None = None
        self.versions: list[facts.Version] = []
        self.rulings: dict[str, facts.Ruling] = {}  # by question
        self.collection: facts.Collection | None = None  # the last one
        self.sheet_rows: list[facts.SheetRow] = []
        self.rubrics: dict[str, list[facts.Rubric]] = {}  # by question, oldest first
        self.queries: dict[int, facts.Query] = {}
        self.replies: dict[int, facts.Reply] = {}  # by query
        self.checked: set[str] = set()
        self.publications: list[facts.Publication] = []
        found = self.db.facts(self.name, LOADED)
        self.undone_runs = {fact.undone for fact in found if isinstance(fact, facts.Undoing)}
        for fact in found:
            self._apply(fact)

    def add(self, fact: SomeFact) -> SomeFact:
        fact = self.db.add(self.name, fact)
        self.added += 1
        if isinstance(fact, Attempt | Mark):
            self.changed.add(fact.attempt if isinstance(fact, Mark) else fact.id)
        elif not isinstance(fact, facts.Aside | facts.Query | facts.Reply):
            self.changed.add(EVERYONE)
        if isinstance(fact, facts.Undoing):
            self.load()
        else:
            self._apply(fact)
        return fact

    def _apply(self, fact: Fact) -> None:
        if fact.run in self.undone_runs and not isinstance(fact, OUTLAST_UNDOING):
            return
        match fact:
            case Attempt():
                self.all_attempts[fact.id] = fact
            case facts.Owners():
                self.owners.update(fact.attempts)
            case Mark() if "marks" in vars(self):
                self.marks[fact.attempt].append(fact)
            case facts.TimeGiven():
                self.times[fact.attempt] = fact.time
            case facts.Reread():
                news = {"people": fact.people, "time": fact.time, "address": fact.address}
                self.all_attempts[fact.attempt] = replace(self.all_attempts[fact.attempt], **news)
            case facts.Collection():
                self.collection = fact
                self.undone.difference_update(fact.attempts)
                if fact.run in self.undone_runs:
                    self.undone.update(fact.attempts)
            case facts.Claim():
                self.claims.append(fact)
            case facts.Groups():
                self.groups = fact.groups
            case facts.Preference():
                self.preferences[fact.attempt] = fact
            case facts.Extension() | facts.Excusal():
                self.allowances.apply(fact)
            case facts.Deadline():
                self.deadline = fact
            case facts.Policy():
                self.policy = fact
            case facts.Version():
                self.versions.append(fact)
            case facts.Ruling():
                self.rulings[fact.question] = fact
            case facts.SheetRow():
                self.sheet_rows.append(fact)
            case facts.Rubric():
                self.rubrics.setdefault(fact.question, []).append(fact)
            case facts.Query():
                self.queries[fact.id] = fact
            case facts.Reply():
                self.replies[fact.query] = fact
            case facts.Checked():
                self.checked.add(fact.result)
            case facts.Publication():
                self.publications.append(fact)
            case facts.Preview() if "previews" in vars(self):
                self.previews[fact.files] = fact
            case facts.Turn() if "turns" in vars(self):
                self.turns[fact.marker] = fact

    @property
    def attempts(self) -> list[Attempt]:
        """The attempts that stand, in the order of their arrival."""
        return [one for one in self.all_attempts.values() if one.original not in self.undone]

    def owners_of(self, attempt: Attempt) -> set[int]:
        """Return the students who handed it in, without the rest of their groups."""
        original = self.all_attempts[attempt.original]
        if original.id in self.owners:
            return {student for owner in self.owners[original.id] for student in owner.students}
        return {original.student} if original.student else set()

    def group_of(self) -> dict[int, Group]:
        return {student: group for group in self.groups for student in group.members}

    def holders(self) -> dict[int, set[int]]:
        """Return, by attempt, the students who share it: its owners and their groups.

        Partners who are added by uploading the same files again share the first upload too.
        """
        groups, attempts = self.group_of(), self.attempts
        owners = {attempt.id: self.owners_of(attempt) for attempt in attempts}
        together = defaultdict(list)
        for attempt in attempts:
            if attempt.people[1:]:
                together[attempt.files].append(owners[attempt.id])
        for attempt in attempts if together else ():
            for team in together.get(self.all_attempts[attempt.original].files, ()):
                if owners[attempt.id] and owners[attempt.id] < team:
                    owners[attempt.id] = team
        return {number: with_groups(own, groups) for number, own in owners.items()}

    def attempts_by_student(
        self, holders: dict[int, set[int]] | None = None
    ) -> dict[int, list[Attempt]]:
        held = defaultdict(list)
        for number, students in (holders or self.holders()).items():
            for student in students:
                held[student].append(self.all_attempts[number])
        return dict(held)

    @property
    def due(self) -> datetime | None:
        """The class's deadline: from the settings, unless nbgrader's tools changed it since."""
        setting = self.course.settings.due(self.name)
        return self.deadline.due if self.deadline and self.deadline.setting == setting else setting

    @property
    def version(self) -> facts.Version | None:
        return self.versions[-1] if self.versions else None

    @cached_property
    def source(self) -> Source | None:
        """The source of the latest version."""
        return self.db.source(self.name)

    def save_source(self, source: Source, inputs: str, reader: str) -> None:
        self.db.save_source(source, inputs, reader)
        self.source = source

    @property
    def questions(self) -> tuple[Question, ...]:
        """The questions of the last release or grading: ours, or else stock nbgrader's."""
        return self.version.questions if self.version else self._nbgraders_questions

    @cached_property
    def _nbgraders_questions(self) -> tuple[Question, ...]:
        return read_questions(self.db, self.name)

    @property
    def notebooks(self) -> tuple[str, ...]:
        if self.version:
            return self.version.notebooks
        return tuple(dict.fromkeys(question.notebook for question in self.questions))

    def published(self, what: Literal["assignment", "feedback"]) -> facts.Publication | None:
        """Return the fact that put it on the site, if it is there now."""
        latest = next((it for it in reversed(self.publications) if it.what == what), None)
        return latest if latest and latest.shown else None

    def title(self, question: Question) -> str:
        """Return the question's name, with its notebook if there are several."""
        return f"{question.notebook}/{question.name}" if self.notebooks[1:] else question.name

    def all_questions(self) -> dict[str, Question]:
        """Return every question that there has been, by key, under its latest name."""
        earlier = [question for version in self.versions for question in version.questions]
        return {question.key: question for question in (*earlier, *self.questions)}

    @cached_property
    def marks(self) -> dict[int, list[Mark]]:
        """By attempt, oldest first."""
        found = defaultdict(list)
        for mark in self.db.facts(self.name, [Mark]):
            found[mark.attempt].append(mark)
        return found

    @cached_property
    def previews(self) -> dict[str, facts.Preview]:
        """The latest for each digest of files."""
        return {it.files: it for it in self.db.facts(self.name, [facts.Preview])}

    @cached_property
    def turns(self) -> dict[str, facts.Turn]:
        """The latest of each marker."""
        return {it.marker: it for it in self.db.facts(self.name, [facts.Turn])}

    @cached_property
    def summaries(self) -> dict[int, Summary]:
        """By attempt."""
        return self.db.summaries(self.name)

    def result(self, attempt: Attempt) -> Result | None:
        return self.db.result(self.name, attempt.id)

    def save_result(self, attempt: Attempt, summary: Summary, result: Result | None) -> None:
        self.db.save_result(self.name, attempt.id, summary, result)
        self.summaries[attempt.id] = summary
        self.changed.add(attempt.id)

    @cached_property
    def copies(self) -> dict[str, Copy]:
        """By the student's label."""
        return self.db.copies(self.name)

    def update_copy(self, label: str, **fields: object) -> None:
        before = self.copies.get(label)
        self.copies[label] = replace(before or Copy(), **fields)
        if self.copies[label] != before:
            self.db.save_copy(self.name, label, self.copies[label])


def with_groups(students: Iterable[int], groups: dict[int, Group]) -> set[int]:
    """Return these students with the other members of their groups."""
    found = set(students)
    for student in found & groups.keys():
        found.update(groups[student].members)
    return found
