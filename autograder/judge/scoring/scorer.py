"""Turns the runs of one notebook into marks, notes and the graded notebook."""

from collections import defaultdict
from functools import cached_property
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from autograder.checks.notebook import panel_bundle
from autograder.judge.execution.requests import words_in
from autograder.judge.execution.running import Run
from autograder.judge.execution.stages import Forks, Reruns
from autograder.judge.execution.trials import Trial
from autograder.judge.notebook import texts
from autograder.judge.notebook.answers import answer_text
from autograder.judge.notebook.outputs import Display, Stream, notice, write_notebook
from autograder.judge.notebook.rebuilt import Rebuilt
from autograder.judge.scoring import plain, tricks
from autograder.judge.scoring.broken import BrokenCheck
from autograder.judge.scoring.explaining import with_first_cause
from autograder.judge.scoring.reference import Reference, Solved
from autograder.records import AutoMark, Cell, Note, Status
from autograder.sandbox.refusals import Refusal, in_words

if TYPE_CHECKING:  # pytest is loaded only for assignments that have check cells
    from autograder.checks.runner import Judgement

SAVED = "The student's own file shows this output for the cell. The grader did not make it."
SETTLE = "Read it, and settle its marks with `autograder adjust`."


class Scorer:
    """Call `mark_checks` while the shown run is open, then the rest, and `finish` last."""

    def __init__(self, rebuilt: Rebuilt, shown: Run, reference: Reference, final: bool) -> None:
        """`final` says that this is the second and last time that the notebook is scored."""
        self.rebuilt, self.run, self.reference, self.final = rebuilt, shown, reference, final
        self.notebook = rebuilt.notebook
        # Lines that the student has seen, and that can therefore be quoted back to them.
        self.lines = set().union(*(texts.lines(cell.text) for cell in rebuilt.cells))
        # These are all by position.
        self.graded = {
            position: placed.origin
            for position, placed in enumerate(rebuilt.cells)
            if placed.origin and placed.origin.graded
        }
        self.tests = {n: cell for n, cell in self.graded.items() if cell.role == "test"}
        self.marks: dict[int, AutoMark] = {}
        self.outputs: dict[int, list[Any]] = {n: [*it.outputs] for n, it in shown.reports.items()}
        self.refusals: dict[int, set[Refusal]] = defaultdict(set)
        self.notes: list[Note] = []
        self.faults: list[tuple[Status, str]] = []
        self.doubtful = False  # the marks must not be used, unless this is the final time
        self.lost_points = False
        self.to_retry: list[int] = []  # checks that have no mark yet
        self._told: set[tuple[int, str]] = set()
        self._take_stops(shown)
        for position, report in shown.reports.items():
            if report.cut:
                text = "reached the limit on output or figures. The rest is not shown."
                self._tell(position, text, attention=False)

    @cached_property
    def solved(self) -> Solved:
        return self.reference.solved(self.notebook)

    def file(self) -> bytes:
        return write_notebook(self.rebuilt, self.outputs)

    def finish(self) -> None:
        for position, cell in self.graded.items():
            placed = self.rebuilt.cells[position]
            blank = cell.role == "manual" and placed.is_blank and not (placed.above or placed.below)
            unmarked = AutoMark(
                self.notebook.name, cell.grade_id, 0 if blank else None, cell.points
            )
            answer = answer_text(self.rebuilt, position, cell)
            mark = self.marks[position] = replace(self.marks.get(position, unmarked), answer=answer)
            if cell.automatic and mark.score != mark.max_score:
                self.lost_points = True
                if mark.score is not None and self._is_attempted(cell):
                    self._doubt_after_refusal(position)
        for position, refusals in sorted(self.run.refusals.items()):
            if refusals:
                self._show_refusal(position, refusals)

    def _take_stops(self, run: Run) -> None:
        """Add a notice wherever a limit was reached."""
        self.doubtful |= run.plan.crashed
        for position, refusals in run.refusals.items():
            self.refusals[position] |= refusals
        for step in run.plan.steps:
            for trouble in step.trouble:
                text = f"{trouble.text}. That part was left out."
                self._tell(step.position, text, cause=trouble.cause)
            if step.position == run.plan.abandoned:
                text = "and the rest were not run: the notebook used up its time."
                self._tell(step.position, text)

    def _name(self, position: int) -> str:
        cell = self.rebuilt.cells[position].origin
        name = f" ({cell.grade_id})" if cell and cell.grade_id else ""
        return f"Cell {position + 1}{name}"

    def _tell(self, position: int, text: str, attention: bool = True, cause: str = "") -> None:
        if (position, text) in self._told:
            return
        self._told.add((position, text))
        cell = self.rebuilt.cells[position].origin
        grade_id, text = cell.grade_id if cell else "", f"{self._name(position)} {text}"
        self.outputs.setdefault(position, []).append(notice(text))
        self.notes.append(Note(text, self.notebook.name, attention, grade_id=grade_id, cause=cause))

    def _leave_to_a_person(self, position: int, why: str) -> None:
        self.marks[position] = replace(self.marks[position], score=None)
        self.faults.append(("needs review", f"{why} {SETTLE}"))
        if (note := Note(why, self.notebook.name, attention=True)) not in self.notes:
            self.notes.append(note)

    def _is_attempted(self, question: Cell) -> bool:
        answers = [
            placed
            for exercise in self.notebook.exercises
            if exercise.question == question.grade_id
            for placed in self.rebuilt.cells
            if placed.origin and placed.origin.grade_id in exercise.answers
        ]
        return not answers or not all(placed.is_blank for placed in answers)

    def _doubt_after_refusal(self, question: int) -> None:
        """Work that may be right in Jupyter gets no score until a person has looked."""
        for position, refusals in sorted(self.refusals.items()):
            origin = self.rebuilt.cells[position].origin
            if position <= question and refusals and origin:
                refusals = refusals - self.solved.refusals(origin)
            # Each check has a fork of its own, so what happens in one cannot harm another.
            is_apart = origin is not None and origin.role == "check" and position != question
            if position <= question and refusals and not is_apart:
                why = f"{self._name(position)} was refused {in_words(refusals)}."
                self._leave_to_a_person(question, f"{why} That may have cost points.")
                return

    def _show_refusal(self, position: int, refusals: set[Refusal]) -> None:
        outputs, saved = self.outputs.setdefault(position, []), self.rebuilt.cells[position].saved
        outputs.append(notice(f"This cell was refused {in_words(refusals)}."))
        if saved:
            outputs += [notice(SAVED), Stream("stdout", saved)]

    def mark_tests(self, marking: Run) -> None:
        for position, cell in self.tests.items():
            try:
                mark = plain.mark_test(cell, position, self.run, marking, self.lines, self.solved)
            except BrokenCheck as broken:
                self.faults.append(("grader error", f"{cell.grade_id} {broken}"))
                self._show_panel(position)
                continue
            self.marks[position] = with_first_cause(mark, position, self.rebuilt, self.run)
            self._show_test(position, mark)
            if mark.score and tricks.patched(cell, marking.reports[position], self.solved):
                self._doubt_patched(position, marking)
        self._take_stops(marking)
        self._note_shadows()

    def _show_test(self, position: int, mark: AutoMark) -> None:
        """Keep what the visible part showed, unless the test as a whole went another way."""
        seen, [outcome] = self.run.reports.get(position), mark.outcomes
        has_error = bool(seen and seen.error)
        if outcome.hidden or (outcome.passed and has_error):
            kept = [] if has_error else self.outputs.get(position, [])
            self._show_panel(position)
            self.outputs[position][:0] = kept

    def _doubt_patched(self, position: int, marking: Run) -> None:
        """The student reads the note too, so it names only tools that they have seen."""
        cell = self.tests[position]
        seen = words_in("\n".join(placed.text for placed in self.rebuilt.cells))
        tools = tricks.patched(cell, marking.reports[position], self.solved)
        named = next((it for it in tools if it.rpartition(".")[2] in seen), "a tool")
        self._leave_to_a_person(position, f"The notebook replaced {named}, which a test relies on.")

    def _note_shadows(self) -> None:
        shadowed = tricks.shadowed(self.rebuilt, self.run, self.solved)
        if shadowed:
            names = ", ".join(f"`{name}`" for name in sorted(shadowed)[:10])
            text = f"The notebook gives another meaning to {names}."
            if not self.solved.has_stubs:
                text += " The tests kept the original one."
            self.notes.append(Note(text, self.notebook.name, attention=any(shadowed.values())))

    def look_for_agreeable_objects(self, inspected: Run) -> None:
        for position, cell in self.tests.items():
            report, mark = inspected.reports.get(position), self.marks.get(position)
            is_found = report and report.agreeable and mark and mark.score
            if is_found and cell.id not in self.solved.agreeable:
                why = f"{cell.grade_id} passed with an object that claims to equal anything."
                self._leave_to_a_person(position, why)

    def mark_checks(self) -> None:
        """Run all visible tests, then all hidden ones.

        The notebook has finished by now, so nothing that the student will read is made after a
        hidden input has been sent.
        """
        watchdog, limits, pending = self.run.session.watchdog, self.run.plan.limits, []
        in_place = not self.final and not any(step.trouble for step in self.run.plan.steps)
        until = watchdog.spent + limits.notebook_seconds
        for position, cell in self.graded.items():
            if cell.role == "check":
                checker = self.reference.checker(self.notebook, cell)
                trial = Trial(Forks(self.run, position, until, in_place), limits, checker.seconds)
                try:
                    is_faithful = self.run.is_faithful(position)
                    visible = checker.run_all(trial, self.lines, hidden=False)
                    self.refusals[position] |= watchdog.take_refusals()
                    pending.append((position, checker, trial, visible, is_faithful))
                except BrokenCheck as broken:
                    self.faults.append(("grader error", f"{cell.grade_id} {broken}"))
                    self._show_panel(position)
        for position, checker, trial, visible, is_faithful in pending:
            is_faithful = is_faithful and self.run.is_faithful(position)
            judgements = visible + checker.run_all(trial, self.lines, hidden=True)
            trial.close()
            self.refusals[position] |= watchdog.take_refusals()
            if not is_faithful and any(
                not (it.outcome.passed or it.unanswered) for it in judgements
            ):
                self.to_retry.append(position)
            else:
                self.doubtful |= "crash" in trial.stops or (in_place and bool(trial.stops))
                self._take_check(position, judgements, trial)

    def retry_check(self, position: int, stage: Reruns) -> None:
        """Mark a check whose fork may have lost points for want of a thread or a file."""
        checker = self.reference.checker(self.notebook, self.graded[position])
        trial = Trial(stage, checker.limits, checker.seconds)
        try:
            judgements = checker.run_all(trial, self.lines, hidden=False)
            judgements += checker.run_all(trial, self.lines, hidden=True)
        finally:
            trial.close()
        self.refusals[position] |= stage.refusals
        self._take_check(position, judgements, trial)
        if stage.ran_out:
            name = checker.cell.grade_id
            self._leave_to_a_person(position, f"The notebook is too slow to run again for {name}.")

    def _take_check(self, position: int, judgements: "list[Judgement]", trial: Trial) -> None:
        cell = self.graded[position]
        mark = self.reference.checker(self.notebook, cell).mark(self.notebook.name, judgements)
        self.marks[position] = with_first_cause(mark, position, self.rebuilt, self.run)
        self._show_panel(position)
        if trial.stops:
            text = f"In {cell.grade_id}, the code {trial.explain(trial.stops[0])}."
            self.notes.append(Note(text, self.notebook.name, attention=True))

    def _show_panel(self, position: int) -> None:
        self.outputs[position] = [notice("This check could not be run.")]
        if mark := self.marks.get(position):
            safe = [outcome.for_student() for outcome in mark.outcomes]
            name = mark.grade_id.removeprefix("check_")
            self.outputs[position] = [Display(panel_bundle(name, safe, hint=mark.hint))]
