"""Lists, dicts and sets that both a test and an answer hold, so each sees the other's changes.

This is what lets a test find out an object that keeps its caller's list, or hands out its own.
"""

from typing import Any

from autograder.sandbox.inside.answers.arguments import differs, form

RESULT = -1  # in place of an argument's number
MAX_ALIASES = 50
MAX_ITEMS = 1000


class Aliases:
    """One side's containers, each with what the other side knows it to hold."""

    def __init__(self) -> None:
        self.held: dict[str, tuple[Any, Any]] = {}

    def add(self, key: str, container: Any) -> bool:
        if form(container) not in ("list", "dict", "set") or len(container) > MAX_ITEMS:
            return False
        self.held[key] = (container, container.copy())
        if len(self.held) > MAX_ALIASES:
            del self.held[next(iter(self.held))]
        return True

    def changes(self) -> dict[str, Any]:
        changed = {key: it for key, (it, known) in self.held.items() if differs(it, known)}
        self.held |= {key: (it, it.copy()) for key, it in changed.items()}
        return {key: it.copy() for key, it in changed.items()}

    def apply(self, changes: dict[str, Any]) -> None:
        for key in changes.keys() & self.held.keys():
            container = self.held[key][0]
            refill(container, changes[key])
            self.held[key] = (container, container.copy())


def refill(container: Any, source: Any) -> None:
    """Give a container the items of another of its kind."""
    kind = form(container)
    if form(source) != kind:
        raise TypeError("a container changed its type")
    items = list(source.items() if kind == "dict" else source)
    container.clear()
    if kind == "dict":
        for key, value in items:
            container[key] = value
    else:
        (container.update if kind == "set" else container.extend)(items)
