"""Check cells as real pytest modules: collected once, then run against any number of notebooks."""

import contextlib
import inspect
import io
import os
import shutil
import sys
import tempfile
import warnings
import zlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar
from unittest import mock

import numpy as np
import pytest
from _pytest.runner import runtestprotocol

from autograder.checks.declarations import Check, read_check
from autograder.checks.failure import Failure, Unanswered
from autograder.checks.remote import Link, Names, Raised
from autograder.outcome import Outcome

T = TypeVar("T")
Cells = Mapping[str, tuple[str, str]]  # each check cell as written and as released
CHANGED = "Your function changed one of its arguments. Work on a copy."
UNUSED = "cacheprovider faulthandler logging threadexception unraisableexception warnings"


@dataclass
class ScoredTest:
    """What earns points as a whole: a test function's cases that share a label."""

    label: str
    weight: float
    hidden: bool
    cases: list[pytest.Item] = field(default_factory=list)


@dataclass(frozen=True)
class Judgement:
    outcome: Outcome
    skipped: bool = False  # no case ran to its end
    case: str = ""  # the first that failed
    replies: tuple[bytes, ...] = ()  # what the notebook said in that case
    unsupported: bool = False
    unanswered: bool = False  # the answer is still its stub


class Suite:
    """A pytest plugin. Use it through `with_suite`."""

    def __init__(self, cells: Cells, folder: Path, body: Callable[..., Any]) -> None:
        self.body = body
        self.checks: dict[str, Check] = {}
        self.broken: dict[str, str] = {}  # check cells that could not be collected, and why
        for key, (source, released) in cells.items():
            try:
                self.checks[key] = read_check(source, released)
            except SyntaxError as error:
                self.broken[key] = f"line {error.lineno}: {error.msg}"
        self.keys = {folder / f"{folder.name}_{n}.py": key for n, key in enumerate(self.checks)}
        self.tests: dict[str, list[ScoredTest]] = {key: [] for key in cells}
        self.returned: list[Any] = []
        self.escaped: BaseException | None = None
        self.seed = 0
        # One fixture object for all scopes and all students; `run` points it at the right one.
        self.names = {"student": Names(Link(_nobody)), "reference": Names(Link(_nobody))}
        self.problem: BaseException | None = None

    def run(
        self, test: ScoredTest, student: Link, reference: Link | None, points: float
    ) -> Judgement:
        """Run a test's cases until one fails. The reference answers hidden tests only."""
        hidden_reference = reference if reference and test.hidden else Link(_nobody)
        self.names["student"]._link, self.names["reference"]._link = student, hidden_reference
        skipped = True
        for case, following in zip(test.cases, [*test.cases[1:], None], strict=True):
            self.problem = None
            for link in (student, hidden_reference):
                link.begin(f"{case.name} {self.seed}")
            with warnings.catch_warnings(), np.errstate(all="ignore"):
                warnings.simplefilter("ignore")
                reports = runtestprotocol(case, log=False, nextitem=following)
            problem: BaseException | None = student.fatal or hidden_reference.fatal
            if any(report.failed for report in reports):
                problem = problem or self.problem or AssertionError("It was expected to fail.")
            elif any(report.skipped for report in reports):
                expected_to_fail = len(reports) > 1 and hasattr(reports[1], "wasxfail")
                if student.replies and not expected_to_fail:
                    problem = problem or self.problem  # an answer cannot earn a skip
                if problem is None:
                    continue
            skipped = False
            if problem is None and student.changed:
                problem = Failure.with_hint(CHANGED)
            if problem is not None:
                case.session._setupstate.teardown_exact(None)
                outcome = Outcome(
                    test.label,
                    False,
                    points,
                    test.hidden,
                    output=student.output,
                    **_explain(problem),
                )
                return Judgement(
                    outcome,
                    case=case.name,
                    replies=tuple(student.replies),
                    unsupported=student.unsupported,
                    unanswered=isinstance(problem, Unanswered),
                )
        return Judgement(Outcome(test.label, not skipped, points, test.hidden), skipped)

    @pytest.fixture(scope="session")
    def student(self) -> Names:
        return self.names["student"]

    @pytest.fixture(scope="session")
    def reference(self) -> Names:
        return self.names["reference"]

    @pytest.fixture
    def rng(self, request: pytest.FixtureRequest) -> np.random.Generator:
        return np.random.default_rng([zlib.crc32(request.node.name.encode()), self.seed])

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        for path, key in self.keys.items():
            if report.failed and report.nodeid.partition("::")[0] == path.name:
                text = report.longreprtext.replace(path.name, "the check cell")
                self.broken[key] = "\n".join(text.splitlines()[-6:])

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: Any) -> pytest.TestReport:
        """pytest's own report spends time quoting source and values, which we never show."""
        outcome: Any = "passed"
        if call.excinfo:
            self.problem = self.problem or call.excinfo.value
            outcome = "skipped" if call.excinfo.errisinstance(pytest.skip.Exception) else "failed"
        return pytest.TestReport(item.nodeid, ("", 0, ""), {}, outcome, None, call.when)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        found: dict[tuple[object, ...], ScoredTest] = {}
        for item in session.items:
            key, parts = self.keys[item.path], item.nodeid.partition("[")[0].split("::")[1:]
            label, mark = _label(item), item.get_closest_marker("points")
            test = ScoredTest(
                label, mark.args[0] if mark else 1, parts[0] not in self.checks[key].visible
            )
            if found.setdefault((key, *parts, label), test) is test:
                self.tests[key].append(test)
            found[(key, *parts, label)].cases.append(item)
        shutil.rmtree(session.config.rootpath, ignore_errors=True)  # a judge may be killed later
        try:
            self.returned.append(self.body(self))
        except BaseException as error:  # pytest would report it, and carry on
            self.escaped = error
        return True


def with_suite(cells: Cells, body: Callable[[Suite], T]) -> T:
    """Collect the checks, and call `body` while pytest is running."""
    with tempfile.TemporaryDirectory(prefix="checks") as name, _own_settings():
        folder = Path(name).resolve()
        suite = Suite(cells, folder, body)
        for path, key in suite.keys.items():
            path.write_text(suite.checks[key].module, encoding="utf-8")
        (folder / "pytest.ini").write_text("[pytest]\nmarkers = points\n")
        options = ["--import-mode=importlib", "--noconftest", "--capture=no", "--strict-markers"]
        options += ["--color=no", "--tb=short", *(f"-pno:{plugin}" for plugin in UNUSED.split())]
        with contextlib.redirect_stdout(io.StringIO()) as log:
            pytest.main(
                [*options, "-c", str(folder / "pytest.ini"), *map(str, suite.keys or [folder])],
                [suite],
            )
        for path in suite.keys:
            sys.modules.pop(path.stem, None)
    if suite.escaped:
        raise suite.escaped
    if not suite.returned:
        raise RuntimeError(f"pytest did not start:\n{log.getvalue()[-2000:]}")
    result: T = suite.returned[0]
    return result


@contextlib.contextmanager
def _own_settings() -> Iterator[None]:
    """Whatever pytest plugins and options the user has must not change a mark."""
    kept = {key: value for key, value in os.environ.items() if not key.startswith("PYTEST_")}
    with mock.patch.dict(os.environ, kept, clear=True, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1"):
        yield


def _nobody(request: dict[str, Any]) -> bytes:
    raise Failure("`reference` can be used in hidden tests only.")


def _label(item: Any) -> str:
    name = item.originalname.removeprefix("test").replace("_", " ").strip().capitalize()
    label = " ".join((inspect.getdoc(item.function) or name).split("\n\n")[0].split())
    for parameter, value in getattr(getattr(item, "callspec", None), "params", {}).items():
        if f"{{{parameter}}}" in label:
            label = label.replace(f"{{{parameter}}}", str(value))
    return label


def _explain(problem: BaseException) -> dict[str, Any]:
    if isinstance(problem, Raised):
        reason = f"{problem.kind}: {problem.text}"
        return {"reason": reason, "error": problem.kind, "line": problem.own_line}
    if isinstance(problem, Failure):
        return {"reason": problem.reason[:2000], "hint": problem.hint}
    if isinstance(problem, (AssertionError, pytest.fail.Exception)):
        return {"reason": str(problem).strip()[:2000] or "An assertion failed."}
    hint = "The result does not have the form that the exercise describes."
    if "NoneType" in str(problem):
        hint = "A result is None. Is a `return` missing?"
    return {"reason": f"{type(problem).__name__}: {problem}"[:2000], "hint": hint}


def shares(tests: list[ScoredTest], points: float) -> list[float]:
    """Return a cell's points, divided among its tests by weight."""
    total = sum(test.weight for test in tests)
    return [points * test.weight / total if total else 0 for test in tests]
