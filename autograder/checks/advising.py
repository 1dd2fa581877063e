"""What the author of a check that fails on the solution may need to know."""

import re
import types

from autograder.checks.remote import Link
from autograder.checks.remote.surroundings import REPLACEABLE

PATCH = re.compile(
    r"""\b(?:patch|patch\.object|setattr)\(\s*(?:["']([\w.]+)\.|([\w.]+),\s*["'])(\w+)["']"""
)
REACH_THE_ANSWER = (*REPLACEABLE, "sys.stdout", "sys.stderr")
UNDEFINED = re.compile(r"NameError: name '(\w+)' is not defined")


def advice(problem: BaseException, student: Link, source: str, module: types.ModuleType) -> str:
    """Return advice on a failed test. `source` is the text of its `module`."""
    notes = [_on_problem(problem, student), _on_patches(source, module)]
    return " ".join(filter(None, notes))


def on_variable(name: str) -> str:
    return f"A check cannot see the notebook. Import it, or use `student.{name}` inside a test."


def unreadable(report: str, file: str) -> str:
    """Return why a check cell cannot be collected, from pytest's report on its file."""
    errors = [line[4:] for line in report.splitlines() if line.startswith("E   ")]
    places = re.findall(rf"{re.escape(file)}:\d+: in .*\n(.*)", report)
    lines = [*places[-1:], *errors[-4:]] if errors else report.splitlines()[-6:]
    text = "\n".join(lines).replace(file, "the check cell")
    if found := UNDEFINED.search(text):
        return f"{text}\n{on_variable(found[1])}"
    if re.search("FileNotFoundError|No such file", text):
        return f"{text}\nRead the notebook's files inside a test or a fixture, and not at the top."
    return text


def _on_problem(problem: BaseException, student: Link) -> str:
    if kept := student.reader.left_behind:
        return (
            f"`{kept.place[0]}` gives a {kept.module}.{kept.name}, which stays in the notebook. "
            "Compare its attributes or what its methods return, or use list(), float() or str()."
        )
    if isinstance(problem, OSError) and not student.origins:
        return "A test and an answer share `tmp_path` and the notebook's folder, and no other."
    return ""


def _on_patches(source: str, module: types.ModuleType) -> str:
    for by_text, by_object, name in PATCH.findall(source):
        owner = by_text or by_object
        root, dot, rest = owner.partition(".")
        if by_object:
            if type(imported := vars(module).get(root)) is not types.ModuleType:
                continue
            root = imported.__name__
        if f"{root}{dot}{rest}.{name}" not in REACH_THE_ANSWER:
            target = "student" if owner in ("__main__", "builtins") else f"student.{owner}"
            unbound = ", raising=False" if owner == "builtins" else ""
            return (
                f"The patch of `{owner}.{name}` does not reach the answer. Patch it through the "
                f'notebook: `monkeypatch.setattr({target}, "{name}", fake{unbound})`.'
            )
    return ""
