"""Random terms through the real commands, held against a small model of what should count."""

import copy
import csv
import math
import shutil
from dataclasses import dataclass, field
from datetime import datetime, timedelta

import pytest
from classroom import BLANK, CELLS, LAB, Room, without_judges, write_source
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from autograder.gradebook.book import reading

PEOPLE = {"ada": "Ada Quill", "bo": "Bo Okoro", "cy": "Cy Voss"}
SENDERS = {
    who: f"{name.lower().replace(' ', '-')}-{n}" for n, (who, name) in enumerate(PEOPLE.items(), 1)
}
DUE = datetime(2021, 3, 4, 17)
people, picks = st.sampled_from(list(PEOPLE)), st.integers(0, 11)
works = st.builds("{} {}".format, st.sampled_from([2, 6, 8]), st.sampled_from(["yes", "no", BLANK]))


@dataclass(frozen=True)
class Source:
    points: int = 2  # of the written question
    most: int = 8  # a data file that caps the automatic score
    question: str = "why"
    notebook: str = "lab2"


@dataclass
class Attempt:
    sender: str
    work: str
    time: datetime
    graded_with: Source | None = None

    @property
    def answer(self):
        return self.work.split()[1]

    @property
    def automatic(self):
        return min(int(self.work.split()[0]), self.graded_with.most)


@dataclass
class Model:
    """All that a backup holds."""

    released: Source = Source()
    has_roster: bool = False
    attempts: list[Attempt] = field(default_factory=list)
    matched: dict[str, str] = field(default_factory=dict)
    preferences: list[int] = field(default_factory=list)  # attempts, in the order of choosing
    preferred_over: dict[int, int] = field(default_factory=dict)  # how many attempts there were
    marks: list[tuple[int, float]] = field(default_factory=list)  # attempt, share of the points
    overrides: list[tuple] = field(default_factory=list)  # attempt, automatic score, points
    extensions: dict[str, int] = field(default_factory=dict)
    ruling: str = "automatic"  # on the written question

    def owner(self, attempt):
        sender = attempt.sender
        return self.matched.get(sender, sender) if self.has_roster else SENDERS[sender]

    def own(self, student):
        return [n for n, it in enumerate(self.attempts) if self.owner(it) == student]

    def working(self):
        return sorted({self.owner(it) for it in self.attempts})

    def counted(self, student):
        own = self.own(student)
        chosen = next((n for n in reversed(self.preferences) if n in own), None)
        if chosen is None or self.preferred_over[chosen] <= own[-1]:
            chosen = own[-1]
        same = [n for n in own if self.attempts[n].work == self.attempts[chosen].work]
        return next((n for n in same if self.attempts[n].graded_with), same[0]), same[0]

    def is_current(self, student):
        return self.attempts[self.counted(student)[0]].graded_with == self.released

    def shares(self, student, answer):
        own = self.own(student)
        return [it for n, it in self.marks if n in own and self.attempts[n].answer == answer]

    def final_score(self, student):
        """Return the score if every mark in it is about what counts now, and else None."""
        if not self.is_current(student):
            return None
        own, (number, first) = self.own(student), self.counted(student)
        attempt, points = self.attempts[number], self.released.points

        test = attempt.automatic
        overrides = [it for it in self.overrides if it[0] in own]
        on_this = [it for it in overrides if self.attempts[it[0]].work == attempt.work]
        if overrides:
            _, automatic, given = (on_this or overrides)[-1]
            if given is not None and given != test and not (on_this and automatic == test):
                return None
            test = test if given is None else given

        shares = self.shares(student, attempt.answer)
        if self.ruling != "automatic":
            written = points if self.ruling == "full" else 0
        elif attempt.answer == BLANK:
            written = 0
        elif shares:
            written = shares[-1] * points
        else:
            return None

        late = self.attempts[first].time - DUE - timedelta(days=self.extensions.get(student, 0))
        days = math.ceil(late / timedelta(days=1)) if late > timedelta(minutes=15) else 0
        return (test + written) * (0 if days > 5 else 1 - days / 10)


class Term(RuleBasedStateMachine):
    def __init__(self, room):
        super().__init__()
        self.room, self.model, self.source = room, Model(), Source()
        self.clock, self.backup = DUE - timedelta(hours=40), None

    def pick(self, number, condition=lambda student: True):
        students = [student for student in self.model.working() if condition(student)]
        return students[number % len(students)] if students else None

    def is_to_mark(self, student):
        model = self.model
        has_answer = model.attempts[model.counted(student)[0]].answer != BLANK
        return model.is_current(student) and has_answer and model.ruling == "automatic"

    @initialize(first=works, second=works)
    def begin(self, first, second):
        self.collect("ada", first)
        self.collect("bo", second)
        self.grade()

    @rule(who=people, work=works)
    def collect(self, who, work):
        self.clock += timedelta(hours=7)
        number = SENDERS[who].rpartition("-")[2]
        folder = f"{number}-88301 - {PEOPLE[who]} - {self.clock:%b %d, %Y %I%M %p}"
        self.room.collect({f"{folder}/lab2.ipynb": work})
        self.model.attempts.append(Attempt(who, work, self.clock))

    @rule()
    def roster(self):
        self.room.roster("Login,Name\n" + "".join(f"{k},{v}\n" for k, v in PEOPLE.items()))
        self.model.has_roster = True

    @precondition(lambda self: self.model.has_roster)
    @rule(number=picks, to=people)
    def match(self, number, to):
        holder, model = self.pick(number), self.model
        own, meant = model.own(holder), model.counted(holder)[0]
        is_ambiguous = len({model.attempts[n].sender for n in own}) > 1
        which = [f"--attempt={own.index(meant) + 1}"] if is_ambiguous else []
        self.room.run("match", LAB, holder, to, *which)
        model.matched[model.attempts[meant].sender] = to

    @rule(number=picks, choice=picks)
    def prefer(self, number, choice):
        student, model = self.pick(number), self.model
        own = model.own(student)
        self.room.run("prefer", LAB, student, choice % len(own) + 1)
        model.preferences.append(own[choice % len(own)])
        model.preferred_over[model.preferences[-1]] = len(model.attempts)

    @rule(
        change=st.sampled_from(
            [("points", 1), ("points", 4), ("most", 5), ("most", 8)]
            + [("question", "why"), ("question", "q2"), ("notebook", "lab2"), ("notebook", "new")]
        )
    )
    def edit_the_source(self, change):
        (self.room.home / "source" / LAB / f"{self.source.notebook}.ipynb").unlink()
        self.source = source = Source(**vars(self.source) | dict([change]))
        cells = copy.deepcopy(CELLS)
        cells[3]["metadata"]["nbgrader"].update(points=source.points, grade_id=source.question)
        write_source(self.room.home, cells, name=source.notebook)
        data = self.room.home / "source" / LAB / "most.txt"
        data.write_text(str(source.most))
        if source.most == 8:
            data.unlink()

    @rule()
    def release(self):
        self.room.run("release", LAB)
        self.model.released = self.source

    @rule()
    def grade(self):
        self.room.run("grade", LAB)
        self.model.released = self.source
        for student in self.model.working():
            self.model.attempts[self.model.counted(student)[0]].graded_with = self.source

    @rule(number=picks, share=st.sampled_from([0, 0.5, 1]))
    def mark_in_formgrader(self, number, share):
        if student := self.pick(number, self.is_to_mark):
            released = self.model.released
            self.room.mark(released.question, share * released.points, student)
            self.model.marks.append((self.model.counted(student)[0], share))

    @rule(share=st.sampled_from([0, 0.25, 1]), answer=st.sampled_from(["yes", "no"]))
    def mark_in_a_sheet(self, share, answer):
        model, path = self.model, self.room.scratch / f"sheet{next(self.room.numbers)}.csv"
        attempts = [model.counted(it)[0] for it in model.working() if self.is_to_mark(it)]
        if not attempts:
            return
        self.room.run("mark", LAB, "--export", path)
        with path.open(encoding="utf-8-sig") as file:
            keys = [row["key"] for row in csv.DictReader(file) if row["answer"] == answer]
        rows = [f"{key},{share * model.released.points}," for key in keys]
        path.write_text("\n".join(["key,mark,comment", *rows]))
        self.room.run("mark", LAB, "--import", path)
        for number in attempts:
            attempt = model.attempts[number]
            shown = model.shares(model.owner(attempt), answer)[-1:]
            if attempt.answer == answer and shown != [share]:  # an untouched row changes nothing
                model.marks.append((number, share))

    @rule(number=picks, points=st.sampled_from([None, 0, 5, 8]))
    def adjust(self, number, points):
        model = self.model
        if student := self.pick(number, model.is_current):
            option = "--automatic" if points is None else f"--points={points}"
            why = f"--why=Reason {next(self.room.numbers)}"
            if points is None:  # so that there is something to take back
                self.room.run("adjust", LAB, "check_f", "--student", student, "--points=3", why)
            self.room.run("adjust", LAB, "check_f", "--student", student, option, why)
            attempt = model.counted(student)[0]
            model.overrides.append((attempt, model.attempts[attempt].automatic, points))

    @rule(ruling=st.sampled_from(["full", "drop", "automatic", "automatic"]))
    def rule_for_everyone(self, ruling):
        self.room.run("adjust", LAB, self.model.released.question, f"--{ruling}")
        self.model.ruling = ruling

    @precondition(lambda self: self.model.has_roster)
    @rule(who=people, days=st.integers(0, 2))
    def extend(self, who, days):
        self.room.run("extend", LAB, who, f"--days={days}" if days else "--remove")
        self.model.extensions[who] = days

    @rule()
    def back_up(self):
        folder = self.room.scratch / f"backup{next(self.room.numbers)}"
        shutil.copytree(self.room.home / "attempts", folder / "attempts")
        shutil.copy(self.room.home / "gradebook.db", folder)
        self.backup = folder, copy.deepcopy(self.model)

    @precondition(lambda self: self.backup)
    @rule()
    def restore(self):
        for folder in ("attempts", "submitted", "autograded", ".autograder"):
            shutil.rmtree(self.room.home / folder, ignore_errors=True)
        shutil.copytree(self.backup[0], self.room.home, dirs_exist_ok=True)
        self.model = copy.deepcopy(self.backup[1])

    @invariant()
    def a_score_is_final_exactly_when_the_model_says(self):
        model = self.model
        found = {who: text.rpartition(" ") for who, text in self.room.marks().items()}
        final = {
            who: float(score) for who, (status, _, score) in found.items() if status == "graded"
        }
        expected = {who: model.final_score(who) for who in model.working()}
        assert final == pytest.approx({who: it for who, it in expected.items() if it is not None})
        assert [who for who, it in found.items() if it[2] != "missing"] == model.working()

    @invariant()
    def no_attempt_is_lost(self):
        with reading(self.room.course) as book:
            works = {it.label: it.timing.work for it in book.standings(LAB) if it.timing.work}
        for student, work in works.items():
            folders = [self.room.home / "attempts" / LAB / it.files[:16] for it in work.attempts]
            kept = [(folder / "lab2.ipynb").read_text() for folder in folders]
            assert kept == [self.model.attempts[n].work for n in self.model.own(student)]


@pytest.mark.parametrize("terms", [6, pytest.param(120, marks=pytest.mark.slow)])
def test_random_terms(registered, tmp_path_factory, monkeypatch, terms):
    def new_term():
        scratch = tmp_path_factory.mktemp("term")
        return Term(Room(shutil.copytree(registered, scratch / "course"), scratch))

    without_judges(monkeypatch)
    options = {"derandomize": True, "deadline": None, "suppress_health_check": list(HealthCheck)}
    options["phases"] = [Phase.generate]  # shrinking a term takes minutes
    run_state_machine_as_test(
        new_term, settings=settings(max_examples=terms, stateful_step_count=30, **options)
    )
