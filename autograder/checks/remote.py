"""`student` and `reference`: a notebook's names, reached by request and reply.

Every reply is untrusted. Only what `Raised` and `Failure.hint` carry may reach a student from a
hidden test, so those are chosen here from fixed lists.
"""

import builtins
import io
import pickle
import zlib
from collections.abc import Callable, Container, Mapping, Sequence
from typing import Any, NoReturn

from autograder.checks.failure import Failure, Unanswered
from autograder.wire import WireError, unpack

Ask = Callable[[dict[str, Any]], bytes]  # may raise `Failure` if no reply comes


class Undefined(Failure, AttributeError):
    """Also an AttributeError, so that `hasattr` works."""


class Raised(Exception):
    """The notebook's code raised. An instance also has that built-in type, for `pytest.raises`."""

    def __init__(self, kind: str, message: str, line: str) -> None:
        self.kind, self.text, self.own_line = kind, message, line

    def __str__(self) -> str:
        return self.text


def _raised(kind: object, message: object, line: str) -> Raised:
    base = getattr(builtins, str(kind), None)
    if not (isinstance(base, type) and issubclass(base, BaseException)):
        base = Exception
    plain = base is not Exception and issubclass(base, Exception) and "Group" not in base.__name__
    made = type(base.__name__, (Raised, base), {}) if plain else Raised
    error: Raised = made(base.__name__, str(message)[:2000], line)
    return error


class Link:
    """One check's requests to one notebook, and what came of them in the current test case."""

    def __init__(
        self, ask: Ask, barred: Sequence[str] = (), own_lines: Container[str] | None = None
    ) -> None:
        self.ask, self.barred, self.own_lines = ask, list(barred), own_lines
        self.begin("")

    def begin(self, case: str) -> None:
        self.case = case
        self.replies: list[bytes] = []
        self.output = ""
        self.fatal: Failure | None = None  # fails the test, even if the test catches it
        self.changed = False
        self.unsupported = False  # a call needed what this host cannot keep private

    def get(self, owner: str | int | None, name: str) -> Any:
        reply = self._request({"op": "get", "on": owner, "name": name})
        if not reply.get("missing"):
            return reply.get("value")
        if owner is not None:
            raise Undefined.with_hint(f"The result has no attribute `{name}`.")
        text = f"`{name}` is not defined. Write your answer under that name, and run its cell."
        raise Undefined.with_hint(text)

    def call(
        self, key: str | int, args: Sequence[Any], kwargs: Mapping[str, Any], draw: bool = False
    ) -> Any:
        link = self

        class Packer(pickle.Pickler):
            def persistent_id(self, value: Any) -> Any:
                if type(value) is Handle and value._link is not link:
                    raise TypeError("an object of one notebook cannot be passed to the other")
                return value._key if type(value) is Handle else None

        arguments = io.BytesIO()
        Packer(arguments, protocol=4).dump((tuple(args), dict(kwargs)))
        reply = self._request(
            {
                "op": "call",
                "on": key,
                "arguments": arguments.getvalue(),
                "barred": self.barred,
                "draw": draw,
                "seed": zlib.crc32(f"{self.case} {len(self.replies)}".encode()),
            }
        )
        self.changed |= reply.get("changed") is True
        return reply.get("value")

    def _request(self, request: dict[str, Any]) -> dict[str, Any]:
        try:
            message = self.ask(request)
        except Failure as failure:
            self.fatal = self.fatal or failure
            raise
        self.replies.append(message)
        try:
            reply = unpack(message, self._handle)
        except WireError:
            reply = None
        if not isinstance(reply, dict):
            self._fail("Your code interfered with the reply to this test.")
        texts = {key: value for key, value in reply.items() if isinstance(value, str)}
        self.output = (self.output + texts.get("output", ""))[:2000]
        self.unsupported |= reply.get("unsupported") is True
        if "unsendable" in reply:
            self._fail("The result is too large, or nested too deeply, to be checked.")
        if texts.get("barred") in self.barred:
            self._fail(
                f"This exercise may not use {texts['barred']}, directly or through a helper."
            )
        if texts.get("error") == "NotImplementedError":
            self._fail("Not answered yet: your code still raises NotImplementedError.", Unanswered)
        if "error" in texts:
            line = texts.get("line", "")
            known = self.own_lines is None or line in self.own_lines
            raise _raised(texts["error"], texts.get("message", ""), line[:200] if known else "")
        return {
            "value": reply.get("value"),
            "missing": reply.get("missing") is True,
            "changed": reply.get("changed") is True,
        }

    def _handle(self, key: object) -> "Handle":
        if not isinstance(key, (str, int)):
            raise WireError("not a key")
        return Handle(self, key)

    def _fail(self, text: str, kind: type[Failure] = Failure) -> NoReturn:
        self.fatal = self.fatal or kind.with_hint(text)
        raise self.fatal


class Names:
    """The `student` or `reference` fixture."""

    def __init__(self, link: Link) -> None:
        self._link = link

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return self._link.get(None, name)

    def __repr__(self) -> str:
        return "notebook"


class Handle:
    """An object that stayed in the notebook's process. It never stands in for a value."""

    __array_ufunc__ = None

    def __init__(self, link: Link, key: str | int) -> None:
        self._link, self._key = link, key

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self._link.get(self._key, name)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._link.call(self._key, args, kwargs)

    def __getitem__(self, index: Any) -> Any:
        return self._link.get(self._key, "__getitem__")(index)

    def _refuse(self, *other: object) -> NoReturn:
        text = "The result is an object of another type than the exercise asks for."
        raise Failure.with_hint(text)

    __bool__ = __iter__ = __eq__ = __ne__ = __contains__ = _refuse
    __hash__ = object.__hash__

    def __repr__(self) -> str:
        return self._key if isinstance(self._key, str) else "<object>"


def call_and_describe(function: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    """Call a notebook's function, and return a description of the axes that it drew."""
    if type(function) is not Handle:
        raise Failure.with_hint("The answer should be a function that draws.")
    return function._link.call(function._key, args, kwargs, draw=True)
