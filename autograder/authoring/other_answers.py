"""Puts a check's mistakes and alternatives into an answer's text, as a student would write them."""

from autograder.checks.declarations import Check, Variant, read_check
from autograder.judge.notebook.texts import defines, statements, used_names
from autograder.judge.notebook.variants import pieces
from autograder.records import Cell, Notebook


def other_answers(
    notebook: Notebook, answer: Cell, questions: list[Cell], wrong: bool
) -> list[str]:
    """Return the code of the mistakes, or of the alternatives, that belong in this answer."""
    found = []
    for question in (it for it in questions if it.role == "check"):
        check = read_check(question.source, question.released)
        for variant in check.mistakes if wrong else check.alternatives:
            found.append(code_for(notebook, answer, question, check, variant))
    return [code for code in found if code]


def code_for(
    notebook: Notebook, answer: Cell, question: Cell, check: Check, variant: Variant
) -> str:
    """Return the part of a variant that belongs in this answer, or "" if none does."""
    code = pieces(notebook, question, check, variant).get(answer.file, "")
    # A check's variants replace one name, so they do not belong in a helper's cell.
    return code if defines(code) & defines(answer.worked) else ""


def in_place(answer: str, code: str) -> str:
    """Return an answer's text with `code` for its solution, keeping its other definitions."""
    parts = statements(answer) or []
    replaced = [n for n, part in enumerate(parts) if defines(part) & defines(code)]
    place = replaced[-1] + 1 if replaced else len(parts)  # what follows may use the answer
    if defines(code) & used_names(code):  # it builds on the solution, as a subclass does
        replaced = []
    before = [part for n, part in enumerate(parts[:place]) if n not in replaced]
    return "\n\n".join([*before, code, *parts[place:]])
