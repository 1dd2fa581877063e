"""Decides which checks get another try, and which try's mark stands."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from msgspec.structs import replace

from autograder.checks.failure import Failure
from autograder.checks.panel import listed
from autograder.checks.remote import Link
from autograder.judge.execution.gallery import notices_drawing
from autograder.judge.execution.requests import up_to_check
from autograder.judge.execution.running import Workspace
from autograder.judge.execution.stages import Forks, Reruns, Stage
from autograder.judge.execution.trials import Trial
from autograder.judge.notebook.versions import version, worked
from autograder.judge.scoring.checking import Checker
from autograder.judge.scoring.follow_through.reliance import Answer, Reliance, judged_by
from autograder.judge.scoring.follow_through.solutions import Solutions
from autograder.judge.scoring.follow_through.trying import (
    Step,
    Try,
    first_to_run_again,
    steps_to_run,
)
from autograder.judge.scoring.reference import Reference
from autograder.judge.scoring.scorer import Scorer
from autograder.records import AutoMark, FollowThrough, Note

MOST_TO_VARY = 3  # with more wrong answers than this behind one check, all are replaced at once
SHARE = 0.5  # of `notebook_seconds`, for all the tries of one notebook


class Library:
    """What all of a judge's submissions can borrow."""

    def __init__(self, reference: Reference) -> None:
        self.reference = reference
        self.solved: dict[str, Solutions] = {}
        self.passed: dict[tuple[Answer, Answer], set[int]] = {}

    def follower(self, scorer: Scorer, earlier: Sequence[Scorer]) -> "Follower":
        return Follower(self, scorer, earlier)

    def solutions(self, name: str) -> Solutions:
        if name not in self.solved:
            source = self.reference.assignment.source
            [notebook] = [it for it in source.notebooks if it.name == name]
            secret = version(source, worked).keys()
            self.solved[name] = Solutions(self.reference.solved(notebook), secret)
        return self.solved[name]

    def passed_alone(self, checker: Checker, earlier: Answer, judged: Answer) -> set[int]:
        """Return the tests that the solution's earlier answer passes under the other's name."""
        if (earlier, judged) not in self.passed:
            trial = Trial(checker.stage, checker.limits, checker.seconds)
            link, passed = Link(trial.ask, checker.check.barred), set()
            with contextlib.suppress(Failure), contextlib.closing(trial):
                link.do("find", judged.name, judged.file)
                value = link.do("find", earlier.name, earlier.file)
                link.do("replace", judged.name, judged.file, value, [earlier.name])
                for number, (test, points) in enumerate(checker.proof().tests):
                    if checker.run(test, points, link).outcome.passed and not trial.stops:
                        passed.add(number)
            self.passed[earlier, judged] = passed
        return self.passed[earlier, judged]


class Follower:
    """Follows the mistakes of one notebook through its checks, from the top."""

    def __init__(self, library: Library, scorer: Scorer, earlier: Sequence[Scorer]) -> None:
        self.library, self.scorer = library, scorer
        self.checks = [n for n, cell in scorer.graded.items() if cell.role == "check"]
        self.asleep: set[int] = set()  # the checks whose fork is kept for another try
        self.done: set[int] = set()
        self.seconds = SHARE * scorer.run.plan.limits.notebook_seconds
        # Of an earlier notebook, only the exercise files are still there.
        answers = (it for one in earlier for it in _wrong(one, _failed(one)))
        self.from_files = [it for it in answers if it.file]

    def keeps_fork(self, position: int, failing: Sequence[int]) -> bool:
        """Say whether to keep a check's fork, given the checks that have failed a test so far."""
        if (reliance := self._reliance(position, failing)) and reliance.answers:
            self.asleep.add(position)
        return position in self.asleep

    def in_forks(self, unmarked: Sequence[int]) -> None:
        """Do the tries for which the run that has just ended will serve."""
        waiting, run = list(unmarked), self.scorer.run
        for position, reliance in self._due():
            unsettled = self._reliance(position, waiting)
            behind = set(map(reliance.checked_at, unsettled.answers if unsettled else ()))
            will_do = position in self.asleep and run.is_faithful(position)
            if not will_do or behind & set(waiting) or reliance.stale(reliance.answers):
                waiting.append(position)
                continue
            self.done.add(position)
            for replaced in self._choices(reliance):
                began = run.session.watchdog.spent
                self._try(reliance, replaced, Forks(run, position, began + self.seconds))
                self.seconds -= run.session.watchdog.spent - began

    def in_reruns(self, workspace: Workspace, files: Mapping[str, bytes]) -> None:
        """Do the other tries, each in a run of its own."""
        rebuilt, plan = self.scorer.rebuilt, self.scorer.run.plan
        for _, reliance in self._due():
            for replaced in self._choices(reliance):
                layout = notices_drawing(rebuilt, files)
                purpose = up_to_check(first_to_run_again(reliance, replaced) - 1, layout)
                stage = Reruns(
                    partial(workspace.running, rebuilt, files, purpose, plan), self.seconds
                )
                steps = list(steps_to_run(reliance, replaced, plan, layout))
                self._try(reliance, replaced, stage, steps)
                self.seconds = stage.seconds

    def _due(self) -> Iterator[tuple[int, Reliance]]:
        """Yield the failed checks that rely on wrong answers, as things stand at each."""
        for position in self.checks:
            if position not in self.done and position in (failed := _failed(self.scorer)):
                reliance = self._reliance(position, failed)
                if reliance and reliance.answers and self.scorer.marks[position].score is not None:
                    yield position, reliance

    def _reliance(self, position: int, failing: Sequence[int]) -> Reliance | None:
        above = [it for it in failing if it < position]
        if not above and not self.from_files:
            return None
        # Of two checks that judge one name, the later one has the solution's version of it.
        wrong = {(it.name, it.file): it for it in (*self.from_files, *_wrong(self.scorer, above))}
        order = sorted(wrong.values(), key=lambda it: (it.notebook, it.question))
        return Reliance(self.scorer.rebuilt, position, order)

    def _choices(self, reliance: Reliance) -> Iterator[list[Answer]]:
        """Yield what to replace: all of it, then all but one that the answer may allow for."""
        tests = self._checker(reliance).proof().tests
        scored = {number for number, (_, points) in enumerate(tests) if points}
        answers = [
            answer
            for answer in reliance.answers
            if not any(scored <= passed for passed in self._passed_alone(reliance, answer))
        ]
        if answers:
            yield answers
        # Each further try at a value would be another guess at it.
        if 1 < len(answers) <= MOST_TO_VARY and not reliance.stale(answers):
            for kept in answers:
                if reliance.position in _failed(self.scorer):
                    yield [it for it in answers if it is not kept]

    def _checker(self, reliance: Reliance) -> Checker:
        scorer = self.scorer
        return scorer.reference.checker(scorer.notebook, scorer.graded[reliance.position])

    def _passed_alone(self, reliance: Reliance, earlier: Answer) -> list[set[int]]:
        checker = self._checker(reliance)
        return [self.library.passed_alone(checker, earlier, it) for it in reliance.judged]

    def _try(
        self, reliance: Reliance, replaced: list[Answer], stage: Stage, steps: Sequence[Step] = ()
    ) -> None:
        scorer, checker = self.scorer, self._checker(reliance)
        attempt = Try(checker, stage, reliance, replaced, self.library.solutions)
        judgements = attempt.run(steps, scorer.lines)
        own, usage = scorer.marks[reliance.position], attempt.usage
        if usage.timed_out:
            text = f"{own.grade_id} ran out of time when it was tried on right earlier answers."
            scorer.add_note(Note(text, scorer.notebook.name, attention=True))
        causes = [it for it in reliance.direct(replaced) if it in usage.answers]
        if judgements is None or not causes:
            return
        mark = checker.mark(scorer.notebook.name, judgements)
        gain = round((mark.score or 0) - (own.score or 0), 6)
        passed = {n for n, it in enumerate(mark.outcomes) if it.passed and it.points}
        alone = (tests for it in replaced for tests in self._passed_alone(reliance, it))
        is_earned = gain > 0 and not any(passed <= tests for tests in alone)
        # With the same score, the try still tells the answer's own mistake from the echo.
        tells_more = gain == 0 and mark.behaviour != own.behaviour and not usage.raised
        if is_earned or (tells_more and not own.follow_through and not usage.timed_out):
            restored = gain + (own.follow_through.restored if own.follow_through else 0)
            questions = tuple(dict.fromkeys((it.notebook, it.question) for it in causes))
            text = _account(reliance.judged, causes, is_right=not has_failed(mark))
            followed = FollowThrough(questions, round(restored, 6), text)
            scorer.marks[reliance.position] = replace(mark, follow_through=followed)
            scorer.show_panel(reliance.position)


def has_failed(mark: AutoMark) -> bool:
    """Tests that only advise do not count, unless the check has no points at all."""
    return any(not it.passed and (it.points or not mark.max_score) for it in mark.outcomes)


def _failed(scorer: Scorer) -> list[int]:
    checks = (n for n, cell in scorer.graded.items() if cell.role == "check")
    return [n for n in checks if n in scorer.marks and has_failed(scorer.marks[n])]


def _wrong(scorer: Scorer, positions: Sequence[int]) -> list[Answer]:
    cells = (scorer.graded[position] for position in sorted(positions))
    return [it for cell in cells for it in judged_by(scorer.notebook, cell)]


def _account(judged: Sequence[Answer], causes: Sequence[Answer], is_right: bool) -> str:
    own, earlier = listed([it.name for it in judged]), listed([it.name for it in causes])
    are, cost = ("are", "each cost you once") if causes[1:] else ("is", "cost you once")
    if is_right:
        verb = "are" if judged[1:] else "is"
        return f"{own} {verb} right. Your {earlier} {are} not, and {cost}."
    return (
        f"Your {earlier} {are} not right, and {cost}. So these tests used the solution's "
        f"{earlier}, and what still fails is a mistake in {own}."
    )
