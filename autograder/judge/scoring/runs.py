"""Runs a submission's notebooks as often as their marks need.

Everything that a student reads comes from the shown run, in which no hidden test runs. Plain tests
with a hidden part get a marking run, which leaves nothing but marks.
"""

from collections.abc import Collection, Mapping
from contextlib import AbstractContextManager
from dataclasses import replace

from autograder.judge.execution.gallery import Gallery, notices_drawing
from autograder.judge.execution.plan import Plan
from autograder.judge.execution.requests import Purpose, has_hidden_tests
from autograder.judge.execution.running import Run, Workspace
from autograder.judge.notebook import texts
from autograder.judge.notebook.rebuilt import Rebuilt
from autograder.judge.scoring import check_cells, plain, plain_cells, tricks
from autograder.judge.scoring.reference import Reference
from autograder.judge.scoring.scorer import Scorer
from autograder.records import Assignment
from autograder.sandbox.outside.process import ForkServer, SandboxError
from autograder.sandbox.refusals import Refusal

Files = Mapping[str, bytes]


class Runner:
    def __init__(
        self, assignment: Assignment, servers: Mapping[str, ForkServer], reference: Reference
    ) -> None:
        self.assignment, self.given, self.reference = assignment, assignment.files, reference
        self.workspaces = {
            kernel: Workspace(server, "student", assignment.files)
            for kernel, server in servers.items()
        }
        self.galleries = {
            kernel: Gallery(workspace, kernel, reference.shelf)
            for kernel, workspace in self.workspaces.items()
        }
        self.library = None
        if reference.suite and assignment.follow_through:  # only checks need pytest
            from autograder.judge.scoring.follow_through.marking import Library

            self.library = Library(reference)

    def score(self, chosen: list[Rebuilt], files: Files) -> list[Scorer]:
        scorers = self._score(chosen, files, is_second_try=False)
        if any(scorer.doubtful for scorer in scorers):
            # A test needs more than a trial in place, or a process died. Someone else may have
            # killed it; a crash of its own making happens again.
            scorers = self._score(chosen, files, is_second_try=True)
        return scorers

    def score_checks(self, rebuilt: Rebuilt, files: Files, positions: Collection[int]) -> Scorer:
        """Mark only these checks, in a run that makes no picture and ends at the last of them."""
        workspace = self.workspaces[rebuilt.notebook.kernel]
        purpose = Purpose(
            pictures=False,
            layout=notices_drawing(rebuilt, files),
            checks=frozenset(positions),
            last=max(positions),
        )
        with workspace.running(rebuilt, files, purpose) as run:
            scorer = Scorer(rebuilt, run, self.reference)
            scorer.graded = {n: cell for n, cell in scorer.graded.items() if n in positions}
            follower = self.library.follower(scorer, []) if self.library else None
            to_retry = check_cells.mark_in_forks(scorer, False, follower)
        check_cells.mark_in_reruns(scorer, to_retry, workspace, files)
        if follower and not scorer.doubtful:
            follower.in_reruns(workspace, files)
        scorer.finish()
        return scorer

    def _score(self, chosen: list[Rebuilt], files: Files, is_second_try: bool) -> list[Scorer]:
        """A notebook starts with the files that the one before it left, in a run of its kind."""
        scorers, shown_files, marking_files = list[Scorer](), files, files
        may_agree = tricks.may_agree_with_anything(self._own_code(chosen, files))
        for rebuilt in chosen:
            workspace, is_last = self.workspaces[rebuilt.notebook.kernel], rebuilt is chosen[-1]
            with self._showing(rebuilt, shown_files) as shown:
                left = {} if is_last else workspace.scratch.read()  # before any hidden input
                scorer = Scorer(rebuilt, shown, self.reference)
                follower = self.library.follower(scorer, scorers) if self.library else None
                to_retry = check_cells.mark_in_forks(scorer, is_second_try, follower)
            check_cells.mark_in_reruns(scorer, to_retry, workspace, shown_files)
            if follower and (is_second_try or not scorer.doubtful):
                follower.in_reruns(workspace, shown_files)
            marking, marking_left = shown, left
            if scorer.tests or (marking_files != shown_files and not is_last):
                purpose = self._marking_purpose(scorer, is_last)
                has_hidden = has_hidden_tests(rebuilt.notebook)
                if has_hidden or purpose.guarded or marking_files != shown_files:
                    marking, purpose = self._mark(scorer, workspace, marking_files, purpose)
                    marking_left = {} if is_last else workspace.scratch.read()
                plain_cells.mark_tests(scorer, marking)
                if may_agree and any(it.score for it in scorer.marks.values()):
                    purpose = replace(purpose, inspected=True)
                    with workspace.running(rebuilt, marking_files, purpose, marking.plan) as run:
                        plain_cells.look_for_agreeable_objects(scorer, run)
            scorer.finish()
            if scorer.lost_points and any(Refusal.DISK in it for it in scorer.refusals.values()):
                raise SandboxError(
                    f"the disk that holds {workspace.server.home.parent} is too full. Make room "
                    f"for {workspace.limits.disk_mb} MB a core, or set TMPDIR to another folder"
                )
            scorers.append(scorer)
            shown_files, marking_files = left, marking_left
        return scorers

    def _showing(self, rebuilt: Rebuilt, files: Files) -> AbstractContextManager[Run]:
        kernel = rebuilt.notebook.kernel
        if self.assignment.pictures:
            return self.galleries[kernel].showing(rebuilt, files)
        layout = self.reference.solved(rebuilt.notebook).purpose.layout
        purpose = Purpose(pictures=False, layout=layout)
        return self.workspaces[kernel].running(rebuilt, files, purpose)

    def _marking_purpose(self, scorer: Scorer, is_last: bool) -> Purpose:
        solved = scorer.solved
        guarded = tricks.shadowed(scorer.rebuilt, scorer.run, solved)
        return replace(
            solved.purpose,
            last=max(scorer.tests) if is_last else None,
            # Without a solution, there is no telling which names the answers are meant to define.
            guarded=() if solved.has_stubs else tuple(sorted(guarded)),
            rebound=solved.rebound,
        )

    def _mark(
        self, scorer: Scorer, workspace: Workspace, files: Files, purpose: Purpose
    ) -> tuple[Run, Purpose]:
        """Hidden tests may use names that the shown run could not know to guard."""
        rebuilt, earlier = scorer.rebuilt, _known_stops(scorer)
        with workspace.running(rebuilt, files, purpose, earlier) as run:
            more = tricks.shadowed(rebuilt, run, scorer.solved).keys() - set(purpose.guarded)
        if more and not scorer.solved.has_stubs:
            purpose = replace(purpose, guarded=tuple(sorted({*purpose.guarded, *more})))
            with workspace.running(rebuilt, files, purpose, earlier) as run:
                return run, purpose
        return run, purpose

    def _own_code(self, chosen: list[Rebuilt], files: Files) -> list[str]:
        cells = [
            it.text
            for rebuilt in chosen
            for it in rebuilt.cells
            if it.cell_type == "code" and not (it.origin and texts.as_released(it.origin, it.text))
        ]
        modules = [it for name, it in files.items() if name.endswith(".py")]
        own = [it for it in modules if it not in self.given.values()]
        return cells + [it.decode(errors="replace") for it in own]


def _known_stops(scorer: Scorer) -> Plan:
    """Return the shown run's plan without the stops that a hidden part might have prevented."""
    plan = scorer.run.plan.copy()
    for step in plan.steps:
        cell = scorer.tests.get(step.position)
        is_hidden = cell is not None and cell.source != cell.released
        if cell and is_hidden and (step.until or 0) >= plain.visible_statements(cell):
            step.skip, step.until, step.trouble = [], None, []
    return plan
