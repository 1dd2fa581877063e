"""Runs a submission's notebooks as often as their marks need."""

import shutil
from collections.abc import Mapping

from autograder.judge.execution.running import Workspace
from autograder.judge.notebook.rebuilt import Rebuilt
from autograder.judge.scoring.reference import Reference
from autograder.judge.scoring.scorer import Scorer
from autograder.records import Assignment
from autograder.sandbox.outside.process import ForkServer, SandboxError

LEAST_FREE = 16 * 2**20  # below this, a submission may have failed for want of space


class Runner:
    def __init__(
        self, assignment: Assignment, servers: Mapping[str, ForkServer], reference: Reference
    ) -> None:
        self.reference = reference
        self.workspaces = {
            kernel: Workspace(server, "student", assignment.files)
            for kernel, server in servers.items()
        }

    def score(self, chosen: list[Rebuilt], files: Mapping[str, bytes]) -> list[Scorer]:
        scorers = self._score(chosen, files, final=False)
        if any(scorer.doubtful for scorer in scorers):
            # A test needs more than a trial in place, or a process died. Someone else may have
            # killed it; a crash of its own making happens again.
            scorers = self._score(chosen, files, final=True)
        return scorers

    def _score(
        self, chosen: list[Rebuilt], files: Mapping[str, bytes], final: bool
    ) -> list[Scorer]:
        scorers = []
        for rebuilt in chosen:
            workspace = self.workspaces[rebuilt.notebook.kernel]
            run = workspace.run(rebuilt, files)
            try:
                if rebuilt is not chosen[-1]:  # for the next notebook, before any hidden input
                    files = workspace.scratch.read()
                scorers.append(Scorer(rebuilt, run, self.reference, final))
                scorers[-1].fill()
                if shutil.disk_usage(workspace.server.home).free < LEAST_FREE:
                    raise SandboxError(
                        f"the disk that holds {workspace.server.home.parent} is full"
                    )
            finally:
                run.session.close()
        return scorers
