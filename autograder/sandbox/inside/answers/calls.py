"""The notebook's side of `student.f(x)`: look a name up, call it, and report in plain data."""

import contextlib
import io
import pickle
import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from autograder.sandbox.inside.errors import MAX_OUTPUT, describe_error
from autograder.wire import WireError, pack

# Sends a reply before a request is finished, and returns the next request.
Converse = Callable[[bytes], dict[str, Any]]


class Printed(io.StringIO):
    def write(self, text: str) -> int:
        super().write(text[: max(0, MAX_OUTPUT - self.tell())])
        return len(text)

    def close(self) -> None:
        """Closing a stream must not change a score."""


class Answers:
    """Serves `get` and `call` requests from a notebook's namespace.

    An object that is not plain data is known by a key: its name in the notebook, or a number.
    """

    def __init__(self, shell: Any) -> None:
        self.namespace = shell.user_ns
        self.kept: list[object] = []

    def serve(self, request: dict[str, Any], converse: Converse | None = None) -> bytes:
        printed = Printed()
        reply: dict[str, Any] = {}
        try:
            with (
                contextlib.redirect_stdout(printed),
                contextlib.redirect_stderr(printed),
                warnings.catch_warnings(),
            ):
                warnings.simplefilter("ignore")
                (self._get if request["op"] == "get" else self._call)(request, reply)
            return pack({**reply, "output": printed.getvalue()}, lambda it: self._keep(it, request))
        except WireError as error:
            return pack({"unsendable": str(error)})
        except BaseException as error:
            if isinstance(error, KeyboardInterrupt) and request.get("interruptible"):
                raise
            reply.pop("value", None)
            return pack({**reply, **self._describe(error), "output": printed.getvalue()})

    def find(self, key: str | int) -> Any:
        return self.namespace[key] if isinstance(key, str) else self.kept[key]

    def _keep(self, value: object, request: dict[str, Any]) -> str | int:
        if request.get("on") is None and self.namespace.get(request["name"]) is value:
            return str(request["name"])
        self.kept.append(value)
        return len(self.kept) - 1

    def _get(self, request: dict[str, Any], reply: dict[str, Any]) -> None:
        name, absent = request["name"], object()
        if request["on"] is None:
            value = self.namespace.get(name, absent)
        else:
            value = getattr(self.find(request["on"]), name, absent)
        reply.update({"missing": True} if value is absent else {"value": value})

    def _call(self, request: dict[str, Any], reply: dict[str, Any]) -> None:
        function = self.find(request["on"])
        args, kwargs = given = self._load(request["arguments"])
        with _watching(request["barred"], reply), _drawing(request["draw"]) as describe:
            reply["value"] = describe(function(*args, **kwargs))
        reply["changed"] = _changed(given, self._load(request["arguments"]))

    def _load(self, arguments: bytes) -> Any:
        # Pickles only ever travel this way, from the trusted side.
        class Loader(pickle.Unpickler):
            def persistent_load(_, key: Any) -> Any:
                return self.find(key)

        return Loader(io.BytesIO(arguments)).load()

    def _describe(self, error: BaseException) -> dict[str, Any]:
        return describe_error(error, lambda frame: frame.f_globals is self.namespace)


def _changed(now: Any, before: Any) -> bool:
    """Return whether an array, list or table among the arguments differs from its fresh copy."""
    if now is before:
        return False
    if isinstance(before, dict):
        now, before = list(now.items()), list(before.items())
    if isinstance(before, (list, tuple)):
        return len(now) != len(before) or any(map(_changed, now, before))
    if isinstance(before, (bool, int, float, str)):
        return repr(now) != repr(before)
    if hasattr(before, "tobytes") and not before.dtype.hasobject:
        return bool(now.shape != before.shape or now.tobytes() != before.tobytes())
    return hasattr(before, "equals") and not before.equals(now)


@contextlib.contextmanager
def _watching(barred: Sequence[str], reply: dict[str, Any]) -> Iterator[None]:
    """Note the first barred function that runs. Watching calls finds it under any name."""
    if not barred:
        yield
        return
    functions: dict[object, str] = {}
    packages = []
    for name in barred:
        target = _resolve(name)
        if callable(target) and not isinstance(target, type):
            while hasattr(target, "__wrapped__"):
                target = target.__wrapped__
            functions[getattr(target, "__code__", target)] = name
        elif isinstance(target, type):
            methods = [getattr(it, "__wrapped__", it) for it in vars(target).values()]
            functions.update({it.__code__: name for it in methods if hasattr(it, "__code__")})
        else:
            packages.append(name)
    functions[sys.setprofile] = barred[0]  # the way to stop being watched
    seen: set[object] = set()

    def watch(frame: Any, event: str, argument: Any) -> None:
        if event == "c_call":
            if argument in functions and frame.f_globals is not globals():
                reply.setdefault("barred", functions[argument])
        elif event == "call" and frame.f_code not in seen:
            seen.add(frame.f_code)
            module = f"{frame.f_globals.get('__name__')}."
            name = functions.get(frame.f_code) or next(
                (package for package in packages if module.startswith(f"{package}.")), None
            )
            if name and not _importing(frame):
                reply.setdefault("barred", name)
            elif name:
                seen.discard(frame.f_code)

    # Threads install the watcher through sys.setprofile, which happens before they are watched.
    threading.setprofile(watch)
    sys.setprofile(watch)
    try:
        yield
    finally:
        sys.setprofile(None)
        threading.setprofile(None)


def _importing(frame: Any) -> bool:
    """Importing a package runs its code, but is not yet a use of it."""
    while frame and not frame.f_code.co_filename.startswith("<frozen importlib"):
        frame = frame.f_back
    return frame is not None


def _resolve(name: str) -> Any:
    """Return the function or class with this dotted name; None for a package."""
    import pkgutil

    try:
        return pkgutil.resolve_name(name) if "." in name else None
    except ImportError:
        return None


@contextlib.contextmanager
def _drawing(wanted: bool) -> Iterator[Callable[[Any], Any]]:
    """Yields what turns a call's result into its reply. Figures opened meanwhile are closed."""
    if not wanted:
        plt = sys.modules.get("matplotlib.pyplot")
        before = set(plt.get_fignums()) if plt else set()
        yield lambda result: result
        for number in set(plt.get_fignums()) - before if plt else ():
            sys.modules["matplotlib.pyplot"].close(number)
        return
    import matplotlib.pyplot as pyplot

    from autograder.sandbox.inside.answers.figures import describe

    def nothing(*args: Any, **kwargs: Any) -> None:
        """Showing or closing a figure would take it away before it is read."""

    # Swapping the code reaches `from matplotlib.pyplot import show` as well.
    codes = {function: function.__code__ for function in (pyplot.show, pyplot.close)}
    pyplot.close("all")
    for function in codes:
        function.__code__ = nothing.__code__
    try:
        yield describe
    finally:
        for function, code in codes.items():
            function.__code__ = code
        pyplot.close("all")
