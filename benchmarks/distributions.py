"""Simulates `assert_distribution`: what it detects, and how often it fails right draws.

Run `python benchmarks/distributions.py`. It prints the figures of docs/checks.md.
"""

from collections.abc import Callable
from typing import Any
from unittest import mock

import numpy as np
from scipy import stats

from autograder.checks.failure import Failure
from autograder.checks.toolkit import assert_distribution, distributions

rng = np.random.default_rng(0)
DRAWS = (500, 2000, 10_000)
RUNS = 100
CAUGHT = 99  # of the runs, for an error to count as detected

# Each gives so many draws with an error of this size. The second part is the law without it.
ERRORS: dict[str, tuple[Callable[[int, float], Any], Any]] = {
    "shift of a normal, in sd": (lambda n, size: rng.normal(size, 1, n), stats.norm()),
    "sd of a normal, too large by": (lambda n, size: rng.normal(0, 1 + size, n), stats.norm()),
    "chance of a coin, off by": (lambda n, size: rng.random(n) < 0.5 + size, {0: 0.5, 1: 0.5}),
}


def mirrored() -> tuple[Any, Any]:
    draws = rng.random(500)
    return draws, 1 - draws


RIGHT: dict[str, Callable[[], Any]] = {
    "a stated law": lambda: (rng.normal(size=500), stats.norm()),
    "a stated law with ties": lambda: (rng.poisson(2, 500), stats.poisson(2)),
    "stated chances": lambda: (rng.integers(0, 4, 500), dict.fromkeys(range(4), 0.25)),
    "two samples": lambda: rng.normal(size=(2, 500)),
    "two mirrored samples": mirrored,
    "categories": lambda: rng.zipf(1.5, (2, 500)).astype(str),
    "vectors with ties": lambda: rng.integers(0, 4, (2, 500, 3)),
}


def fails(actual: Any, expected: Any) -> bool:
    try:
        assert_distribution(actual, expected, draws=len(actual))
    except Failure:
        return True
    return False


def smallest(make: Callable[[int, float], Any], draws: int, law: Any) -> float:
    """Return the smallest error that is detected, against `law` or else as many right draws."""
    low, high = 0.0, 2.0
    while high - low > 0.004:
        size = (low + high) / 2
        caught = sum(fails(make(draws, size), law or make(draws, 0)) for _ in range(RUNS))
        low, high = (low, size) if caught >= CAUGHT else (size, high)
    return high


def main() -> None:
    print("Smallest error, stated / sampled, for", *DRAWS, "draws")
    for name, (make, law) in ERRORS.items():
        sizes = [f"{smallest(make, n, law):.2f} / {smallest(make, n, None):.2f}" for n in DRAWS]
        print(f"  {name:30}", *sizes, sep="   ", flush=True)
    print("Right draws that fail, of 1000")
    for risk in (0.5, 0.05):
        with mock.patch.object(distributions, "RISK", risk):
            for name, pair in RIGHT.items():
                print(f"  risk {risk}, {name}: {sum(fails(*pair()) for _ in range(1000))}")


if __name__ == "__main__":
    main()
