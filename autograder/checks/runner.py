"""Check cells as real pytest modules: collected once, then run against any number of notebooks."""

import contextlib
import decimal
import inspect
import io
import os
import pkgutil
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

from autograder.checks import fixtures
from autograder.checks.advising import advice, unreadable
from autograder.checks.declarations import Check, read_check
from autograder.checks.explaining import as_stub, explain
from autograder.checks.failure import Failure, Unanswered
from autograder.checks.modules import KEEP_CODE, CheckModule
from autograder.checks.remote import Link
from autograder.checks.remote.expectations import Expectation
from autograder.checks.remote.lending import CHECK_MODULES
from autograder.checks.remote.link import Terms
from autograder.checks.remote.sharing import SharedFolders
from autograder.checks.remote.surroundings import Surroundings, prepared_for_checks
from autograder.outcome import Outcome
from autograder.sandbox.inside.answers import entropy

T = TypeVar("T")
Cells = Mapping[str, tuple[str, str]]  # each check cell as written and as released
CHANGED = "Your function changed one of its arguments. Work on a copy."
CHANGES_ADVICE = "If it may, mark the test with `@pytest.mark.changes_arguments`."
UNUSED = "cacheprovider faulthandler threadexception unraisableexception warnings"
SETTINGS = "[pytest]\nmarkers =\n  points\n  changes_arguments\n  filterwarnings\n"


@dataclass
class ScoredTest:
    """What earns points as a whole: a test function's cases that share a label."""

    key: str  # of its check
    label: str
    weight: float
    hidden: bool
    cases: list[int] = field(default_factory=list)  # among the items of the check's module


@dataclass(frozen=True)
class Judgement:
    outcome: Outcome
    skipped: bool = False  # no case ran to its end
    case: str = ""  # the first that failed
    replies: tuple[bytes, ...] = ()  # what the notebook said in that case
    unanswered: bool = False  # the answer is still its stub
    missed_changes: bool = False  # it may pass if it sees what the answer does to its arguments
    advice: str = ""  # for the author, if the answer was the solution
    free: frozenset[str] = frozenset()  # what the comparison that failed had ignored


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
        stem = f"{CHECK_MODULES}{folder.name}"
        self.keys = {folder / f"{stem}_{n}.py": key for n, key in enumerate(self.checks)}
        self.modules: dict[str, CheckModule] = {}
        self.changing: set[str] = set()  # checks whose answers are meant to change arguments
        self.tests: dict[str, list[ScoredTest]] = {key: [] for key in cells}
        self.returned: list[Any] = []
        self.escaped: BaseException | None = None
        self.seed = 0
        self.links: dict[str, Link] = {}
        self.reports: list[pytest.TestReport] = []
        self.problem: BaseException | None = None
        self.log = io.StringIO()

    def run(
        self,
        test: ScoredTest,
        student: Link,
        reference: Link | None,
        points: float,
        expected: Expectation | None = None,
        shared: SharedFolders | None = None,
    ) -> Judgement:
        """Run a test's cases until one fails. The reference answers hidden tests only."""
        reference = reference if reference and test.hidden else Link(_nobody)
        self.links = {"student": student, "reference": reference}
        with warnings.catch_warnings(), np.errstate(all="ignore"), decimal.localcontext():
            warnings.simplefilter("always")
            warnings.showwarning = lambda *args, **kwargs: None
            self.modules[test.key].refresh()
            cases = [self.modules[test.key].items[position] for position in test.cases]
            marked = any(case.get_closest_marker("changes_arguments") for case in cases)
            terms = Terms(
                self.checks[test.key].targets,
                write_back=marked or test.key in self.changing,
                catches_stub="NotImplementedError"
                in inspect.unwrap(cases[0].obj).__code__.co_names,
                shared=shared,
                surroundings=Surroundings("env" in self.checks[test.key].module),
            )
            student.open(terms, expected)
            reference.open(terms)
            try:
                return self._run_cases(test, cases, points)
            finally:
                reference.close()
                student.close()
                cases[0].config.pluginmanager.get_plugin("terminalreporter").stats.clear()
                self.log.truncate(self.log.seek(0))

    def _run_cases(self, test: ScoredTest, cases: list[Any], points: float) -> Judgement:
        student, skipped = self.links["student"], True
        for case, following in zip(cases, [*cases[1:], None], strict=True):
            problem, ran = self._run_case(case, following)
            skipped &= not ran
            missed_changes = problem is not None and student.touched and not student.fatal
            source = self.checks[test.key].module
            note = advice(problem, student, source, case.module) if problem else ""
            if ran and problem is None and student.changed:
                problem, note = Failure.with_hint(CHANGED), CHANGES_ADVICE
            if problem is not None:
                problem = as_stub(problem, student)
                said = explain(problem, student)
                outcome = Outcome(
                    test.label, False, points, test.hidden, output=student.output, **said
                )
                replies, unanswered = tuple(student.replies), isinstance(problem, Unanswered)
                if following:
                    _tear_down(case)
                free = problem.free if isinstance(problem, Failure) else frozenset()
                return Judgement(
                    outcome, False, case.name, replies, unanswered, missed_changes, note, free
                )
        return Judgement(Outcome(test.label, not skipped, points, test.hidden), skipped)

    def _run_case(self, case: Any, following: Any) -> tuple[BaseException | None, bool]:
        """Return what failed the case, and whether it ran to its end."""
        student, reference = self.links.values()
        name = f"{case.name} {self.seed}"
        self.problem, self.reports = None, []
        entropy.seed(zlib.crc32(name.encode()))
        student.begin(name)
        reference.begin(name)
        with contextlib.suppress(Failure):  # the link keeps it
            student.share_files(shows_own=True)
        marks = list(case.iter_markers("filterwarnings"))
        with warnings.catch_warnings() if marks else contextlib.nullcontext():
            for rule in (rule for mark in reversed(marks) for rule in mark.args):
                _filter_warnings(rule)
            case.ihook.pytest_runtest_protocol(item=case, nextitem=following)
        problem: BaseException | None = student.fatal or reference.fatal
        if any(report.failed for report in self.reports):
            return problem or self.problem or AssertionError("It was expected to fail."), True
        if not any(report.skipped for report in self.reports):
            return problem, True
        if student.replies and not any(hasattr(report, "wasxfail") for report in self.reports):
            problem = problem or self.problem  # an answer cannot earn a skip
        return problem, problem is not None

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        session.config.stash[fixtures.SUITE] = self
        session.config.pluginmanager.register(fixtures)  # last, to take the place of pytest's own

    def pytest_collectstart(self) -> None:
        entropy.seed(0)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.reports.append(report)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        for path, key in self.keys.items():
            if report.failed and report.nodeid.partition("::")[0] == path.name:
                self.broken[key] = unreadable(report.longreprtext, path.name)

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
        for path, key in self.keys.items():
            if items := [item for item in session.items if item.path == path]:
                self.modules[key] = CheckModule(items)
                self.tests[key] = _scored_tests(key, self.checks[key], items)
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
            path.write_text(suite.checks[key].module + KEEP_CODE, encoding="utf-8")
        (folder / "pytest.ini").write_text(SETTINGS)
        options = ["--import-mode=importlib", "--noconftest", "--capture=no", "--strict-markers"]
        options += ["--color=no", "--tb=short", *(f"-pno:{plugin}" for plugin in UNUSED.split())]
        if not any("caplog" in check.module for check in suite.checks.values()):
            options.append("-pno:logging")
        options += ["-qq", "-c", str(folder / "pytest.ini"), *map(str, suite.keys or [folder])]
        with contextlib.redirect_stdout(suite.log), prepared_for_checks():
            status = pytest.main([*options, "--continue-on-collection-errors"], [suite])
        for path in suite.keys:
            sys.modules.pop(path.stem, None)
    if suite.escaped:
        raise suite.escaped
    if not suite.returned and status == pytest.ExitCode.INTERRUPTED:
        raise KeyboardInterrupt
    if not suite.returned:
        raise RuntimeError(f"pytest did not start:\n{suite.log.getvalue()[-2000:]}")
    result: T = suite.returned[0]
    return result


@contextlib.contextmanager
def _own_settings() -> Iterator[None]:
    """Whatever pytest plugins and options the user has must not change a mark."""
    kept = {key: value for key, value in os.environ.items() if not key.startswith("PYTEST_")}
    with mock.patch.dict(os.environ, kept, clear=True, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1"):
        yield


def _nobody(request: dict[str, Any], respond: Any) -> bytes:
    raise Failure("`reference` can be used in hidden tests only.")


def _label(item: Any) -> str:
    name = item.originalname.removeprefix("test").replace("_", " ").strip().capitalize()
    label = " ".join((inspect.getdoc(item.function) or name).split("\n\n")[0].split())
    for parameter, value in getattr(getattr(item, "callspec", None), "params", {}).items():
        if f"{{{parameter}}}" in label:
            label = label.replace(f"{{{parameter}}}", str(value))
    return label


def _scored_tests(key: str, check: Check, items: list[pytest.Item]) -> list[ScoredTest]:
    found: dict[tuple[str, ...], ScoredTest] = {}
    for position, item in enumerate(items):
        parts = item.nodeid.partition("[")[0].split("::")[1:]
        label, mark = _label(item), item.get_closest_marker("points")
        test = ScoredTest(key, label, mark.args[0] if mark else 1, parts[0] not in check.visible)
        found.setdefault((*parts, label), test).cases.append(position)
    return list(found.values())


def _tear_down(case: pytest.Item) -> None:
    """End the fixtures that were kept for the next case, which will not be run."""
    plugins = case.config.pluginmanager
    # The others have seen this case end, and some cannot see that twice.
    others = plugins.get_plugins() - {plugins.get_plugin("runner")}
    with contextlib.suppress(Exception, pytest.fail.Exception):  # the test has failed already
        plugins.subset_hook_caller("pytest_runtest_teardown", others)(item=case, nextitem=None)


def _filter_warnings(rule: str) -> None:
    """Apply the text of a `filterwarnings` mark, as in "error::DeprecationWarning"."""
    action, message, name = [*rule.split(":"), "", ""][:3]
    category = pkgutil.resolve_name(name if "." in name else f"builtins:{name or 'Warning'}")
    warnings.filterwarnings(action, message, category)  # type: ignore[arg-type]


def shares(tests: list[ScoredTest], points: float) -> list[float]:
    """Return a cell's points, divided among its tests by weight."""
    total = sum(test.weight for test in tests)
    return [points * test.weight / total if total else 0 for test in tests]
