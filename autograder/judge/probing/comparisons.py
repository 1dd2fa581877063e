"""How one part of a result is compared with the solution's, here and in a test to paste."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from autograder.checks.failure import Failure
from autograder.checks.toolkit import assert_close, assert_plot
from autograder.judge.probing.scripts import Ran, Script

RTOL = 1e-6  # that `assert_close` has by default
VIEWS: dict[str, Any] = {"np.transpose": np.transpose, "np.shape": np.shape}
Part = tuple[str, int | str | None]  # a step's label, and the key of an item of its result, if any


@dataclass(frozen=True)
class Comparison:
    view: str = ""  # one of VIEWS, to apply to both sides first; or "plot"
    up_to: tuple[str, ...] = ()
    rtol: float = RTOL
    least: float = 0  # the least scale of a loose tolerance, which the author may mean as absolute

    def check(self, found: Any, expected: Any, name: str) -> None:
        if self.view == "plot":
            return assert_plot(found, expected, check="data")
        options = self._options(expected)
        if self.view:
            found, expected = VIEWS[self.view](found), VIEWS[self.view](expected)
        return assert_close(found, expected, name=name, **options)

    def code(self, found: str, expected: str, value: Any) -> str:
        """Return the line that does the same as `check`, where the solution gives `value`."""
        if self.view == "plot":
            return f'assert_plot({found}, {expected}, check="data")'
        sides = [f"{self.view}({it})" if self.view else it for it in (found, expected)]
        options = [f"{name}={it!r}" for name, it in self._options(value).items()]
        return f"assert_close({', '.join(sides + options)})"

    def _options(self, expected: Any) -> dict[str, Any]:
        options: dict[str, Any] = {}
        if self.up_to:
            options["up_to"] = self.up_to if self.up_to[1:] else self.up_to[0]
        if self.rtol != RTOL:
            options["rtol"] = self.rtol
        if self.least and magnitude(expected) < self.least:
            options["scale"] = self.least
        return options


SHAPE = Comparison("np.shape")
PLOT = Comparison("plot")
Comparisons = Mapping[Part, Comparison]


def magnitude(value: Any) -> float:
    """Return the largest magnitude in a number or an array of them; else infinity."""
    try:
        return float(np.nanmax(np.abs(np.asarray(value, dtype=float)), initial=0))
    except (TypeError, ValueError, OverflowError):
        return np.inf


def compared(script: Script, comparisons: Comparisons) -> Iterator[tuple[int, Part]]:
    """Yield the number of each step with each part of its result that is compared."""
    for number, step in enumerate(script.steps):
        yield from ((number, part) for part in comparisons if part[0] == step.label)


def item(result: Any, part: Part) -> Any:
    return result if part[1] is None else result[part[1]]


def differences(
    script: Script, found: Ran, expected: Ran, comparisons: Comparisons
) -> dict[Part, str]:
    """Return the parts in which two runs differ, each with the difference in words."""
    differing: dict[Part, str] = {}
    for number, part in compared(script, comparisons):
        label, key = part
        name = f"`{label}`" if key is None else f"`{label}[{key!r}]`"
        if comparisons[part] == SHAPE:
            name = f"the shape of {name}"
        if found.problem:
            differing.setdefault(part, found.problem)
            continue
        try:
            sides = [item(it.results[number], part) for it in (found, expected)]
            comparisons[part].check(sides[0], sides[1], name)
        except Failure as failure:
            differing.setdefault(part, failure.reason)
        except Exception:  # the pasted test would fail in the same way
            differing.setdefault(part, f"{name} does not have the form of the solution's.")
    return differing
