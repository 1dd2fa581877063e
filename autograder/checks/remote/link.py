"""One check's requests to one notebook, and what came of them in the current test."""

import contextlib
import io
import sys
import traceback
import zlib
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NoReturn

from autograder.checks.failure import Failure, Unanswered
from autograder.checks.remote.expectations import Expectation
from autograder.checks.remote.handles import Handle, Place, Undefined, builtin_error
from autograder.checks.remote.lending import CHECK_MODULES, Lender
from autograder.checks.remote.replies import Origin, Reader
from autograder.checks.remote.sharing import Share, SharedFolders
from autograder.checks.remote.surroundings import Surroundings, random_state
from autograder.sandbox.inside.answers.aliases import MAX_ALIASES, RESULT, Aliases
from autograder.sandbox.inside.answers.arguments import differs, form, mutable_parts, snapshot
from autograder.sandbox.inside.answers.operations import CALLBACK
from autograder.wire import WireError, unpack
from autograder.wire.standard import typed

Respond = Callable[[bytes], dict[str, Any]]  # answers a notebook's request to the test
Ask = Callable[[dict[str, Any], Respond], bytes]  # may raise `Failure` if no reply comes

MAX_REPLIES = 2000  # that are kept of one case
MAX_REPLY_BYTES = 2**28
MALFORMED = (WireError, TypeError, ValueError, LookupError)
INTERFERED = "Your code interfered with the reply to this test."
BLIND = "The result is an object that agrees with anything it is compared with."
STUB = "Not answered yet: your code still raises NotImplementedError."


@dataclass
class Terms:
    """How one test treats both notebooks."""

    names: Sequence[str] = ()  # after `%%check`
    write_back: bool = False  # the test sees what an answer does to its arguments
    catches_stub: bool = False  # the test may expect a NotImplementedError
    shared: SharedFolders | None = None  # None where the notebook has the test's own files
    surroundings: Surroundings = field(default_factory=Surroundings)


class Link:
    def __init__(
        self, ask: Ask, barred: Sequence[str] = (), own_lines: Container[str] | None = None
    ) -> None:
        self.ask, self.barred, self.own_lines = ask, list(barred), own_lines
        self.lender = Lender(self)
        self.overran = False  # a test took too long over what this notebook gave it
        self.paths: set[str] = set()  # texts of the notebook's that could lead out of a folder
        self.open(Terms())

    def open(self, terms: Terms, expected: Expectation | None = None) -> None:
        """Start a test. Without `expected`, an object may stand anywhere."""
        self.terms, self.expected = terms, expected
        self.reader = Reader(self, self.lender, expected, self.paths)
        self.share: Share | None = None
        self.stateful = False  # a reply may depend on the requests before it
        self.lender.translate, self.lender.replaced = None, {}
        self.begin("")

    def begin(self, case: str) -> None:
        self.case, self.step = case, 0
        self.replies: list[bytes] = []
        self.room = MAX_REPLY_BYTES
        self.output = ""
        self.fatal: Failure | None = None  # fails the test, even if the test catches it
        self.changed = False  # an argument that should have been left alone
        self.touched = False  # any argument
        self.gave_none = False
        self.origins: list[Origin] = []
        self.aliases = Aliases()
        self.seedings = Surroundings.seedings
        self.seeded = b""  # the random state that the test has set
        self.drew = False  # the answer has used its random state

    def close(self) -> None:
        if self.share:
            self.share = None
            with contextlib.suppress(Failure):
                self.ask({"op": "close_folders"}, self._respond)

    def share_files(self, shows_own: bool = False) -> None:
        if self.terms.shared and not self.share and self.terms.shared.in_use():
            self.stateful = True
            try:
                self.share = Share(self.terms.shared, self.tell, shows_own)
            except MALFORMED:
                self.fail(INTERFERED)
            self.lender.translate, self.reader.translate = self.share.outward, self.share.inward

    def tell(self, request: dict[str, Any]) -> Any:
        """Make a request that runs none of the notebook's code."""
        return unpack(self._exchange(request))["value"]

    def may_judge(self, operation: str) -> bool:
        return self.expected is None or self.expected.allows_judging(operation)

    def fail(self, text: str, kind: type[Failure] = Failure, detail: str = "") -> NoReturn:
        self.fatal = self.fatal or kind(f"{text} {detail}".strip(), text)
        raise self.fatal

    def do(
        self,
        operation: str,
        *args: Any,
        kwargs: Mapping[str, Any] | None = None,
        label: str = "",
        source: Place = ("", False),
        wanted: bool = True,
    ) -> Any:
        """Have the notebook do an operation, and return its result or raise its exception.

        `source` is where the object came from. Unless `wanted`, that was a plain value's place.
        """
        if self.fatal and operation not in ("bind", "setattr"):  # which may put something back
            raise self.fatal
        self.share_files()
        self.stateful |= operation not in ("look_up", "call", "draw", "cell")
        parts = mutable_parts((args, *(kwargs or {}).values()), self.lender.replaced)
        request = self._request(operation, args, dict(kwargs or {}), parts)
        message = self._exchange(request)
        if operation in ("look_up", "call") or not _is_explaining():
            self._keep(message)
        place = _place_of_result(operation, label, source, wanted)
        try:
            reply = self.reader.reply(message, place, parts, restricted=operation != "content")
            error = self._take(reply, operation, parts, by_name=source[0].isidentifier())
            is_function = operation in ("call", "draw") and not source[0].startswith(".")
            self._take_aliases(reply, request["step"], parts, is_function)
        except MALFORMED:
            self.fail(INTERFERED)
        self.terms.surroundings.replay(reply, reply["warnings"])
        if error:
            raise error
        if reply.get("missing") is True:
            raise Undefined.with_hint(_missing(operation, label, self.terms.names))
        if operation == "call":
            self._note_none(place[0], reply.get("value") is None)
        return reply.get("value")

    def _take_aliases(self, reply: Any, step: int, parts: list[Any], is_function: bool) -> None:
        # An object may keep its arguments. A function must not change them later, unnoticed.
        may_keep = not is_function or issubclass(type(reply.get("value")), Handle)
        for number in typed(reply.get("aliased", []), list)[:MAX_ALIASES]:
            if number == RESULT or may_keep:
                held = reply.get("value") if number == RESULT else parts[typed(number, int)]
                if number != RESULT or not any(held is part for part in parts):
                    self.aliases.add(f"{step} {number}", held)
        if "aliases" in reply:
            self.stateful = True
            self.aliases.apply(self.reader.changes(reply["aliases"], []))

    def _note_none(self, label: str, is_none: bool) -> None:
        """Without a solution to compare with, only the latest call counts."""
        if self.expected is None:
            self.gave_none = is_none
        elif is_none and self.expected.learning:
            self.expected.procedures.add(label)
        else:
            self.gave_none |= is_none and label not in self.expected.procedures

    def _request(self, operation: str, args: Any, kwargs: Any, parts: Any) -> dict[str, Any]:
        around, lent = self.terms.surroundings, len(self.lender.lent)
        changes = self.aliases.changes()
        request = {
            "op": "do",
            "operation": operation,
            "arguments": self.lender.dump((args, kwargs, parts, around.replaced(), changes)),
            "barred": self.barred,
            "step": zlib.crc32(f"{self.case} {self.step}".encode()),
        }
        self.stateful |= bool(changes) or len(self.lender.lent) > lent
        flags = {
            "first": self.step == 0,
            "environment": around.environment_changes(),
            "levels": around.log_levels(),
            "capture": around.captures(),
            "warn": around.hears_warnings(),
            "write_back": self.terms.write_back,
        }
        request |= {name: value for name, value in flags.items() if value}
        self.step += 1
        if self.seedings != Surroundings.seedings:
            self.seedings, self.seeded = Surroundings.seedings, self.lender.dump(random_state())
            self.drew = False
        # Once the answer has used its random state, it goes on from there.
        self.stateful |= self.drew and operation != "look_up"
        if operation in ("call", "draw") and not self.drew:
            request |= {"random": self.seeded} if self.seeded else {"seed": request["step"]}
        return request | self.share.request() if self.share else request

    def _exchange(self, request: dict[str, Any]) -> bytes:
        try:
            return self.ask(request, self._respond)
        except Failure as failure:
            self.fatal, self.share = self.fatal or failure, None  # its process is gone
            raise

    def _keep(self, message: bytes) -> None:
        self.room -= len(message)
        if len(self.replies) < MAX_REPLIES and self.room >= 0:
            self.replies.append(message)

    def _take(
        self, reply: dict[str, Any], operation: str, parts: list[Any], by_name: bool
    ) -> BaseException | None:
        """Take in a reply's effects, and return the exception that it reports."""
        texts = {key: value for key, value in reply.items() if type(value) is str}
        flags = {key for key, value in reply.items() if value is True}
        self.output = (self.output + texts.get("output", ""))[:2000]
        self.drew |= "drew" in flags
        self.touched |= "touched" in flags
        self.changed |= "changed" in flags and not self.terms.write_back
        self.stateful |= self.reader.numbered
        if "unsendable" in texts:
            text = "The result is too large, or nested too deeply, to be checked."
            self.fail(text, detail=f"({texts['unsendable'][:200]})")
        if texts.get("barred") in self.barred:
            self.fail(f"This exercise may not use {texts['barred']}, directly or through a helper.")
        if "blind" in flags:
            self.fail(BLIND)
        if "after" in reply and self.terms.write_back:
            self.reader.write_back(reply["after"], parts)
        if "files" in reply and self.share:
            self.share.receive(reply["files"])
        reply["warnings"] = self.reader.warnings(reply["warnings"]) if "warnings" in reply else []
        if "error" not in texts:
            return None
        kind, message = builtin_error(texts["error"]), texts.get("message", "")[:2000]
        if kind is NotImplementedError and not self.terms.catches_stub:
            self.fail(STUB, Unanswered)
        error = self.reader.error(reply.get("raised"), kind, message)
        line = texts.get("line", "")
        line = line[:200] if self.own_lines is None or line in self.own_lines else ""
        # With none of its lines involved, the answer is at fault only as what the test called.
        own = "own" in flags or (operation in ("call", "draw") and by_name)
        raised_there = id(error) not in self.lender.errors
        origin = Origin(error, kind.__name__, message, line, own, raised_there)
        self.origins = [*self.origins[-100:], origin]
        return error

    def _respond(self, message: bytes) -> dict[str, Any]:
        """Run a function or use an object of the test's, as its stand-in asks."""
        self.stateful = True
        printed = {name: io.StringIO() for name in ("stdout", "stderr")}
        try:
            try:
                question = self.reader.question(message.removeprefix(CALLBACK))
            except MALFORMED:
                self.fail(INTERFERED)
            with contextlib.ExitStack() as stack:
                if self.terms.surroundings.captures():  # it must keep its place among the answer's
                    stack.enter_context(contextlib.redirect_stdout(printed["stdout"]))
                    stack.enter_context(contextlib.redirect_stderr(printed["stderr"]))
                answer = self._serve(*question)
        except Undefined as error:  # its hint quotes a name, which the answer may have chosen
            answer = self.lender.dump_error(AttributeError(error.reason))
        except BaseException as error:
            answer = self.lender.dump_error(error)
        texts = {name: stream.getvalue() for name, stream in printed.items() if stream.tell()}
        return {"op": "return", **answer, **texts}

    def _serve(self, operation: str, reflected: bool, key: int, args: Any, kwargs: Any) -> Any:
        """Return the result, with each argument that has changed by its position or name."""
        given = [it for it in (*enumerate(args), *kwargs.items()) if form(it[1])]
        before = [[(part, snapshot(part)) for part in mutable_parts(it)] for _, it in given]
        result = self.lender.serve(operation, reflected, key, args, kwargs)
        answer = {"value": self.lender.dump(result)}
        pairs = zip(given, before, strict=True)
        if after := [it for it, parts in pairs if any(differs(*part) for part in parts)]:
            answer["after"] = self.lender.dump(after)
        return answer


def _place_of_result(operation: str, label: str, source: Place, wanted: bool) -> Place:
    """Name a result by what the test asked for, which is the same for any answer."""
    if label:
        return label, False
    if operation == "iter":
        return source
    if operation in ("next", "getitem") or not wanted:
        return source[0], True
    return (f"{source[0]}()" if operation == "call" else operation), False


def _is_explaining() -> bool:
    """Return whether pytest is wording a failed assertion. What it asks for is no result."""
    for frame, _ in traceback.walk_stack(sys._getframe()):
        module = str(frame.f_globals.get("__name__"))
        if module.startswith(CHECK_MODULES):
            break
        if "pytest.assertion" in module:
            return True
    return False


def _missing(operation: str, label: str, answers: Sequence[str]) -> str:
    if operation == "getattr":
        return f"The result has no attribute `{label.removeprefix('.')}`."
    if label not in answers:
        return f"`{label}` is not defined. A cell above may have stopped before it set that name."
    return f"`{label}` is not defined. Write your answer under that name, and run its cell."
