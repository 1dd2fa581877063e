"""Runs a function that draws, and leaves no figure behind."""

import contextlib
import sys
from collections.abc import Iterator
from typing import Any


@contextlib.contextmanager
def closing_new_figures() -> Iterator[None]:
    def numbers() -> set[int]:
        pyplot = sys.modules.get("matplotlib.pyplot")
        return set(pyplot.get_fignums()) if pyplot else set()

    before = numbers()
    yield
    for number in numbers() - before:
        sys.modules["matplotlib.pyplot"].close(number)


@contextlib.contextmanager
def keeping_figures() -> Iterator[None]:
    """Start with no figure, and keep open whatever is drawn."""
    import matplotlib.pyplot as pyplot

    def nothing(*args: Any, **kwargs: Any) -> None:
        """Showing or closing a figure would take it away before it is read."""

    # Swapping the code reaches `from matplotlib.pyplot import show` as well.
    codes = {function: function.__code__ for function in (pyplot.show, pyplot.close)}
    pyplot.close("all")
    for function in codes:
        function.__code__ = nothing.__code__
    try:
        yield
    finally:
        for function, code in codes.items():
            function.__code__ = code
        pyplot.close("all")
