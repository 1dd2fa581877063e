"""Gives the solution other random draws than the reference has, as another right answer would get.

`release` puts a call of `install` above the solved notebook, and grades that. Only what students
must write gets other draws. Given code keeps its own, unless the solution has moved its generator.
"""

import ast
import builtins
import functools
import importlib.machinery
import os
import random
import sys
from collections.abc import Callable
from typing import Any

from autograder.sandbox.inside.answers import entropy, generators
from autograder.sandbox.inside.answers.calls import Call
from autograder.sandbox.inside.answers.repeating import repeat
from autograder.sandbox.inside.draw_scope import LUCK, SEEDED, Scope
from autograder.sandbox.inside.solution_parts import SCOPE, marked


class Drew(BaseException):
    """Fails a test in a run that only watches. Nothing else of a test comes back from a run."""


def install(
    shell: Any, stubs: dict[str, str], files: dict[str, str], number: int, with_seeds: bool
) -> None:
    """Take the stubs of the answer cells by their solved text, and of the files by their path.

    Each `number` gives other draws by luck, and `with_seeds` from seeds too. Number 0 changes
    nothing, and reports each draw: as a cell's output, or as a test's failure.
    """
    scope = Scope(shell, number, with_seeds)
    scope.share()
    setattr(builtins, SCOPE, scope)
    _mark_cells(shell, scope, stubs)
    _mark_files(files)
    _follow_calls(shell, scope)
    _follow_entropy(scope)
    _follow_seeds(scope)
    if "numpy.random" in sys.modules:
        _follow_numpy_seeds(scope, sys.modules["numpy.random"])


def _mark_cells(shell: Any, scope: Scope, stubs: dict[str, str]) -> None:
    stock, stock_transform = shell.run, shell.transform_ast

    def transform_ast(tree: Any) -> Any:
        tree, stub = stock_transform(tree), stubs.get(shell.request["source"].strip())
        if stub is None or not isinstance(tree, ast.Module):
            return tree
        body = stub.partition("\n")[2] if stub.startswith("%%") else stub  # as under `%%time`
        return marked(tree, shell.transform_cell(body))

    def run(request: dict[str, Any]) -> Any:
        scope.begin()
        reply = stock(request | {"pictures": False} if scope.number else request)
        scope.share()
        if said := scope.report():
            reply["outputs"].append({"output_type": "stream", "name": "stdout", "text": said})
            if request["test"]:
                reply |= {"error": Drew.__name__, "message": said}
        return reply

    shell.run, shell.transform_ast = run, transform_ast


def _mark_files(files: dict[str, str]) -> None:
    loader = importlib.machinery.SourceFileLoader
    stock, stubs = loader.source_to_code, {os.path.realpath(it): files[it] for it in files}

    def source_to_code(self: Any, data: Any, path: Any, *args: Any, **options: Any) -> Any:
        if (stub := stubs.get(os.path.realpath(path))) is not None:
            data = marked(ast.parse(data), stub)
        return stock(self, data, path, *args, **options)

    loader.source_to_code = source_to_code  # type: ignore[method-assign]


def _follow_calls(shell: Any, scope: Scope) -> None:
    """A check's call of a library's object, such as an estimator's `fit`, is the solution's too."""
    stock = Call._do

    def in_scope(function: Any) -> Any:
        module = sys.modules.get(getattr(function, "__module__", None) or "")
        file = getattr(module, "__file__", None) or ""
        if module is shell.user_module or file.startswith(shell.origins.work):
            return function  # it is given, or has scopes of its own
        scoped = functools.partial(_call_in, scope, function)
        vars(scoped)["__self__"] = getattr(function, "__self__", None)  # `repeat` looks there
        return scoped

    def do(call: Call, args: Any, kwargs: Any) -> Any:
        if scope.depth:  # a function of the test's has called back
            return stock(call, args, kwargs)
        scope.begin()
        if "seed" in call.request:
            scope.seeded.clear()
        elif "random" in call.request:
            scope.seeded.update(map(id, generators.global_ones().values()))
        scope.is_repeated = call.operation == "call" and args[0] is repeat
        if scope.is_repeated:
            scope.seeded.clear()
            args = (repeat, in_scope(args[1]), *args[2:])
        elif call.operation == "call":
            args = (in_scope(args[0]), *args[1:])
        try:
            return stock(call, args, kwargs)
        finally:
            if said := scope.report():
                raise Drew(said)

    Call._do = do  # type: ignore[method-assign,assignment]


def _call_in(scope: Scope, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    return scope.run(0, lambda: function(*args, **kwargs))


def _follow_entropy(scope: Scope) -> None:
    """The streams go on as ever, so that given code finds them as the reference does."""

    def getrandbits(stock: Callable[[int], int], bits: int) -> int:
        value = scope.other(stock(bits), bits, LUCK)
        scope.issued.add(value)
        return value

    for stream in entropy.streams.values():
        vars(stream)["getrandbits"] = functools.partial(getrandbits, stream.getrandbits)


def _follow_seeds(scope: Scope) -> None:
    stock = random.Random.seed

    @functools.wraps(stock)
    def seed(self: random.Random, a: Any = None, version: int = 2) -> None:
        scope.unseeded.pop(id(self), None)
        if a is None:
            scope.unseeded[id(self)] = self
        stock(self, scope.note_seed(self, a), version)

    random.Random.seed = seed  # type: ignore[method-assign]
    random.seed = generators.global_ones()["random"].seed


def _follow_numpy_seeds(scope: Scope, numpy: Any) -> None:
    """Libraries hold numpy's classes already, so replace what those look up to seed themselves."""
    stock_seed, stock_words = numpy.seed, numpy.bit_generator._coerce_to_uint32_array

    def seed(seed: Any = None) -> None:
        stock_seed(scope.note_seed(numpy.mtrand._rand, seed))

    def words(value: Any) -> Any:
        """`SeedSequence` calls this, and so `default_rng` does."""
        is_seed = type(value) is int and value >= 0 and value not in scope.issued
        return stock_words(scope.other(value, 32, SEEDED) if is_seed else value)

    class AnyMT19937(type):
        def __instancecheck__(cls, value: object) -> bool:
            return isinstance(value, numpy.MT19937)

    class MT19937(numpy.MT19937, metaclass=AnyMT19937):  # type: ignore[misc]
        """`RandomState(seed)` makes one from entropy, and then seeds it."""

        def __init__(self, *args: Any) -> None:
            self.kinds_before: set[str] | None = set(scope.kinds)
            super().__init__(*args)

        def _legacy_seeding(self, seed: Any) -> None:
            if self.kinds_before is not None:  # that entropy is thrown away, so it was no luck
                scope.kinds, self.kinds_before = self.kinds_before, None
            super()._legacy_seeding(scope.note_seed(self, seed))

        def __reduce__(self) -> Any:
            return numpy.MT19937, (0,), self.state

    numpy.seed, numpy.mtrand._MT19937 = seed, MT19937
    numpy.bit_generator._coerce_to_uint32_array = words
