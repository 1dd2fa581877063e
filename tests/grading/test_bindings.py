"""The names that we read from a cell's text are those that running it sets."""

import ast

import pytest

from autograder.sandbox.inside.answers.bindings import bound_names

CELLS = [
    "a, (b, *c) = 1, (2, 3)\nd: int = 4",
    "for i in [1]:\n    if i:\n        inner = i",
    "def f(x):\n    y = x\nasync def g(): pass\nclass C:\n    member = 1",
    "squares = {k: [j for j in [k]] for k in [1]}",
    "[(last := n) for n in [1] if (kept := n)]",
    "f = lambda: (local := 1)",
    "import os.path, json as j\nfrom math import pi",
]


@pytest.mark.parametrize("code", CELLS)
def test_the_names_are_pythons_own(code):
    namespace = {}
    exec(code, namespace)
    expected = {name for name in namespace if not name.startswith("__")}
    assert bound_names(ast.parse(code), imports=True) == expected


def test_imports_can_be_left_out():
    assert bound_names(ast.parse("import os\nx = 1"), imports=False) == {"x"}
