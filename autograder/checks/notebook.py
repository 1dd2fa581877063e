"""In a Jupyter kernel: the `%%check` magic.

Like `needs`, this module must load on an old Python, and without the libraries that checks use.
"""

from __future__ import annotations

import reprlib
import sys
import textwrap
from collections.abc import Collection, Sequence
from typing import Any

from autograder.checks import panel
from autograder.checks.needs import Needs
from autograder.checks.stops import Notice, Stops, is_marking
from autograder.outcome import Outcome

VALIDATE_WIDTH = 80  # nbgrader cuts off longer lines


class CheckFailed(Notice):
    """nbgrader takes a cell's verdict from its error, and shows nothing else of the cell."""


class NotReady(Notice):
    """The computer lacks something that the notebook needs."""


def install(shell: Any, needs: Needs | None = None, exercises: Collection[str] = ()) -> None:
    """A release passes what it needs, and the names that its checks are about."""
    needs = needs or Needs()
    if not hasattr(shell, "autograder_stops"):  # a cell that was not ready is run again
        shell.autograder_stops = Stops(shell, needs, exercises)
    stops = shell.autograder_stops
    stops.take_errors()

    def check(line: str, cell: str) -> None:
        """Run this cell's pytest tests on the notebook's answers."""
        if stops.under_grader:  # the judge runs the checks
            return
        try:
            run_check(stops, line.split(), f"%%check {line}\n{cell}")
        except KeyboardInterrupt:
            raise Notice("You interrupted this check. If it never ends, look for a loop.") from None

    shell.register_magic_function(check, "cell")
    if lack := needs.lack():
        if lack.essential:
            stops.blocked = True
            raise NotReady(lack.message)
        print(lack.message, file=sys.stderr)
    stops.blocked = False
    if not stops.under_grader and not hasattr(shell, "autograder_answers"):
        from autograder.sandbox.inside.answers.calls import Answers

        shell.autograder_answers = Answers(shell)  # from now on, it notes what cells draw and print


def panel_bundle(name: str, outcomes: Sequence[Outcome], **options: Any) -> dict[str, str]:
    return {
        "text/plain": panel.as_text(name, outcomes, **options),
        "text/html": panel.as_html(name, outcomes, **options),
    }


def run_check(stops: Stops, names: list[str], source: str) -> None:
    from IPython.display import display

    if stops.blocked:
        if is_marking():
            raise NotReady(stops.waiting_for_set_up())
        print(stops.waiting_for_set_up())
        return

    from autograder.checks.declarations import HIDDEN_FOLLOW

    name, namespace = ", ".join(names), stops.shell.user_ns
    warning = _stopped_answer(stops, names)
    outcomes = [] if warning else _judge(stops.shell, source)
    has_passed = not warning and all(outcome.passed for outcome in outcomes)
    bundle = panel_bundle(
        name,
        outcomes,
        hidden_follow=HIDDEN_FOLLOW in source,
        answer=_quoted(namespace.get(name)),
        warning=warning,
        remark="" if has_passed else _built_on(stops, names, source),
    )
    display(bundle, raw=True)
    if has_passed:
        stops.failing.difference_update(names)
        return
    stops.failing.update(names)
    if is_marking():
        raise CheckFailed(_wrapped(bundle["text/plain"]))
    # An error would stop Run All. nbgrader fails a cell that writes to stderr too, so this holds
    # even in a kernel that its environment variables do not reach.
    print(f"The check of {name} has not passed yet.", file=sys.stderr)


def _judge(shell: Any, source: str) -> list[Outcome]:
    from autograder.checks.local import Unusable, judge_here

    try:
        return [it.outcome for it in judge_here(shell.autograder_answers, source) if not it.skipped]
    except Unusable as problem:
        raise CheckFailed(str(problem)) from None


def _built_on(stops: Stops, names: list[str], source: str) -> str:
    from autograder.checks.earlier import remark

    if not stops.failing.difference(names):
        return ""
    cells = stops.shell.autograder_answers.cells
    files = stops.reloader.loaded.values() if stops.reloader else ()
    return remark(source, names, stops.failing, [cells.parse(it)[1] for it in cells.history], files)


def _stopped_answer(stops: Stops, names: list[str]) -> str:
    """Return a warning if the answer's cell stopped early. Tests would see none, or an old one."""
    if stops.reloader and stops.reloader.problem:
        return f"not checked, because {stops.reloader.problem}"
    stopped = {name: why for name in names if (why := stops.why_unset(name))}
    for name, why in stopped.items():
        if name in stops.shell.user_ns or len(stopped) == len(names):
            return f"not checked, because the cell that sets `{name}` {why}"
    return ""


def _quoted(answer: object) -> str:
    """Return a short answer, such as a choice, as Python writes it."""
    return reprlib.repr(answer) if type(answer) in (str, bool, int, float) else ""


def _wrapped(text: str) -> str:
    lines = []
    for line in text.splitlines():
        indent = " " * (len(line) - len(line.lstrip()))
        lines.append(textwrap.fill(line, VALIDATE_WIDTH, subsequent_indent=indent))
    return "\n".join(lines)
