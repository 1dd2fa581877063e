"""Which statements of a notebook are run, and for how long.

When a statement reaches a limit or kills its process, the notebook starts again without that
statement. Randomness is fixed, so the rest turns out the same, and honest work pays nothing.
"""

import copy
from dataclasses import dataclass, field, replace

from autograder.judge.notebook.rebuilt import Placed, Rebuilt
from autograder.records import Limits

MAX_SKIPS = 3  # statements left out of one cell, before the rest of the cell is
RESTARTS = 300  # each costs this fraction of the notebook's time, so that their number is bounded


def explain(cause: str, limits: Limits, seconds: float) -> str:
    """Return the words that complete "Your code ..."."""
    return {
        "time": f"ran for more than {seconds:.3g} seconds",
        "memory": f"needed more than {limits.memory_mb} MB of memory",
        "disk": f"wrote more than {limits.disk_mb} MB to disk",
        "files": "made or opened too many files",
        "processes": f"started more than {limits.processes} threads or processes",
        "input": "kept asking for input(), which nobody is there to answer",
        "crash": "crashed Python, or made it exit",
    }[cause]


@dataclass(frozen=True)
class Trouble:
    """Why a statement was left out."""

    cause: str  # as in `Stopped`
    text: str  # completes "Your code ..."


@dataclass
class PlannedCell:
    """A code cell, and the statements that are left out of it."""

    position: int
    cell: Placed
    skip: list[int] = field(default_factory=list)
    until: int | None = None
    trouble: list[Trouble] = field(default_factory=list)

    @property
    def role(self) -> str:
        return self.cell.origin.role if self.cell.origin else "free"

    def leave_out(self, statement: int, trouble: Trouble) -> None:
        self.trouble.append(trouble)
        if self.role == "test" and self.until is None:
            self.until = statement
        elif len(self.skip) < MAX_SKIPS - 1 and statement not in self.skip:
            self.skip.append(statement)
        elif self.until is None and statement not in self.skip:
            self.until = min(self.skip)
        else:
            self.until = 0


class Plan:
    def __init__(self, rebuilt: Rebuilt, limits: Limits) -> None:
        self.limits, self.budget = limits, limits.notebook_seconds
        self.steps = [
            PlannedCell(position, cell)
            for position, cell in enumerate(rebuilt.cells)
            if cell.cell_type == "code" and cell.runs
        ]
        self.crashed = False
        self.abandoned: int | None = None  # the position from which nothing was run
        self._proven = 0  # cells before this position have finished once
        # A thread or process that outlives its cell may be the real cause of a later stop. So
        # first we try without the statement that started it, and put it back if that is no cure.
        self._suspect: tuple[PlannedCell, int] | None = None
        self._on_trial: tuple[PlannedCell, int, PlannedCell] | None = None
        self._cleared: set[tuple[int, int]] = set()

    def copy(self) -> "Plan":
        """Return a plan for another run, which leaves out what this one has learnt to."""
        other = copy.copy(self)
        other.steps = [replace(it, skip=[*it.skip], trouble=[*it.trouble]) for it in self.steps]
        other._suspect = other._on_trial = None
        other._cleared = set(self._cleared)
        return other

    def trouble_at(self, position: int) -> list[Trouble]:
        return next((step.trouble for step in self.steps if step.position == position), [])

    def begin(self, step: PlannedCell, spent: float) -> float:
        """Return the seconds that this cell may take; none once the notebook's time is used up."""
        self._step, self._seconds = step, self.limits.cell_seconds
        left, whole = self.budget - spent, self.limits.notebook_seconds
        if step.position >= self._proven:  # a runaway takes a share of the rest, so some remains
            self._seconds = min(self._seconds, left / 4) if left > whole / 100 else 0
        if not self._seconds or left < -whole:
            self.abandoned, self._seconds = step.position, 0
        return self._seconds

    def left_tasks(self, begun: int) -> None:
        """Record that a task which statement `begun` started has outlived its cell."""
        if (self._step.position, begun - 1) not in self._cleared:
            self._suspect = self._step, begun - 1

    def blame(self, cause: str, begun: int, spent: float) -> None:
        """Choose what to leave out.

        The run was stopped after `begun` statements of the current cell had started.
        """
        step, why = self._step, explain(cause, self.limits, self._seconds)
        self.budget -= spent + self.limits.notebook_seconds / RESTARTS
        self.crashed |= cause == "crash"
        self._proven = step.position
        suspect, self._suspect = self._suspect, None
        trial, self._on_trial = self._on_trial, None
        if trial and trial[2] is step:
            innocent, statement, _ = trial
            innocent.skip.remove(statement)
            innocent.trouble.pop()
            self._cleared.add((innocent.position, statement))
        elif suspect:
            suspect[0].skip.append(suspect[1])
            suspect[0].trouble.append(Trouble(cause, f"started a thread or process that {why}"))
            self._on_trial = (*suspect, step)
            return
        if step.role == "check":
            self.steps.remove(step)
        else:
            step.leave_out(max(0, begun - 1), Trouble(cause, why))
