"""The notebook's side of `student.f(x)`: do one operation, and report on it in plain data."""

import contextlib
import io
import os
import pickle
import sys
import traceback
from collections.abc import Callable, Iterator
from typing import Any

from autograder.sandbox.inside.answers import arguments, replacing
from autograder.sandbox.inside.answers.aliases import RESULT, Aliases
from autograder.sandbox.inside.answers.barring import Watcher, resolve
from autograder.sandbox.inside.answers.cells import Cells
from autograder.sandbox.inside.answers.changes import write_back
from autograder.sandbox.inside.answers.claims import JUDGING, agrees_blindly, equals_anything
from autograder.sandbox.inside.answers.console import Console
from autograder.sandbox.inside.answers.drawing import closing_new_figures, keeping_figures
from autograder.sandbox.inside.answers.folders import NotebookFolders
from autograder.sandbox.inside.answers.objects import Objects, content, message_of
from autograder.sandbox.inside.answers.operations import CALLBACK, OPERATIONS, describe_signature
from autograder.sandbox.inside.answers.ownership import OwnCode
from autograder.sandbox.inside.answers.process_state import (
    environment,
    random_state,
    set_random_state,
)
from autograder.sandbox.inside.answers.standins import StandIns
from autograder.sandbox.inside.errors import describe_error
from autograder.wire import WireError, pack

# Sends a message before a request is finished, and returns the next request.
Converse = Callable[[bytes], dict[str, Any]]
ABSENT = object()
OWN_REFERENCES = 3  # to a result: in `run`, in `_note_aliases`, and to count them
MANY_TRAPS = 300
ONE_NUMBER = 130  # bytes of a pickle, with numpy's type
PROTECTED = ("list", "dict", "array", "sparse", "table")  # an answer must leave these as they are


class Answers:
    """Serves a check's requests from a notebook's namespace."""

    def __init__(self, shell: Any) -> None:
        self.namespace = shell.user_ns
        self.cells = Cells(shell)
        self.forget()

    def forget(self) -> None:
        """Let go of everything that a check has used."""
        self.objects, self.stand_ins = Objects(self.namespace), StandIns()
        self.aliases = Aliases()
        self.own: OwnCode | None = None
        self.watchers: dict[tuple[str, ...], Watcher] = {}
        self.folders: NotebookFolders | None = None
        self.remembered: NotebookFolders | None = None

    def serve(self, request: dict[str, Any], converse: Converse | None = None) -> bytes:
        self.own = self.own or OwnCode(self.namespace)
        if request["op"] == "do":
            return Call(self, self.own, request, converse).run()
        return pack({"value": getattr(self, f"_{request['op']}")(request)})

    def _unknown_names(self, request: dict[str, Any]) -> list[str]:
        return [name for name in request["names"] if resolve(name, self.namespace) is None]

    def _new_answer(self, request: dict[str, Any]) -> None:
        """The next cell replaces the answer, so what earlier cells drew or printed is not its."""
        self.cells.first = len(self.cells.history)

    def _open_folders(self, request: dict[str, Any]) -> Any:
        self.folders = NotebookFolders(request["own"])
        return self.folders.roots, self.folders.at_first if request["send"] else {}

    def _remember_folder(self, request: dict[str, Any]) -> None:
        self.remembered = NotebookFolders(with_own=True)

    def _restore_folder(self, request: dict[str, Any]) -> None:
        if self.remembered:
            self.remembered.close()

    def _close_folders(self, request: dict[str, Any]) -> None:
        if self.folders:
            self.folders.close()
        self.folders = None

    def load(self, data: bytes) -> Any:
        # Pickles only ever travel this way, from the trusted side.
        loader = _Loader(io.BytesIO(data))
        loader.answers = self
        return loader.load()

    def pack(self, value: Any, name: str = "", known: Any = None) -> bytes:
        describe, lent = self.objects.describer(name), self.stand_ins.keys
        return pack(
            value, lambda it: ["lent", lent[id(it)]] if id(it) in lent else describe(it), known
        )


class _Loader(pickle.Unpickler):
    answers: Answers

    def persistent_load(self, described: Any) -> Any:
        origin, *details = described
        if origin == "lent":
            return self.answers.stand_ins.get(*details)
        if origin == "module":
            __import__(details[0])
            return sys.modules[details[0]]
        return self.answers.objects.find(*details) if origin == "kept" else details[0]


class Call:
    """One operation, with the requests that it makes to the test meanwhile."""

    def __init__(
        self, answers: Answers, own: OwnCode, request: dict[str, Any], converse: Converse | None
    ) -> None:
        self.answers, self.own, self.request, self.converse = answers, own, request, converse
        self.operation: str = request["operation"]
        self.console = Console(request.get("capture", False), request.get("warn", False))
        self.reply: dict[str, Any] = {}
        self.parts: list[Any] = []  # of the arguments, that can change
        self.watcher: Watcher | None = None
        self.name = ""  # that the test looked up

    def run(self) -> bytes:
        answers, request, reply = self.answers, self.request, self.reply
        levels = request.get("levels")
        before: list[Any] = []
        try:
            if answers.folders:
                answers.folders.apply(request.get("files", {}))
            args, kwargs, self.parts, replaced, changes = answers.load(request["arguments"])
            if request.get("first"):
                answers.aliases = Aliases()
            answers.aliases.apply(changes)
            before = [arguments.snapshot(part) for part in self.parts]
            holders = list(map(sys.getrefcount, self.parts))
            with (
                answers.stand_ins.connected(self._call_back),
                self.console.attached(replaced),
                self.console.logging_at(levels) if levels else contextlib.nullcontext(),
                self._in_place(),
                environment(request.get("environment", {})),
            ):
                value = self._do(args, kwargs)
            self._note_aliases(value, holders)
            reply.update({"missing": True} if value is ABSENT else {"value": value})
        except BaseException as error:
            if isinstance(error, KeyboardInterrupt) and request.get("interruptible"):
                raise
            self._report_error(error)
        try:
            return self._finish(before)
        except WireError as error:
            return pack({"unsendable": str(error)})
        except Exception as error:  # a value is so broken that it cannot be read
            return pack({"unsendable": f"{type(error).__name__}: {message_of(error)}"})

    def _note_aliases(self, value: Any, holders: list[int]) -> None:
        """Note the arguments that the answer has kept, and a result that it still holds."""
        now, step = list(map(sys.getrefcount, self.parts)), self.request["step"]
        found = {n: self.parts[n] for n, count in enumerate(holders) if now[n] > count}
        is_argument = any(value is part for part in self.parts)
        if not is_argument and sys.getrefcount(value) > OWN_REFERENCES:
            found[RESULT] = value
        kept = [n for n, it in found.items() if self.answers.aliases.add(f"{step} {n}", it)]
        if kept:
            self.reply["aliased"] = kept

    def _do(self, args: Any, kwargs: Any) -> Any:
        if self.operation not in OPERATIONS:
            return getattr(self, f"_{self.operation}")(*args, **kwargs)
        with closing_new_figures(), self._watching():
            result = OPERATIONS[self.operation](*args, **kwargs)
        if self.operation in JUDGING:
            with Console(False, False).attached({}):  # what the probe prints is not the answer's
                if agrees_blindly(self.operation, args, result):
                    self.reply["blind"] = True
        return result

    def _look_up(self, name: str) -> Any:
        self.name = name
        return self.answers.namespace.get(name, ABSENT)

    def _bind(self, name: str, *value: Any) -> None:
        if value:
            self.answers.namespace[name] = value[0]
        else:
            self.answers.namespace.pop(name, None)

    def _find(self, name: str, file: str) -> Any:
        self.name = name
        return replacing.home(self.own, file).get(name, ABSENT)

    def _replace(self, name: str, file: str, value: Any, spared: list[str]) -> None:
        replacing.replace(self.own, name, file, value, spared)

    def _run_cell(self, request: dict[str, Any]) -> None:
        """Run one of the notebook's cells while its stand-ins can be called."""
        self.answers.cells.shell.run(request)

    def _nothing(self) -> None:
        """The request and the reply still carry the changes to shared files."""

    def _getattr(self, owner: Any, name: str) -> Any:
        with self._watching():
            return getattr(owner, name, ABSENT)

    def _setattr(self, owner: Any, name: str, *value: Any) -> None:
        with self._watching():
            (setattr if value else delattr)(owner, name, *value)

    def _member(self, owner: Any, name: str) -> Any:
        return self._look_up(name) if owner is None else vars(owner).get(name, ABSENT)

    def _members(self, owner: Any) -> list[str]:
        return list(self.answers.namespace if owner is None else vars(owner))

    def _dir(self, owner: Any) -> list[str]:
        return dir(owner)

    def _content(self, value: Any) -> Any:
        return content(value)

    def _array(self, value: Any) -> Any:
        import numpy

        return numpy.asarray(value)

    def _convert(self, value: Any, form: str, *args: Any) -> Any:
        """Return an object as the plain value that a test has asked to make of it."""
        with Console(False, False).attached({}):
            self.reply["blind"] = equals_anything(value)
        with self._watching():
            if form == "keys":
                return list(value.keys())
            return self._array(value) if form == "array" else OPERATIONS[form](value, *args)

    def _signature(self, function: Any) -> Any:
        return describe_signature(function)

    def _source(self, value: Any) -> str:
        return self.answers.cells.source_of(value)

    def _draw(self, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        from autograder.sandbox.inside.answers.figures import describe, describe_only

        if not callable(function):
            return describe_only(function)
        with keeping_figures():
            with self._watching():
                result = function(*args, **kwargs)
            return describe(result)

    def _cell(self, part: str, names: list[str], exactly: bool) -> Any:
        cell = self.answers.cells.find(names, part, exactly)
        if cell is None:
            return ABSENT if exactly else [] if part == "figures" else ""
        if part != "figures":
            return "".join(getattr(cell, part))
        from autograder.sandbox.inside.answers.figures import describe_only

        return describe_only(cell.figures)

    @contextlib.contextmanager
    def _in_place(self) -> Iterator[None]:
        """Work in the test's folder and from its random state, and notice a use of that state."""
        folder, home = self.request.get("cwd"), self.own.folder
        if "random" in self.request:
            set_random_state(*self.answers.load(self.request["random"]))
        state = random_state() if self.operation == "call" else None
        if folder:
            os.chdir(folder)
        try:
            yield
        finally:
            if folder:
                os.chdir(home)
            if state and state != random_state():
                self.reply["drew"] = True

    @contextlib.contextmanager
    def _watching(self) -> Iterator[None]:
        names, watchers = tuple(self.request["barred"]), self.answers.watchers
        if not names:
            yield
            return
        self.watcher = watchers[names] = watchers.get(names) or Watcher(names, self.own)
        try:
            with self.watcher.set(True):
                yield
        finally:
            if self.watcher.caught:
                self.reply["barred"], self.watcher.caught = self.watcher.caught, ""

    def _call_back(self, *question: Any) -> Any:
        assert self.converse is not None
        answers = self.answers
        # Lifting the traps of a whole package takes longer than a call with a few numbers, which
        # runs none of that package here. In a kernel the test's own function might.
        is_small = all(isinstance(it, (int, float)) for it in question[3]) and not question[4]
        is_apart = not self.request.get("interruptible")
        keep_traps = is_small and is_apart and self.watcher and len(self.watcher.swaps) > MANY_TRAPS
        with contextlib.ExitStack() as lifted:
            if self.watcher and not keep_traps:
                lifted.enter_context(self.watcher.set(False))
            request = self.converse(CALLBACK + answers.pack(question))
            if self.watcher and (request["op"] != "return" or len(request["value"]) > ONE_NUMBER):
                lifted.enter_context(self.watcher.set(False))
            while request["op"] != "return":  # the test is using an object that it was given
                request = self.converse(answers.serve(request, self.converse))
            for name in ("stdout", "stderr"):
                self.console.write(name, request.get(name, ""))
            value = answers.load(request["value"])
            given = {**dict(enumerate(question[3])), **question[4]}
            for place, after in answers.load(request["after"]) if "after" in request else ():
                write_back(given[place], after)
        if "raised" not in request:
            return value
        raise self._own_error(request, value)

    def _own_error(self, request: dict[str, Any], error: BaseException) -> BaseException:
        """Return another notebook's exception as one of this notebook's class of that name."""
        with contextlib.suppress(LookupError, TypeError):
            kind = self.answers.objects.find(request["kind"])
            if issubclass(kind, Exception):
                return kind.__new__(kind, *error.args)  # type: ignore[no-any-return]
        self.answers.stand_ins.add(request["raised"], error)
        return error

    def _report_error(self, error: BaseException) -> None:
        namespace = self.answers.namespace
        self.reply |= describe_error(error, lambda frame: frame.f_globals is namespace)
        frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
        self.reply["own"] = any(map(self.own.has, frames))
        chain: list[Any] = []
        link: Any = error
        while isinstance(link, BaseException) and len(chain) < 3:
            chain.append(self._as_data(link))
            link.__traceback__ = None  # its frames may hold much memory
            link = link.__cause__
        with contextlib.suppress(Exception):
            self.reply["raised"] = self.answers.pack(chain)

    def _as_data(self, error: BaseException) -> Any:
        """Return a built-in exception as its name and arguments, and any other as it is."""
        if type(error).__module__ != "builtins" or id(error) in self.answers.stand_ins.keys:
            return error
        return [type(error).__name__, *error.__reduce__()[1]]

    def _finish(self, before: list[Any]) -> bytes:
        answers, reply = self.answers, self.reply
        pairs = enumerate(zip(self.parts, before, strict=False))
        changed = {number: part for number, (part, old) in pairs if arguments.differs(part, old)}
        # The judge's own object can stand for an argument that it knows the state of.
        stale = {} if self.request.get("write_back") else changed
        known = {} if stale else {id(part): number for number, part in enumerate(self.parts)}
        number_of = (lambda value: known.get(id(value))) if known else None
        if changed:
            reply["touched"] = True
            reply["changed"] = any(arguments.form(it) in PROTECTED for it in changed.values())
        if changed and not stale:
            after = {number: arguments.snapshot(part) for number, part in changed.items()}
            reply["after"] = answers.pack(after, known=number_of)
        if changes := answers.aliases.changes():
            reply["aliases"] = answers.pack(changes)
        if self.console.warnings:
            reply["warnings"] = answers.pack(self.console.warnings)
        if answers.folders:
            reply["files"] = answers.folders.changes()
        return answers.pack(reply | self.console.report(), self.name, number_of)
