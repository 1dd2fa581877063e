"""Grades submissions of one assignment: choose the files, rebuild, run, check, and report."""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from autograder.checks.notebook import panel_bundle
from autograder.judge import plain, texts
from autograder.judge.choosing import Ungradable, choose, is_notebook
from autograder.judge.outputs import Display, Report, notice, write_notebook
from autograder.judge.rebuilding import Rebuilt, rebuild, solved
from autograder.judge.running import Bench, Run, own_lines
from autograder.judge.trials import Trial
from autograder.records import (
    Assignment,
    Attempt,
    Cell,
    Graded,
    Mark,
    Note,
    Notebook,
    Result,
    Status,
    Submission,
    digest,
)
from autograder.sandbox.process import ForkServer, SandboxError

if TYPE_CHECKING:  # pytest is loaded only for assignments that have check cells
    from autograder.checks.runner import Suite
    from autograder.judge.checking import Checker

RUNTIME = "autograder.py"  # in a release; the real package takes its place here
LEAST_FREE = 16 * 2**20


def check_key(notebook: str, grade_id: str) -> str:
    return f"{notebook}/{grade_id}"


@dataclass
class Sheet:
    """What has been found out about one submission so far."""

    marks: list[Mark] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    notebooks: dict[str, bytes] = field(default_factory=dict)
    faults: dict[Status, list[str]] = field(default_factory=dict)
    crashed: bool = False


class Judge:
    def __init__(
        self, assignment: Assignment, servers: Mapping[str, ForkServer], suite: "Suite | None"
    ) -> None:
        self.assignment, self.servers, self.suite = assignment, servers, suite
        self.benches: dict[str, Bench] = {}
        self.references: dict[str, Run] = {}
        self.reference_files = assignment.files
        self.checkers: dict[str, Checker] = {}

    def grade(self, submission: Submission) -> Graded:
        master, given = self.assignment.master, self.assignment.files
        own = {
            name: content
            for name, content in submission.files.items()
            if not is_notebook(name) and name != RUNTIME
            if name not in given or name in self.assignment.replaceable
        }
        try:
            chosen = choose(master, submission, sorted(own.keys() - given.keys()))
        except Ungradable as problem:  # blank notebooks, so that a marker can still open it
            blank = {it.name: write_notebook(rebuild(it, []), {}) for it in master.notebooks}
            return Graded(Result(problem.status, reason=problem.reason), blank)
        sheet = self._fill(chosen, {**given, **own})
        if sheet.crashed:  # someone else may have killed it; a crash of its own happens again
            sheet = self._fill(chosen, {**given, **own})
        status, reasons = min(sheet.faults.items(), default=("graded", []))
        notes = (*submission.notes, *(note for it in chosen for note in it.notes), *sheet.notes)
        result = Result(status, tuple(sheet.marks), notes, "\n".join(reasons))
        return Graded(result, sheet.notebooks)

    def attempt(self, attempt: Attempt) -> Graded:
        from autograder.judge.checking import BrokenCheck

        notebook = next(
            it for it in self.assignment.master.notebooks if it.name == attempt.notebook
        )
        cell = next(it for it in notebook.cells if it.grade_id == attempt.grade_id)
        checker = self._checker(notebook, cell)
        checker.suite.seed = attempt.seed
        try:
            verdicts = checker.attempt(attempt.code, attempt.quick)
            mark = checker.mark(notebook.name, verdicts, diagnose=not attempt.quick)
        except BrokenCheck as broken:
            return Graded(Result("grader error", reason=f"{cell.grade_id} {broken}"))
        finally:
            checker.suite.seed = 0
        return Graded(Result("graded", (mark,)))

    def _fill(self, chosen: list[Rebuilt], files: Mapping[str, bytes]) -> Sheet:
        sheet = Sheet()
        for rebuilt in chosen:
            server = self.servers[rebuilt.notebook.kernel]
            if rebuilt.notebook.kernel not in self.benches:
                self.benches[rebuilt.notebook.kernel] = Bench(
                    server, "student", self.assignment.files
                )
            bench = self.benches[rebuilt.notebook.kernel]
            run = bench.run(rebuilt, files)
            try:
                if rebuilt is not chosen[-1]:  # now, while no hidden input has been sent
                    files = bench.scratch.read()
                self._mark(rebuilt, run, sheet)
                if shutil.disk_usage(server.home).free < LEAST_FREE:
                    raise SandboxError(f"the disk that holds {server.home.parent} is full")
            finally:
                run.session.close()
        return sheet

    def _mark(self, rebuilt: Rebuilt, run: Run, sheet: Sheet) -> None:
        notebook, lines = rebuilt.notebook, own_lines(rebuilt)
        outputs = _outputs(rebuilt, run, sheet)
        marks = self._check(rebuilt, run, lines, sheet) if self.suite else {}
        steps = {step.position: step for step in run.steps}
        answers: list[str] = []
        for position, placed in enumerate(rebuilt.cells):
            cell = placed.origin
            if placed.cell_type == "code" and (cell is None or cell.role == "answer"):
                answers = (
                    [*answers, placed.text]
                    if not _follows_test(rebuilt, position)
                    else [placed.text]
                )
            if cell is None or not cell.graded:
                continue
            mark = marks.get(position, Mark(notebook.name, cell.grade_id, None, cell.points))
            answer = "\n\n".join(answers)
            if cell.role == "test":
                try:
                    mark = plain.mark_test(
                        notebook.name,
                        run,
                        steps[position],
                        lines,
                        lambda c=cell: self._solved(notebook, c),
                    )
                except plain.BrokenTest as broken:
                    sheet.faults.setdefault("grader error", []).append(f"{cell.grade_id} {broken}")
            elif cell.role == "manual":
                blank = texts.is_blank(cell, placed.text) and placed.attachments == cell.attachments
                mark, answer = replace(mark, score=0 if blank else None), placed.text
                answer += f"\n\n<!-- {digest(placed.attachments)[:12]} -->" * bool(
                    placed.attachments
                )
            elif cell.role == "task":
                answer = "\n\n".join(it.text for it in rebuilt.cells if _is_own(it.origin, it.text))
            if cell.role == "check" or (
                cell.role == "test" and plain.reached_hidden(run, steps[position])
            ):
                safe = [outcome.for_student() for outcome in mark.outcomes]
                name = cell.grade_id.removeprefix("check_")
                shown = Display(panel_bundle(name, safe, hint=mark.hint))
                outputs[position] = [shown if safe else notice("This check could not be run.")]
            sheet.marks.append(replace(mark, answer=answer))
        if any(report.unsupported for report in run.reports.values()):
            lost = [it for it in sheet.marks if it.outcomes and it.score != it.max_score]
            sheet.marks = [replace(it, score=None) if it in lost else it for it in sheet.marks]
            text = (
                "The notebook uses a part of multiprocessing that this host cannot keep private "
                "to it. Mark it by hand, or read it and grade it with --student and --unconfined."
            )
            if lost:
                sheet.faults.setdefault("needs review", []).append(text)
        sheet.notebooks[notebook.name] = write_notebook(rebuilt, outputs)

    def _check(self, rebuilt: Rebuilt, run: Run, lines: set[str], sheet: Sheet) -> dict[int, Mark]:
        """All visible tests, then all hidden ones. The notebook has finished by now, so nothing
        that the student will see is made after a hidden input has been sent."""
        from autograder.judge.checking import BrokenCheck

        notebook, limits = rebuilt.notebook, self.assignment.limits
        until = run.session.warden.spent + limits.notebook_seconds
        pending = []
        for position, placed in enumerate(rebuilt.cells):
            if placed.origin and placed.origin.role == "check":
                checker = self._checker(notebook, placed.origin)
                snapshot = run.snapshots.get(position)
                trial = Trial(run.session, snapshot, limits.call_seconds, until=until)
                try:
                    pending.append((position, checker, trial, checker.run_all(trial, False, lines)))
                except BrokenCheck as broken:
                    reason = f"{placed.origin.grade_id} {broken}"
                    sheet.faults.setdefault("grader error", []).append(reason)
        marks = {}
        for position, checker, trial, visible in pending:
            verdicts = visible + checker.run_all(trial, True, lines)
            marks[position] = checker.mark(notebook.name, verdicts)
            trial.close()
            sheet.crashed |= "crash" in trial.stops
            if trial.stops:
                text = f"A test in {checker.cell.grade_id} was stopped: {trial.stops[0]} limit."
                sheet.notes.append(
                    Note(text.replace("crash limit", "it crashed"), notebook.name, True)
                )
            if trial.unsupported:
                run.reports[position] = Report([], cut=False, unsupported=True)
        return marks

    def _reference(self, notebook: Notebook) -> Run:
        """The solved notebook, run once, after those before it."""
        for position, it in enumerate(self.assignment.master.notebooks):
            if it.name not in self.references:
                bench = Bench(self.servers[it.kernel], f"reference{position}", self.reference_files)
                self.references[it.name] = bench.run(
                    solved(it), self.reference_files, reference=True
                )
                self.reference_files = bench.scratch.read()
            if it is notebook:
                break
        return self.references[notebook.name]

    def _solved(self, notebook: Notebook, cell: Cell) -> Report | None:
        run, position = self._reference(notebook), notebook.cells.index(cell)
        stopped = any(step.trouble for step in run.steps if step.position == position)
        return None if stopped else run.reports.get(position)

    def _checker(self, notebook: Notebook, cell: Cell) -> "Checker":
        from autograder.judge.checking import Checker

        key = check_key(notebook.name, cell.grade_id)
        if key not in self.checkers:
            assert self.suite is not None
            run = self._reference(notebook)
            snapshot = run.snapshots.get(notebook.cells.index(cell))
            self.checkers[key] = Checker(self.suite, key, cell, run, snapshot)
        return self.checkers[key]


def _follows_test(rebuilt: Rebuilt, position: int) -> bool:
    """Whether this is the first answer or added cell since a test."""
    for placed in reversed(rebuilt.cells[:position]):
        if placed.origin and placed.origin.automatic:
            return True
        if placed.cell_type == "code" and (placed.origin is None or placed.origin.role == "answer"):
            return False
    return True


def _is_own(cell: Cell | None, text: str) -> bool:
    return cell is None or not texts.as_released(cell, text)


def _outputs(rebuilt: Rebuilt, run: Run, sheet: Sheet) -> dict[int, list[Any]]:
    """Each cell's outputs, with a word from us wherever a limit was reached."""
    name = rebuilt.notebook.name
    outputs: dict[int, list[Any]] = {n: list(it.outputs) for n, it in run.reports.items()}
    sheet.crashed |= run.crashed
    for step in run.steps:
        cell, report = step.cell.origin, run.reports.get(step.position)
        label = f"Cell {step.position + 1}" + (
            f" ({cell.grade_id})" if cell and cell.grade_id else ""
        )
        said = [
            (f"{label} {why}. That part was left out.", True) for why in dict.fromkeys(step.trouble)
        ]
        if report and report.cut and not plain.reached_hidden(run, step):
            said.append(
                (f"{label} reached the limit on output or figures. The rest is not shown.", False)
            )
        if step.position == run.abandoned:
            said.append(
                (f"The notebook used up its time. Nothing from {label.lower()} on was run.", True)
            )
        for text, attention in said:
            outputs.setdefault(step.position, []).append(notice(text))
            sheet.notes.append(Note(text, name, attention))
    return outputs
