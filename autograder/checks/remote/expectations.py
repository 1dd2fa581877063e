"""Where the solution gives a test plain values, so that no answer may give it an object there."""

from dataclasses import dataclass, field
from typing import Any

from autograder.checks.remote.handles import Place, about

MAX_SLOTS = 20  # a longer result is a collection, whose items are alike


@dataclass
class Expectation:
    """What the solution did in one test. It is filled in while `learning`, and then only read."""

    learning: bool = True
    seen: set[Place] = field(default_factory=set)
    objects: set[Place] = field(default_factory=set)
    object_slots: set[tuple[str, Any]] = field(default_factory=set)
    plain_slots: set[tuple[str, Any]] = field(default_factory=set)
    symbolic: set[str] = field(default_factory=set)  # labels of results that hold sympy's values
    procedures: set[str] = field(default_factory=set)  # labels of calls that returned None
    judging: set[str] = field(default_factory=set)  # operations that were given a plain value

    def allows_object(self, place: Place) -> bool:
        if self.learning:
            self.objects.add(place)
        return place in self.objects or place not in self.seen

    def allows_judging(self, operation: str) -> bool:
        if self.learning:
            self.judging.add(operation)
        return operation in self.judging

    def learn(self, place: Place, value: Any, is_symbolic: bool) -> None:
        label = place[0]
        self.seen |= {place} if about(value) else {place, (label, True)}
        if is_symbolic:
            self.symbolic.add(label)
        for slot, item in _slots(value):
            is_plain = not about(item) and not isinstance(item, (list, tuple, dict, type(None)))
            (self.plain_slots if is_plain else self.object_slots).add((label, slot))

    def plain_in(self, label: str, value: Any) -> list[Any]:
        """Return where a result such as `(model, score)` has an object for a plain value."""
        only_plain = self.plain_slots - self.object_slots
        return [slot for slot, item in _slots(value) if about(item) and (label, slot) in only_plain]


def _slots(value: Any) -> list[tuple[Any, Any]]:
    if type(value) not in (tuple, list, dict) or len(value) > MAX_SLOTS:
        return []
    if type(value) is dict:
        return [(key, item) for key, item in value.items() if type(key) is str]
    return list(enumerate(value))
