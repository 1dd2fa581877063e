"""One notebook's marks, notes and outputs, as its runs fill them in."""

from collections import defaultdict
from functools import cached_property
from typing import Any

from msgspec.structs import replace

from autograder.checks.notebook import panel_bundle
from autograder.judge.execution.running import Run
from autograder.judge.notebook import texts
from autograder.judge.notebook.answers import answer_text
from autograder.judge.notebook.outputs import Display, Stream, notice, write_notebook
from autograder.judge.notebook.rebuilt import Rebuilt
from autograder.judge.scoring.reference import Reference, Solved
from autograder.records import AutoMark, Cell, Note, Status
from autograder.sandbox.refusals import Refusal, in_words

SAVED = "The student's own file shows this output for the cell. The grader did not make it."
NOT_PYTHON = {"SyntaxError", "IndentationError", "TabError"}


class Scorer:
    """`check_cells` and `plain_cells` add the automatic marks, and `finish` the rest."""

    def __init__(self, rebuilt: Rebuilt, shown: Run, reference: Reference) -> None:
        self.rebuilt, self.run, self.reference = rebuilt, shown, reference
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
        self.doubtful = False  # the marks must not be used, unless this is the second try
        self.lost_points = False
        self._waiting: set[int] = set()  # for a person
        self._told: set[tuple[int, str]] = set()
        self.take_stops(shown)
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
                if mark.score is not None and self._could_be_right(cell):
                    self._doubt_after_refusal(position)
                    self._doubt_after_withdrawal(position)
        if self._waiting:
            names = ", ".join(self.graded[position].grade_id for position in sorted(self._waiting))
            self.faults.append(("needs review", f"There is no automatic score for {names}."))
        for position, refusals in sorted(self.run.refusals.items()):
            if refusals:
                self._show_refusal(position, refusals)

    def take_stops(self, run: Run) -> None:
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

    def leave_to_a_person(self, position: int, why: str, is_trick: bool = False) -> None:
        self.marks[position] = replace(self.marks[position], score=None)
        self._waiting.add(position)
        self.add_note(Note(why, self.notebook.name, attention=True, is_trick=is_trick))

    def add_note(self, note: Note) -> None:
        if note not in self.notes:
            self.notes.append(note)

    def _could_be_right(self, question: Cell) -> bool:
        """An answer that is blank, or is not Python, would fail in Jupyter too."""
        ids = self.notebook.exercise(question.grade_id).answers
        answers = {
            position: placed
            for position, placed in enumerate(self.rebuilt.cells)
            if placed.origin and placed.origin.grade_id in ids
        }
        errors = [it.error for position, it in self.run.reports.items() if position in answers]
        is_blank = bool(answers) and all(placed.is_blank for placed in answers.values())
        return not is_blank and NOT_PYTHON.isdisjoint(errors)

    def _doubt_after_refusal(self, question: int) -> None:
        """Work that may be right in Jupyter gets no score until a person has looked."""
        for position, refusals in sorted(self.refusals.items()):
            origin = self.rebuilt.cells[position].origin
            # Each check has a fork of its own, so what happens in one cannot harm another.
            is_apart = origin is not None and origin.role == "check" and position != question
            if position > question or is_apart or not refusals:
                continue
            if own := refusals - (self.solved.refusals(origin) if origin else set()):
                why = f"{self._name(position)} was refused {in_words(own)}."
                self.leave_to_a_person(question, f"{why} That may have cost points.")
                return

    def _doubt_after_withdrawal(self, question: int) -> None:
        """The student never saw this test, so could not know that an old answer disturbs it."""
        *above, placed = self.rebuilt.cells[: question + 1]
        if placed.restored and any(it.withdrawn and it.cell_type == "code" for it in above):
            name = self.graded[question].grade_id
            text = f"{name} is newer than this work, and failed below a withdrawn question's code."
            self.notes.append(Note(text, self.notebook.name, attention=True))

    def _show_refusal(self, position: int, refusals: set[Refusal]) -> None:
        outputs, saved = self.outputs.setdefault(position, []), self.rebuilt.cells[position].saved
        outputs.append(notice(f"This cell was refused {in_words(refusals)}."))
        if saved:
            outputs += [notice(SAVED), Stream("stdout", saved)]

    def show_panel(self, position: int) -> None:
        self.outputs[position] = [notice("This check could not be run.")]
        if mark := self.marks.get(position):
            safe = [outcome.for_student() for outcome in mark.outcomes]
            name = mark.grade_id.removeprefix("check_")
            remark = mark.follow_through.text if mark.follow_through else ""
            panel = panel_bundle(name, safe, hint=mark.hint, remark=remark)
            self.outputs[position] = [Display(panel)]
