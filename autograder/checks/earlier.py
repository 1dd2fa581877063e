"""In a kernel: which answers with failing checks a failed answer builds on."""

import ast
import contextlib
from collections.abc import Collection, Iterable, Sequence

from autograder.checks.declarations import target_of
from autograder.checks.panel import listed
from autograder.checks.uses import STUDENT_NAME, Dependencies, Use, use_of


def remark(
    check: str,
    names: Sequence[str],
    failing: Collection[str],
    cells: Sequence[ast.Module],
    files: Iterable[bytes],
) -> str:
    """Return a sentence for the panel, or "". `cells` are all that have run, oldest first."""
    in_files: list[Use] = []
    for content in files:
        with contextlib.suppress(SyntaxError, ValueError):
            in_files += map(use_of, ast.parse(content).body)
    uses = in_files + _current([use_of(it) for cell in cells for it in cell.body])
    found = Dependencies(uses, {name for it in in_files for name in it.binds})
    judged = set(map(target_of, names))
    reached = found.reached(judged | set(STUDENT_NAME.findall(check))) - judged
    wrong = sorted(reached.intersection(map(target_of, failing)))
    if not wrong:
        return ""
    if wrong[1:]:
        return f"This uses your {listed(wrong)}, whose own checks have not passed. Start there."
    return f"This uses your {listed(wrong)}, whose own check has not passed. Start there."


def _current(uses: Sequence[Use]) -> list[Use]:
    """Leave out the drafts: statements whose names have all been set afresh since."""
    kept, renewed = [], set[str]()
    for use in reversed(uses):
        if not use.binds or not use.binds <= renewed:
            kept.append(use)
            renewed |= use.binds - use.reads
    return kept[::-1]
