"""Runs a check cell on the answers of the kernel that it is in."""

import re
from typing import Any

from autograder.checks.declarations import HIDDEN_FOLLOW
from autograder.checks.explaining import unknown_barred
from autograder.checks.remote.link import Link, Respond
from autograder.checks.runner import Judgement, Suite, with_suite
from autograder.sandbox.inside.answers.calls import Answers

HIDDEN_REGION = re.compile(r"^.*BEGIN HIDDEN TESTS(?s:.*?)END HIDDEN TESTS.*$", re.MULTILINE)


class Unusable(Exception):
    """The cell has no test that can be run."""


def judge_here(answers: Answers, source: str) -> list[Judgement]:
    def ask(request: dict[str, Any], respond: Respond) -> bytes:
        return answers.serve({**request, "interruptible": True}, respond)

    def run_all(suite: Suite) -> list[Judgement]:
        # Only an author has hidden tests, and then the notebook is its own reference.
        student, reference = Link(ask, suite.checks["cell"].barred), Link(ask)
        return [suite.run(test, student, reference, test.weight) for test in suite.tests["cell"]]

    def run(suite: Suite) -> list[Judgement]:
        if suite.broken or not suite.tests["cell"] and HIDDEN_FOLLOW not in source:
            raise Unusable(suite.broken.get("cell", "This check cell has no test."))
        if HIDDEN_REGION.search(source):
            problem = unknown_barred(Link(ask, suite.checks["cell"].barred))
            if problem:
                raise Unusable(f"This check cell {problem}")
        judgements = run_all(suite)
        if any(judgement.missed_changes for judgement in judgements):
            suite.changing.add("cell")
            judgements = run_all(suite)
        return judgements

    try:
        return with_suite({"cell": (source, HIDDEN_REGION.sub("", source))}, run)
    finally:
        answers.forget()
