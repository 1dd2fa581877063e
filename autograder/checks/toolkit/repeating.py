"""`repeated`: many draws from a random answer, in few requests."""

from typing import Any

import numpy as np

from autograder.checks.failure import Failure
from autograder.checks.remote.handles import about
from autograder.sandbox.inside.answers import entropy
from autograder.sandbox.inside.answers.repeating import repeat

AT_ONCE = 250  # calls that share one request, and so one `limits.call_seconds`


class Draws(list[Any]):
    """Results whose number the test chose, and not the answer."""


def repeated(times: int, function: Any, /, *args: Any, **kwargs: Any) -> Draws:
    """Call `function(*args, **kwargs)` so many times, and return the results.

    Each use gets draws of its own, so the student and the reference never share theirs.
    """
    if type(times) is not int or times < 1:
        raise Failure("`repeated` takes the number of calls first: repeated(2000, student.f, x).")
    if not callable(function):
        raise Failure(
            "`repeated` needs a function, as in repeated(2000, student.f, x), and not its result.",
            "The answer should be a function.",
        )
    it = about(function)
    if it is None:  # a function of the test's own
        return Draws(function(*args, **kwargs) for _ in range(times))
    draws = Draws()
    while (count := min(AT_ONCE, times - len(draws))) > 0:
        seed = entropy.streams["system"].getrandbits(63)
        results = it.link.do("call", repeat, function, args, kwargs, count, seed, source=it.place)
        if type(results) is np.ndarray and results.ndim:
            results = list(results)
        if type(results) is not list or len(results) != count:
            raise Failure.with_hint("Your code interfered with the reply to this test.")
        draws += results
    return draws
