"""pyproject.toml declares what the package imports, and nothing else."""

import ast
import sys
import tomllib

from harness import ROOT
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from autograder.authoring.requirements import DISTRIBUTIONS, OLDEST

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = PROJECT["optional-dependencies"]
NAMES = DISTRIBUTIONS | {"markdown_it": "markdown-it-py"}
# Never needed: the sandbox stands in for Colab, and Arrow's columns can be read as pandas' own.
OPTIONAL = {"google", "pyarrow"}
NOT_IMPORTED = {"tzdata", "python-multipart"}


def declared(*lists):
    requirements = [Requirement(line) for lines in lists for line in lines]
    return {canonicalize_name(it.name): str(it.specifier) for it in requirements}


def imported():
    modules = set()
    for path in (ROOT / "autograder").rglob("*.py"):
        if "starter" not in path.relative_to(ROOT).parts:
            for node in ast.walk(ast.parse(path.read_text())):
                if isinstance(node, ast.Import):
                    modules.update(alias.name.partition(".")[0] for alias in node.names)
                elif isinstance(node, ast.ImportFrom):
                    modules.add(node.module.partition(".")[0])
    modules -= {"autograder", *sys.stdlib_module_names, *OPTIONAL}
    return {canonicalize_name(NAMES.get(module, module)) for module in modules}


def test_all_that_is_imported_is_declared():
    assert imported() <= declared(PROJECT["dependencies"], EXTRAS["dask"], EXTRAS["sympy"]).keys()


def test_all_that_is_installed_by_default_is_imported():
    assert declared(PROJECT["dependencies"]).keys() - imported() == NOT_IMPORTED


def test_every_dependency_has_a_lower_bound_and_releases_ask_for_the_same():
    bounds = declared(PROJECT["dependencies"], EXTRAS["course"], EXTRAS["dask"], EXTRAS["sympy"])
    assert all(">=" in bound for bound in bounds.values())
    for name in OLDEST.keys() - {"ipywidgets"}:  # only the grader's own shell needs a later one
        assert bounds[name] == f">={OLDEST[name]}"
