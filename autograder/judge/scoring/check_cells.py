"""Marks a notebook's `%%check` cells, in forks where those will do."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING

from autograder.judge.execution.gallery import notices_drawing
from autograder.judge.execution.requests import up_to_check
from autograder.judge.execution.running import Workspace
from autograder.judge.execution.stages import Forks, Reruns
from autograder.judge.execution.trials import Trial
from autograder.judge.scoring.broken import BrokenCheck
from autograder.judge.scoring.explaining import with_first_cause
from autograder.judge.scoring.scorer import Scorer
from autograder.records import Note
from autograder.sandbox.refusals import Refusal

if TYPE_CHECKING:  # pytest is loaded only for assignments that have check cells
    from autograder.checks.runner import Judgement
    from autograder.judge.scoring.follow_through.marking import Follower

RERUNS = 2  # times the notebook's limit, for all the checks that need a run of their own


def mark_in_forks(scorer: Scorer, is_second_try: bool, follower: "Follower | None") -> list[int]:
    """Run all visible tests, then all hidden ones. Return the checks that must be tried again.

    The notebook has finished by now, so nothing that the student will read is made after a
    hidden input has been sent.
    """
    watchdog, limits, pending = scorer.run.session.watchdog, scorer.run.plan.limits, []
    in_place = not is_second_try and not any(step.trouble for step in scorer.run.plan.steps)
    to_retry, failing = [], list[int]()
    until = watchdog.spent + limits.notebook_seconds
    for position, cell in scorer.graded.items():
        if cell.role == "check":
            checker = scorer.reference.checker(scorer.notebook, cell)
            is_kept = follower is not None and follower.keeps_fork(position, failing)
            stage = Forks(scorer.run, position, until, in_place and not is_kept)
            trial = Trial(stage, limits, checker.seconds)
            try:
                is_faithful = scorer.run.is_faithful(position)
                visible = checker.run_all(trial, scorer.lines, hidden=False)
                scorer.refusals[position] |= watchdog.take_refusals()
                if not all(it.outcome.passed for it in visible):
                    failing.append(position)
                pending.append((position, checker, trial, visible, is_faithful))
            except BrokenCheck as broken:
                scorer.faults.append(("grader error", f"{cell.grade_id} {broken}"))
                scorer.show_panel(position)
    for position, checker, trial, visible, is_faithful in pending:
        is_faithful = is_faithful and scorer.run.is_faithful(position)
        judgements = visible + checker.run_all(trial, scorer.lines, hidden=True)
        trial.close()
        scorer.refusals[position] |= watchdog.take_refusals()
        is_wrong = any(not (it.outcome.passed or it.unanswered) for it in judgements)
        # Only the notebook's own process may read about itself in /proc.
        if is_wrong and (not is_faithful or Refusal.FILE in scorer.refusals[position]):
            scorer.refusals[position].clear()
            to_retry.append(position)
        else:
            scorer.doubtful |= "crash" in trial.stops or (
                trial.stage.in_place and bool(trial.stops)
            )
            _take_check(scorer, position, judgements, trial)
    if follower and (is_second_try or not scorer.doubtful):
        follower.in_forks(to_retry)
    return to_retry


def mark_in_reruns(
    scorer: Scorer, positions: list[int], workspace: Workspace, files: Mapping[str, bytes]
) -> None:
    """Mark the checks whose forks may have lost points for want of a thread or a file."""
    seconds = RERUNS * workspace.limits.notebook_seconds
    for position in positions:
        purpose = up_to_check(position, notices_drawing(scorer.rebuilt, files))
        plan = scorer.run.plan
        stage = Reruns(partial(workspace.running, scorer.rebuilt, files, purpose, plan), seconds)
        _retry(scorer, position, stage)
        seconds = stage.seconds


def _retry(scorer: Scorer, position: int, stage: Reruns) -> None:
    checker = scorer.reference.checker(scorer.notebook, scorer.graded[position])
    trial = Trial(stage, checker.limits, checker.seconds)
    try:
        judgements = checker.run_all(trial, scorer.lines, hidden=False)
        judgements += checker.run_all(trial, scorer.lines, hidden=True)
    finally:
        trial.close()
    scorer.refusals[position] |= stage.refusals
    _take_check(scorer, position, judgements, trial)
    if stage.ran_out:
        name = checker.cell.grade_id
        scorer.leave_to_a_person(position, f"The notebook is too slow to run again for {name}.")


def _take_check(scorer: Scorer, position: int, judgements: "list[Judgement]", trial: Trial) -> None:
    cell = scorer.graded[position]
    mark = scorer.reference.checker(scorer.notebook, cell).mark(scorer.notebook.name, judgements)
    scorer.marks[position] = with_first_cause(mark, position, scorer.rebuilt, scorer.run)
    scorer.show_panel(position)
    if trial.stops:
        text = f"In {cell.grade_id}, the code {trial.explain(trial.stops[0])}."
        scorer.notes.append(Note(text, scorer.notebook.name, attention=True))
