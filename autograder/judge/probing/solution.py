"""What the text of an exercise's solution says about its inputs."""

import ast
from dataclasses import dataclass

from autograder.judge.notebook import texts
from autograder.judge.probing.values import is_number
from autograder.records import Cell, Notebook
from autograder.roles import checked_names


@dataclass(frozen=True)
class Solution:
    names: frozenset[str]  # that the answer defines
    parameters: dict[str, list[str]]  # of each function, method and class, without `self`
    numbers: tuple[float, ...]  # written in it; a threshold is worth trying
    words: frozenset[str]  # strings written in it; an input that is one of them names an option


def read_solution(notebook: Notebook, question: Cell) -> Solution:
    exercise = notebook.exercise(question.grade_id)
    trees = [texts.parse(it.worked) for it in notebook.cells if it.grade_id in exercise.answers]
    nodes = [node for tree in trees if tree for node in ast.walk(tree)]
    parameters = {it.name: _parameters(it) for it in nodes if isinstance(it, ast.FunctionDef)}
    for node in nodes:
        for member in node.body if isinstance(node, ast.ClassDef) else ():
            if isinstance(member, ast.FunctionDef) and member.name == "__init__":
                parameters[getattr(node, "name", "")] = _parameters(member)
    constants = [it.value for it in nodes if isinstance(it, ast.Constant)]
    checked = {name.rpartition(".")[2] for name in checked_names(question.source)}
    return Solution(
        frozenset(checked.union(exercise.names)),
        parameters,
        tuple(sorted({it for it in constants if isinstance(it, int | float) and is_number(it)})),
        frozenset(it for it in constants if isinstance(it, str)),
    )


def _parameters(function: ast.FunctionDef) -> list[str]:
    names = [it.arg for it in (*function.args.posonlyargs, *function.args.args)]
    return [name for name in names if name not in ("self", "cls")]
