"""Turns the run of one notebook into marks, notes and the graded notebook."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

from msgspec.structs import replace

from autograder.checks.notebook import panel_bundle
from autograder.judge.execution.running import Run
from autograder.judge.execution.trials import Trial
from autograder.judge.notebook import texts
from autograder.judge.notebook.answers import answer_text
from autograder.judge.notebook.outputs import Display, notice, write_notebook
from autograder.judge.notebook.rebuilt import Rebuilt
from autograder.judge.scoring import plain
from autograder.judge.scoring.broken import BrokenCheck
from autograder.judge.scoring.reference import Reference
from autograder.records import AutoMark, Note, Status

UNSUPPORTED = (
    "The notebook uses a part of multiprocessing that this host cannot keep private to it. "
    "Mark it by hand, or read it and then grade it with --student and --unconfined."
)


@dataclass
class Scorer:
    rebuilt: Rebuilt
    run: Run
    reference: Reference
    final: bool  # whether this is the second and last time that the notebook is run
    marks: dict[int, AutoMark] = field(default_factory=dict)  # by position
    outputs: dict[int, list[Any]] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)
    faults: list[tuple[Status, str]] = field(default_factory=list)
    doubtful: bool = False  # the marks must not be used, unless this is the final run
    unsupported: bool = False

    def __post_init__(self) -> None:
        self.notebook = self.rebuilt.notebook
        # Lines that the student has seen, and that can therefore be quoted back to them.
        self.lines = set().union(*(texts.lines(cell.text) for cell in self.rebuilt.cells))
        self.graded = {
            position: placed.origin
            for position, placed in enumerate(self.rebuilt.cells)
            if placed.origin and placed.origin.graded
        }

    def fill(self) -> None:
        self._take_outputs()
        self._mark_tests()
        self._mark_checks()
        for position, cell in self.graded.items():
            placed = self.rebuilt.cells[position]
            blank = cell.role == "manual" and placed.is_blank and not (placed.above or placed.below)
            unmarked = AutoMark(
                self.notebook.name, cell.grade_id, 0 if blank else None, cell.points
            )
            answer = answer_text(self.rebuilt, position, cell)
            mark = replace(self.marks.get(position, unmarked), answer=answer)
            if self.unsupported and mark.outcomes and mark.score != mark.max_score:
                mark = replace(mark, score=None)
                self.faults.append(("needs review", UNSUPPORTED))
            self.marks[position] = mark

    def file(self) -> bytes:
        return write_notebook(self.rebuilt, self.outputs)

    def _take_outputs(self) -> None:
        """Keep each cell's outputs, and add a notice wherever a limit was reached."""
        run = self.run
        self.outputs = {position: list(it.outputs) for position, it in run.reports.items()}
        self.doubtful = run.plan.crashed
        self.unsupported = any(report.unsupported for report in run.reports.values())
        for step in run.plan.steps:
            report = run.reports.get(step.position)
            for trouble in dict.fromkeys(step.trouble):
                text = f"{trouble.text}. That part was left out."
                self._tell(step.position, text, cause=trouble.cause)
            if report and report.cut and not plain.reached_hidden(run, step):
                text = "reached the limit on output or figures. The rest is not shown."
                self._tell(step.position, text, attention=False)
            if step.position == run.plan.abandoned:
                self._tell(
                    step.position, "and the rest were not run: the notebook used up its time."
                )

    def _tell(self, position: int, text: str, attention: bool = True, cause: str = "") -> None:
        cell = self.rebuilt.cells[position].origin
        grade_id = cell.grade_id if cell else ""
        name = f" ({grade_id})" if grade_id else ""
        text = f"Cell {position + 1}{name} {text}"
        self.outputs.setdefault(position, []).append(notice(text))
        self.notes.append(Note(text, self.notebook.name, attention, grade_id=grade_id, cause=cause))

    def _mark_tests(self) -> None:
        for step in self.run.plan.steps:
            if step.role == "test":
                cell = self.graded[step.position]
                solved = partial(self.reference.report, self.notebook, cell)
                try:
                    mark = plain.mark_test(self.notebook.name, self.run, step, self.lines, solved)
                    self.marks[step.position] = mark
                except BrokenCheck as broken:
                    self.faults.append(("grader error", f"{cell.grade_id} {broken}"))
                if plain.reached_hidden(self.run, step):
                    self._show_panel(step.position)

    def _mark_checks(self) -> None:
        """Run all visible tests, then all hidden ones.

        The notebook has finished by now, so nothing that the student will read is made after a
        hidden input has been sent.
        """
        session, pending = self.run.session, []
        limits = session.watchdog.limits
        in_place = not self.final and not any(step.trouble for step in self.run.plan.steps)
        until = session.watchdog.spent + limits.notebook_seconds
        for position, cell in self.graded.items():
            if cell.role == "check":
                checker = self.reference.checker(self.notebook, cell)
                snapshot = self.run.snapshots.get(position)
                trial = Trial(
                    session, snapshot, limits.call_seconds, until=until, in_place=in_place
                )
                try:
                    visible = checker.run_all(trial, self.lines, hidden=False)
                    pending.append((position, checker, trial, visible))
                except BrokenCheck as broken:
                    self.faults.append(("grader error", f"{cell.grade_id} {broken}"))
                    self._show_panel(position)
        for position, checker, trial, visible in pending:
            judgements = visible + checker.run_all(trial, self.lines, hidden=True)
            trial.close()
            self.marks[position] = checker.mark(self.notebook.name, judgements)
            self._show_panel(position)
            self.doubtful |= "crash" in trial.stops or (in_place and bool(trial.stops))
            self.unsupported |= any(judgement.unsupported for judgement in judgements)
            if trial.stops:
                text = f"In {checker.cell.grade_id}, the code {trial.explain(trial.stops[0])}."
                self.notes.append(Note(text, self.notebook.name, attention=True))

    def _show_panel(self, position: int) -> None:
        self.outputs[position] = [notice("This check could not be run.")]
        if mark := self.marks.get(position):
            safe = [outcome.for_student() for outcome in mark.outcomes]
            name = mark.grade_id.removeprefix("check_")
            self.outputs[position] = [Display(panel_bundle(name, safe, hint=mark.hint))]
