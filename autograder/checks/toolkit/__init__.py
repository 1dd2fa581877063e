"""The names that every check cell starts with. docs/authors.md describes them."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
import pytest

from autograder.checks.failure import Failure
from autograder.checks.toolkit.cells import inputs, printed, source_of
from autograder.checks.toolkit.compare import assert_close
from autograder.checks.toolkit.distributions import assert_distribution
from autograder.checks.toolkit.plots import assert_plot, drawn
from autograder.checks.toolkit.questions import assert_choice
from autograder.checks.toolkit.repeating import repeated
from autograder.checks.toolkit.subspaces import assert_components, assert_embedding
from autograder.checks.toolkit.values import unpack

__all__ = [
    "Failure",
    "alternative",
    "assert_choice",
    "assert_close",
    "assert_components",
    "assert_distribution",
    "assert_embedding",
    "assert_plot",
    "barred",
    "drawn",
    "equivalent",
    "inputs",
    "mistake",
    "np",
    "printed",
    "pytest",
    "repeated",
    "source_of",
    "unpack",
]
Function = TypeVar("Function")


def _declare(
    *texts: str, value: object = None, name_error: bool = False
) -> Callable[[Function], Function]:
    """Do nothing when run: `declarations` reads these calls from the cell's text."""
    return lambda function: function


mistake = alternative = barred = equivalent = _declare
