"""A student's wrong answer, written as the mistake that an author can paste into its check.

A mistake runs in the solved notebook. So it needs all that the student wrote and the answer
depends on, wherever that stands: helpers, imports, and earlier answers that are wrong too.
"""

import ast
import re
from collections.abc import Collection, Iterator

from autograder.checks.declarations import target_of
from autograder.judge.notebook import texts
from autograder.judge.notebook.rebuilt import Placed, Rebuilt
from autograder.judge.notebook.statements import Statement, statements_in
from autograder.judge.notebook.variants import asked_names, homes
from autograder.records import AutoMark, Cell
from autograder.roles import checked_names

MAX_EXAMPLE = 20_000  # characters
MAX_VALUE = 200  # characters
MAX_STATEMENTS = 2000
RUNS_ITS_BODY = ("%%time", "%%capture")
MARKER = re.compile(r"^.*#.*(BEGIN|END) (SOLUTION|HIDDEN TESTS|MARK SCHEME).*\n?", re.MULTILINE)


def example(rebuilt: Rebuilt, position: int, marks: Collection[AutoMark]) -> str:
    """Return the declaration for the check at this position, or "" if there can be none."""
    question, notebook = rebuilt.cells[position].origin, rebuilt.notebook
    assert question is not None
    [mark] = [it for it in marks if it.grade_id == question.grade_id]
    answers = notebook.exercise(question.grade_id).answers
    lost = {it.grade_id for it in marks if it.outcomes and it.score != it.max_score}
    lost -= {name for _, name in mark.follow_through.causes} if mark.follow_through else set()
    right = {name for it in notebook.exercises if it.question not in lost for name in it.answers}
    right -= {name for it in notebook.exercises if it.question in lost for name in it.answers}

    cells = [it for it in rebuilt.cells if it.origin and it.origin.file]
    cells += [it for it in rebuilt.cells[:position] if it.cell_type == "code" and it.runs]
    home = homes(notebook, question)
    targets = [target_of(name) for name in checked_names(question.source)]
    asked = asked_names(notebook, question)

    written = list(_written(cells, notebook.cells, answers, right))
    if len(written) > MAX_STATEMENTS:
        return ""
    parts = _needed(written, asked, {name for name, file in home.items() if file})
    bound = {name for it, _, _ in written for name in it.binds | it.imports}
    missing = [f"del {name}" for name in sorted(asked - bound) if name in home]
    if missing:  # nothing of the answer may be left to show, as after a syntax error
        parts = [*missing, *(parts or [_as_comment(mark.answer)])]
    code = MARKER.sub("", "\n\n".join(parts))
    if not code or len(code) > MAX_EXAMPLE:
        return ""
    return _declared(code, targets, any(it.error == "NameError" for it in mark.outcomes))


# A statement, whether it is the student's own, and whether it is in the question's answer cell.
Written = tuple[Statement, bool, bool]


def _written(
    cells: list[Placed], source: tuple[Cell, ...], answers: Collection[str], right: Collection[str]
) -> Iterator[Written]:
    code = (it.worked or it.source for it in source if it.cell_type == "code" and not it.automatic)
    authors = {texts.tidy(it.text) for text in code for it in statements_in(text)}
    for placed in cells:
        cell = placed.origin
        text = placed.text.lstrip()
        if text.startswith(RUNS_ITS_BODY):
            text = text.partition("\n")[2]
        if (cell and cell.automatic) or text.startswith("%%"):
            continue
        is_answer = cell is not None and cell.grade_id in answers and not cell.file
        # The solution can stand in for an earlier answer that is right.
        solved = texts.global_names(cell.worked) if cell and cell.grade_id in right else set()
        for it in statements_in(text):
            if it.text.startswith("raise "):  # what is left of a stub ends its cell
                break
            is_own = texts.tidy(it.text) not in authors and not it.touches & solved
            yield it, is_own, is_answer and not placed.is_blank


def _needed(written: list[Written], asked: set[str], in_files: set[str]) -> list[str]:
    """Return the statements that the asked names depend on, and that the solution does not have."""
    modules = {name for it, _, _ in written for name in it.imports}

    def changes(it: Statement) -> frozenset[str]:
        return it.binds | (it.alters - modules)

    def reads(it: Statement) -> frozenset[str]:
        return it.needs | (it.attributes & in_files)

    needed, used = set(asked), list[Written]()
    while True:
        found = [
            (it, is_own, is_answer)
            for it, is_own, is_answer in written
            if is_answer or needed & (changes(it) | it.imports) or "*" in it.imports
        ]
        if found == used:
            break
        used = found
        needed = needed.union(*(reads(it) for it, _, _ in used))
    # The author's statements run again where they build a value that the student's ones change.
    changed: set[str] = set()
    for it, is_own, _ in used:
        if is_own or (changed & reads(it) and not it.is_definition):
            changed |= changes(it)
    return [it.text for it, own, is_answer in used if own or is_answer or changed & changes(it)]


def _as_comment(text: str) -> str:
    return "\n".join(f"# {line}".rstrip() for line in text.strip().split("\n"))


def _declared(code: str, targets: list[str], name_error: bool) -> str:
    call = 'mistake("Write the hint here."'
    if name_error:
        call += ", name_error=True"
    tree = None if texts.MAGIC.search(code) else texts.parse(code)
    match tree.body if tree else []:
        case [ast.FunctionDef(name=name) | ast.ClassDef(name=name)] if name in targets:
            return f"@{call})\n{code}"
        case [ast.Assign(targets=[ast.Name(id=name)], value=value)] if name == targets[0]:
            if len(code) < MAX_VALUE:
                return f"{call}, value={ast.unparse(value)})"
    for quotes in ('"""', "'''"):
        if quotes not in code and code.replace("\n", "").replace("\t", "").isprintable():
            return f"{call}, code=r{quotes}\n{code}\n{quotes})"
    lines = "".join(f"    {line!r}\n" for line in code.splitlines(keepends=True))
    return f"{call}, code=(\n{lines}))"
