"""Writes a case as a test to paste into its question: a check cell, or a plain test cell."""

import textwrap
from collections.abc import Iterator
from typing import Any

from autograder.judge.probing import values
from autograder.judge.probing.cases import Case
from autograder.judge.probing.comparisons import Comparison, compared, item
from autograder.judge.probing.literals import imports_for, listed, literal
from autograder.judge.probing.scripts import MAX_ITEMS, NOTEBOOK, Script, Step
from autograder.records import Cell, digest

EXACT = (type(None), bool, int, str, list, tuple, dict, set)  # types for which `==` will do


def call_code(script: Script) -> str:
    """Return the inputs, and what is done with them."""
    if len(script.steps) == 1:
        return "\n".join([*_inputs(script), _expression(script.steps[0], "")])
    return "\n".join([*_inputs(script), *_steps(script, "")])


def code_of_test(case: Case, question: Cell) -> str:
    """Return a hidden test. It comes with the markers if the cell has no hidden part yet."""
    script = case.script
    # The name depends on the inputs, so that two pasted tests never replace each other.
    name = f"test_varied_{digest(call_code(script))[:6]}"
    if question.role == "test":  # in a function, so that it rebinds no name of the notebook's
        text = f"def {name}():\n{_body(list(_plain_test(case)), is_plain=True)}\n\n\n{name}()"
    else:
        label = f'    """Other inputs: {script.variation or "the whole result"}"""'
        text = f"def {name}(student, reference):\n{label}\n{_body(list(_check(case)))}"
        if script.changes_arguments:
            text = f"@pytest.mark.changes_arguments\n{text}"
    if question.source == question.released:
        text = f"### BEGIN HIDDEN TESTS\n{text}\n### END HIDDEN TESTS"
    return text


def _body(lines: list[str], is_plain: bool = False) -> str:
    code = "\n".join(lines)
    imports = imports_for(code)
    if is_plain and "np." in code:
        imports.append("import numpy as np")
    if is_plain and "assert_close(" in code:
        imports.append("from autograder.checks.toolkit import assert_close")
    return textwrap.indent("\n".join([*imports, code]), "    ")


def _check(case: Case) -> Iterator[str]:
    script = case.script
    if error := case.expected.error:
        yield from _inputs(script)
        yield f"with pytest.raises({error}):\n    {_expression(script.steps[0], 'student.')}"
        return
    is_one_call = len(script.steps) == 1 and "default_rng" not in call_code(script)
    if is_one_call:
        yield from _inputs(script)
        yield f"found = {_expression(script.steps[0], 'student.')}"
        yield f"expected = {_expression(script.steps[0], 'reference.')}"
    else:  # each notebook needs inputs of its own
        names = listed("[", map(_variable, range(len(script.steps))), "]")
        lines = [*_inputs(script), *_steps(script, "notebook."), f"return {names}"]
        yield "def results(notebook):"
        yield textwrap.indent("\n".join(lines), "    ")
        yield "\nfound, expected = results(student), results(reference)"
    for number, key, comparison, value in _parts(case):
        index = key if is_one_call else f"[{number}]{key}"
        yield comparison.code(f"found{index}", f"expected{index}", value)


def _plain_test(case: Case) -> Iterator[str]:
    """A plain test has no reference to call, so it holds the solution's results."""
    yield from _inputs(case.script)
    if error := case.expected.error:
        yield f"try:\n    {_expression(case.script.steps[0], '')}\nexcept {error}:\n    return"
        yield f'raise AssertionError("No {error} was raised.")'
        return
    yield from _steps(case.script, "")
    for number, key, comparison, value in _parts(case):
        found, expected = f"{_variable(number)}{key}", literal(value)
        is_exact = all(type(it) in EXACT for _, it in values.leaves("", value))
        if comparison == Comparison() and is_exact and not _has_reals(value):
            yield f"assert {found} == {expected}"
        elif type(value) is float and not comparison.view and not comparison.up_to:
            tolerance = comparison.rtol * (max(abs(value), comparison.least) or 1)
            yield f"assert abs({found} - {expected}) <= {tolerance:.2g}"
        else:
            yield comparison.code(found, expected, value)


def _has_reals(value: Any) -> bool:
    found = (values.as_numbers(it) for _, it in values.leaves("", value))
    return any(it is not None and it.dtype.kind == "f" for it in found)


def _parts(case: Case) -> Iterator[tuple[int, str, Comparison, Any]]:
    """Yield each compared part's step, its index as code, its comparison and its right value."""
    for number, part in compared(case.script, case.comparisons):
        key = "" if part[1] is None else f"[{part[1]!r}]"
        yield number, key, case.comparisons[part], item(case.expected.results[number], part)


def _inputs(script: Script) -> list[str]:
    return [f"{name} = {text}" for name, text in script.texts.items()]


def _steps(script: Script, notebook: str) -> list[str]:
    return [f"{_variable(n)} = {_expression(it, notebook)}" for n, it in enumerate(script.steps)]


def _variable(number: int) -> str:
    return f"result_{number}"


def _expression(step: Step, notebook: str) -> str:
    """`notebook` goes before each name of the notebook's."""
    if step.action == "input":
        return step.path[0]
    owner = notebook if step.owner == NOTEBOOK else f"{_variable(step.owner)}."
    subject = f"{owner}{'.'.join(step.path)}".removesuffix(".")
    arguments = [*step.args, *(f"{keyword}={name}" for keyword, name in step.kwargs)]
    return {
        "call": f"{subject}({', '.join(arguments)})",
        "draw": f"drawn({', '.join([subject, *arguments])})",
        "len": f"len({subject})",
        "list": f"[item for _, item in zip(range({MAX_ITEMS}), {subject})]",
        "read": subject,
    }[step.action]
