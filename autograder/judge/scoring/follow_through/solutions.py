"""Forks of the solved notebook that a student's code may call into.

They come from a run of their own. An argument could make a solution do anything, so nothing that
marks other work shares a folder or a process group with them.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from autograder.checks.failure import Failure
from autograder.judge.execution.requests import Purpose
from autograder.judge.execution.running import Run, Workspace
from autograder.judge.execution.stages import Forks, Seat
from autograder.judge.notebook.rebuilding import solved
from autograder.judge.scoring.reference import Solved
from autograder.sandbox.outside.process import SandboxError, trusted
from autograder.sandbox.outside.watchdog import Stopped


class Solutions:
    """One solved notebook, asleep at each of its checks."""

    def __init__(self, reference: Solved, secret: Collection[str]) -> None:
        """`secret` are the paths of the files that hold solutions."""
        self.notebook, self.secret = reference.notebook, secret
        self.given = reference.workspace.files
        name = f"{reference.workspace.scratch.root.name}-lent"
        self.workspace = Workspace(reference.workspace.server, name, self.given, shares=False)
        self.run = self._run()

    def _run(self) -> Run:
        purpose = Purpose(pictures=False, layout=False)
        run = self.workspace.run(solved(self.notebook), self.given, purpose)
        self.left = self.workspace.scratch.read()
        return run

    def position(self, question: str) -> int:
        return [it.grade_id for it in self.notebook.cells].index(question)

    def prepare(self, questions: Collection[str]) -> None:
        """Make the folder as it was at the last of these checks, without any solution file."""
        positions = [self.position(it) for it in questions]
        try:
            for position in positions:
                Forks(self.run, position).enter().leave(False)
        except (Stopped, Failure):  # an earlier call has harmed them
            self.run.session.close()
            self.run = self._run()
        if not self.run.snapshots.keys() >= set(positions):
            raise SandboxError(f"the solved notebook {self.notebook.name} did not reach a check")
        work = self.workspace.scratch.root / "work"
        there = {Path(path) for path, _, _ in self.run.listings[max(positions)]}
        files = {name: it for name, it in self.left.items() if work / name in there}
        self.workspace.scratch.fill({n: it for n, it in files.items() if n not in self.secret})

    @contextmanager
    def fork(self, question: str) -> Iterator[Seat]:
        """Yield a process that knows the answers up to this check, and no later cell."""
        with trusted("the solved notebook"):
            seat = Forks(self.run, self.position(question)).enter()
            seat.process.ask({"op": "go_home"})
        try:
            yield seat
        finally:
            seat.leave(True)
