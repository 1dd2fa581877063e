"""A student's process in which some answers are the solution's, held as stand-ins or values."""

import contextlib
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from autograder.checks.failure import Failure
from autograder.checks.remote.expectations import Expectation
from autograder.checks.remote.handles import about
from autograder.checks.remote.link import Link, Respond, Terms
from autograder.judge.execution.stages import Once, Seat
from autograder.judge.execution.trials import Trial
from autograder.judge.scoring.follow_through.reliance import Answer


@dataclass
class Usage:
    """What one try made of the solution's answers."""

    answers: set[Answer] = field(default_factory=set)
    raised: bool = False  # one of them did not take what the student's code gave it
    timed_out: bool = False


class Source(Link):
    """One fork of the solved notebook. What it spends on a call is the student's time."""

    def __init__(self, seat: Seat, student: Trial, answers: list[Answer], usage: Usage) -> None:
        self.seat, self.student, self.answers, self.usage = seat, student, answers, usage
        self.trial = Trial(Once(seat), student.limits, student.seconds)
        super().__init__(self._ask, (), ())
        self.follow(Terms())

    def follow(self, terms: Terms) -> None:
        """Take a test's terms, but keep the classes and objects that the student's code holds."""
        self.terms, self.share = replace(terms, write_back=True), None
        self.lender.translate = self.reader.translate = None

    def _ask(self, request: dict[str, Any], respond: Respond) -> bytes:
        if request.get("operation", "find") != "find":
            self.usage.answers.update(self.answers)
        own, theirs = self.seat.session.watchdog, self.student.seat
        before, self.trial.seconds = own.spent, self.student.seconds
        try:
            return self.trial.ask(request, respond)
        finally:
            self.usage.timed_out |= "time" in self.trial.stops
            if theirs:
                theirs.session.watchdog.spent += own.spent - before


class Borrower(Link):
    """The student's side. `seats` has a fork of the solved notebook for each group of answers."""

    def __init__(
        self,
        trial: Trial,
        seats: Mapping[tuple[Answer, ...], Seat],
        own_lines: Container[str],
        usage: Usage,
    ) -> None:
        self.trial, self.usage = trial, usage
        self.sources = [Source(seat, trial, [*group], usage) for group, seat in seats.items()]
        super().__init__(trial.ask, (), own_lines)
        self.values = {
            it: source.do("find", it.name, it.file)
            for source in self.sources
            for it in source.answers
        }
        self.code = [it for it, value in self.values.items() if about(value) and callable(value)]
        usage.answers.update(self.values.keys() - set(self.code))  # reading one leaves no trace

    @property
    def is_whole(self) -> bool:
        """Whether all its processes are still there."""
        return self.trial.seat is not None and not any(it.trial.stops for it in self.sources)

    def put_in_place(self, answers: Iterable[Answer], spared: Sequence[str]) -> None:
        for answer in answers:
            self.do("replace", answer.name, answer.file, self.values[answer], list(spared))

    def bar(self, names: Sequence[str]) -> None:
        """What the answer may not call, it may not have the solution call either."""
        for link in (self, *self.sources):
            link.barred = list(names)

    def open(self, terms: Terms, expected: Expectation | None = None) -> None:
        for source in self.sources:
            source.follow(terms)
        super().open(terms, expected)

    def begin(self, case: str) -> None:
        for source in self.sources:
            source.begin(case)
        super().begin(case)

    def close(self) -> None:
        for source in self.sources:
            source.close()
        super().close()

    def _respond(self, message: bytes) -> dict[str, Any]:
        self._exchange_files()
        answer = super()._respond(message)
        self._exchange_files()
        for source in self.sources:
            self.usage.raised |= bool(source.origins)
            self.fatal = self.fatal or source.fatal  # a limit or a barred call cannot be caught
        return answer

    def _exchange_files(self) -> None:
        if self.share:
            with contextlib.suppress(Failure):  # the link keeps it
                self.do("nothing")
