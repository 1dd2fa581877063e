"""A case is a script with the solution's result on it."""

from dataclasses import dataclass

from autograder.checks.remote.handles import builtin_error
from autograder.judge.probing.comparisons import Comparisons, Part, differences
from autograder.judge.probing.scripts import Ran, Script


class Untried(Exception):
    """Says why an exercise or an answer cannot be probed."""


@dataclass(frozen=True)
class Case:
    script: Script
    expected: Ran
    comparisons: Comparisons
    doubts: tuple[str, ...] = ()  # why the exercise may not allow it
    is_bold: bool = False

    def differences(self, found: Ran) -> dict[Part, str]:
        if error := self.expected.error:
            if found.error and issubclass(builtin_error(found.error), builtin_error(error)):
                return {}
            return {(self.script.root, None): f"The solution raises {error} here."}
        return differences(self.script, found, self.expected, self.comparisons)
