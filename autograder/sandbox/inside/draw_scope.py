"""Notices the solution's random draws, and can give it others. `other_draws` puts it in place.

A draw is of one of two kinds. It is SEEDED if the same cell, call or test chose the seed, so that
a question could say what to do with it. Any other is LUCK.
"""

import _random
import sys
import threading
import traceback
import types
from collections import Counter
from collections.abc import Callable
from typing import Any

from autograder.sandbox.inside.answers import generators

LUCK, SEEDED = "[the solution drew by luck]", "[the solution drew from a seed]"
FOLLOWED = 20  # runs of one statement in one cell or call; its later ones go on from those draws
PASSING_ON = ("autograder.", "random.", "secrets.", "uuid.")  # modules that draw for their caller
NAMING = ("joblib.", "tempfile.", "multiprocessing.", "matplotlib.", "IPython.", "comm.")


class Scope:
    """Entered around each statement of the solution. Only the outermost one acts."""

    def __init__(self, shell: Any, number: int, with_seeds: bool) -> None:
        self.shell, self.number, self.with_seeds = shell, number, with_seeds
        self.thread = threading.get_ident()
        self.depth = 0
        self.shared: list[Any] = []  # the generators that were there before this cell or check
        self.seeded: set[int] = set()  # the ids of those that have been given a seed since
        self.unseeded: dict[int, Any] = {}  # `random.Random` objects made without a seed, by id
        self.issued: set[int] = set()  # the entropy that numpy's generators were given
        self.runs: Counter[int] = Counter()
        # Each generator with its kind, its old state, and its fingerprint as the solution got it.
        self.followed: list[tuple[Any, str, Any, int]] = []
        self.kinds: set[str] = set()  # of the solution's draws in this cell or call
        self.frame: types.FrameType | None = None  # of a statement that is to be followed
        self.is_repeated = False  # the toolkit's `repeated` has chosen every generator's state

    def __call__(self, statement: int) -> "Scope":
        if not self.depth:
            self.runs[statement] += 1
            self.frame = sys._getframe(1) if self.runs[statement] <= FOLLOWED else None
        return self

    def run(self, statement: int, expression: Callable[[], Any]) -> Any:
        with self(statement):
            return expression()

    def __enter__(self) -> None:
        if threading.get_ident() != self.thread:
            return
        if self.frame and not self.depth:
            frame, self.frame = self.frame, None
            self._follow(frame.f_back if frame.f_globals is globals() else frame)
        self.depth += 1

    def __exit__(self, *error: object) -> None:
        if threading.get_ident() != self.thread:
            return
        self.depth -= 1
        while self.followed and not self.depth:
            generator, kind, old, new = self.followed.pop()
            if generators.fingerprint(generators.state_of(generator)) == new:
                generators.set_state(generator, old)
            else:
                self.kinds.add(SEEDED if id(generator) in self.seeded else kind)

    def _follow(self, frame: Any) -> None:
        values = [*frame.f_locals.values()]
        values += getattr(frame.f_locals.get("self"), "__dict__", {}).values()
        for generator in generators.among([*self.shared, *values]):
            kind, old = self._kind(generator), generators.state_of(generator)
            mark = generators.fingerprint(old)
            if self._changes(kind):
                # By its state, so that two equal generators stay equal.
                generators.reseed(generator, hash((mark, self.number)))
                mark = generators.fingerprint(generators.state_of(generator))
            self.followed.append((generator, kind, old, mark))

    def _kind(self, generator: Any) -> str:
        if id(generator) in self.seeded:
            return SEEDED
        if self.is_repeated:
            return LUCK
        source = getattr(generator, "_bit_generator", generator)
        origin = getattr(getattr(source, "_seed_seq", None), "entropy", None)
        is_from_entropy = type(origin) is int and origin in self.issued
        lacks_seed = is_from_entropy or id(generator) in self.unseeded
        return LUCK if lacks_seed or any(it is generator for it in self.shared) else SEEDED

    def _changes(self, kind: str) -> bool:
        return bool(self.number) and (kind == LUCK or self.with_seeds)

    def other(self, value: int, bits: int, kind: str) -> int:
        """Return entropy or a seed as it is for given code, and another one for the solution."""
        if not self.depth or self._is_not_the_solutions(kind):
            return value
        self.kinds.add(kind)
        if not self._changes(kind):
            return value
        return _random.Random(hash((value, self.number))).getrandbits(bits)

    def _is_not_the_solutions(self, kind: str) -> bool:
        """Return whether a given function sets this seed, or a library only wants a unique name."""
        origins = self.shell.origins
        for frame, _ in traceback.walk_stack(sys._getframe()):
            file, module = frame.f_code.co_filename, f"{frame.f_globals.get('__name__')}."
            if origins.is_own(file) or origins.is_given(file):
                return kind == SEEDED and origins.is_given(file)
            if kind == LUCK and not module.startswith(PASSING_ON):
                return module.startswith(NAMING)
        return False

    def note_seed(self, generator: Any, seed: Any) -> Any:
        """Return the seed to use in place of one that is given to a generator."""
        if seed is None:
            self.seeded.discard(id(generator))
            return None
        self.seeded.add(id(generator))
        is_number = hasattr(seed, "__index__") and not getattr(seed, "ndim", 0)
        return self.other(int(seed), 32, SEEDED) if is_number and seed >= 0 else seed

    def begin(self) -> None:
        """Start a cell or a call."""
        self.runs.clear()
        self.kinds.clear()

    def share(self) -> None:
        """End a cell. What later cells draw from its generators depends on all that ran between."""
        self.shared = generators.held_by(self.shell.user_ns)
        self.seeded.clear()

    def report(self) -> str:
        """Return the kinds of draws since `begin`, if this run only watches."""
        return "" if self.number else " ".join(sorted(self.kinds))
