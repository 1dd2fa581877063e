"""In a Jupyter kernel: the `%%check` magic, and calm messages for unfinished exercises."""

import ast
import contextlib
from collections.abc import Sequence
from typing import Any

from autograder.checks import panel
from autograder.outcome import Outcome
from autograder.sandbox.inside.answers.calls import Answers


class CheckFailed(Exception):
    """Raised after the panel, because nbgrader's Validate passes any cell that does not raise."""

    def _render_traceback_(self) -> list[str]:
        return [str(self)]


def install(shell: Any) -> None:
    # Under the grader, the judge runs the checks.
    answers = None if getattr(shell, "under_grader", False) else Answers(shell)

    def check(line: str, cell: str) -> None:
        """Run this cell's pytest tests on the notebook's answers."""
        if answers:
            run_check(answers, f"%%check {line}\n{cell}")

    shell.register_magic_function(check, "cell")
    _excuse_unfinished(shell)


def panel_bundle(name: str, outcomes: Sequence[Outcome], **options: Any) -> dict[str, str]:
    return {
        "text/plain": panel.as_text(name, outcomes, **options),
        "text/html": panel.as_html(name, outcomes, **options),
    }


def run_check(answers: Answers, source: str) -> None:
    from IPython.display import display

    from autograder.checks.declarations import HIDDEN_FOLLOW
    from autograder.checks.local import Unusable, judge_here

    try:
        judgements = judge_here(answers, source)
    except Unusable as problem:
        raise CheckFailed(str(problem)) from None
    outcomes = [judgement.outcome for judgement in judgements if not judgement.skipped]
    name, follow = ", ".join(source.partition("\n")[0].split()[1:]), HIDDEN_FOLLOW in source
    display(panel_bundle(name, outcomes, hidden_follow=follow), raw=True)
    if not all(outcome.passed for outcome in outcomes):
        raise CheckFailed(f"The check of {name} has not passed yet.")


def _excuse_unfinished(shell: Any) -> None:
    """Show one line for a stub's NotImplementedError, and for the NameErrors that follow."""
    waiting: set[str] = set()  # names that cells stopped by a stub would have defined
    running = [""]

    def remember(info: Any) -> None:
        running[0] = info.raw_cell

    def handle(_: Any, kind: Any, error: Any, trace: Any, tb_offset: Any = None) -> None:
        last = trace
        while last and last.tb_next:
            last = last.tb_next
        own = last is not None and last.tb_frame.f_globals is shell.user_global_ns
        stub = own and isinstance(error, NotImplementedError) and not error.args
        follows = isinstance(error, NameError) and error.name in waiting
        # A cell that asserts may be a plain nbgrader test, which Validate must see fail.
        if not (stub or follows) or "assert" in running[0]:
            shell.showtraceback((kind, error, trace), tb_offset=tb_offset)
            return
        with contextlib.suppress(SyntaxError):
            for node in ast.walk(ast.parse(shell.transform_cell(running[0]))):
                if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                    waiting.add(node.id)
                elif isinstance(node, (ast.FunctionDef, ast.ClassDef)):
                    waiting.add(node.name)
        function = last.tb_frame.f_code.co_name
        if follows:
            print(f"This cell needs `{error.name}`, which waits for an unfinished exercise above.")
        elif function.startswith("<"):
            print("Not answered yet.")
        else:
            print(f"This cell waits for `{function}`. Finish it, then run this cell again.")

    if NotImplementedError not in shell.custom_exceptions:
        shell.events.register("pre_run_cell", remember)
        shell.set_custom_exc((NotImplementedError, NameError), handle)
