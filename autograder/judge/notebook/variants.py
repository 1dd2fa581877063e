"""Where a mistake or an alternative goes: into the notebook, or into an exercise file."""

import functools
import inspect
import re
from dataclasses import replace

from autograder.checks.declarations import Check, Variant, target_of
from autograder.checks.reloading import redefine
from autograder.checks.uses import STUDENT_NAME
from autograder.judge.notebook import texts
from autograder.judge.notebook.statements import statements_in
from autograder.records import Cell, Notebook
from autograder.roles import checked_names

NOTEBOOK = ""  # in place of a file's path


def homes(notebook: Notebook, question: Cell) -> dict[str, str]:
    """Return where the source's answers define each name. The question's own answers come first."""
    own = notebook.exercise(question.grade_id).answers
    answers = [it for it in notebook.cells if it.role == "answer"]
    answers.sort(key=lambda it: (it.grade_id in own, not it.file))
    return {name: it.file for it in answers for name in _defined(it.worked)}


@functools.cache
def _defined(solution: str) -> set[str]:
    return texts.global_names(solution)


def asked_names(notebook: Notebook, question: Cell) -> set[str]:
    """Return the names that a check's tests take from the notebook and its files."""
    home, targets = homes(notebook, question), map(target_of, checked_names(question.source))
    asked = [*targets, *STUDENT_NAME.findall(question.source)]
    if asked[0] not in home:  # it names a module, so the tests say what they take from it
        asked += [name for name in re.findall(r"\.(\w+)", question.source) if home.get(name)]
    return set(asked)


def pieces(notebook: Notebook, question: Cell, check: Check, variant: Variant) -> dict[str, str]:
    """Return the variant's code for each place that it changes. Its helpers go to all of them."""
    if notebook.cells == notebook.own_cells:
        return {NOTEBOOK: variant.code}
    home = homes(notebook, question)
    # After `%%check stats`, which names a module, a function goes by its own name.
    by_own_name = check.targets[0] not in home and texts.defines(variant.written) & home.keys()
    code = variant.written if by_own_name else variant.code
    placed = [
        (it.text, {home[name] for name in it.binds | it.alters if name in home})
        for it in statements_in(code)
    ]
    places = sorted({place for _, found in placed for place in found}, reverse=True)
    return {
        place: "\n\n".join(text for text, found in placed if place in found or not found)
        for place in places
    } or {NOTEBOOK: code}


def runnable(notebook: Notebook, question: Cell, check: Check) -> Check:
    """Return the check with variants whose code, run in the solved notebook, puts them in place."""

    def in_place(variant: Variant) -> Variant:
        found = pieces(notebook, question, check, variant)
        parts = [_in_file(path, it) if path else _afresh(check, it) for path, it in found.items()]
        return replace(variant, code="\n".join(parts))

    return replace(
        check,
        mistakes=tuple(map(in_place, check.mistakes)),
        alternatives=tuple(map(in_place, check.alternatives)),
    )


def _afresh(check: Check, code: str) -> str:
    """Code that fails before it defines its answer must not leave the solution in place."""
    if len(texts.statements(code) or []) < 2:
        return code
    parts = statements_in(code)
    names = {name for it in parts for name in it.binds if name in check.targets}
    names = names.difference(*(it.needs for it in parts))
    return "".join(f"globals().pop({name!r}, None)\n" for name in sorted(names)) + code


def _in_file(path: str, code: str) -> str:
    """The files on disk are shared by all forks of the reference, so only its memory changes."""
    program = (
        f"from typing import Any\n{inspect.getsource(redefine)}\n"
        f"redefine(notebook, {path!r}, {code!r})"
    )
    return f"exec({program!r}, {{'notebook': globals()}})"
