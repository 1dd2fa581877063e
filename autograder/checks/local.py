"""Runs a check cell on the answers of the kernel that it is in."""

import re
from typing import Any

from autograder.checks.declarations import HIDDEN_FOLLOW
from autograder.checks.remote import Link
from autograder.checks.runner import Judgement, Suite, with_suite
from autograder.sandbox.inside.answers.calls import Answers

HIDDEN_REGION = re.compile(r"^.*BEGIN HIDDEN TESTS(?s:.*?)END HIDDEN TESTS.*$", re.MULTILINE)


class Unusable(Exception):
    """The cell has no test that can be run."""


def judge_here(answers: Answers, source: str) -> list[Judgement]:
    def ask(request: dict[str, Any]) -> bytes:
        return answers.serve({**request, "interruptible": True})

    def run(suite: Suite) -> list[Judgement]:
        if suite.broken or not suite.tests["cell"] and HIDDEN_FOLLOW not in source:
            raise Unusable(suite.broken.get("cell", "This check cell has no test."))
        # Only an author has hidden tests, and then the notebook is its own reference.
        student, reference = Link(ask, suite.checks["cell"].barred), Link(ask)
        return [suite.run(test, student, reference, test.weight) for test in suite.tests["cell"]]

    return with_suite({"cell": (source, HIDDEN_REGION.sub("", source))}, run)
