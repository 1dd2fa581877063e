"""With REQUIRE_HOST_TESTS=1, a confinement, browser or server test fails where it would skip."""

import os

import pytest

REQUIRED = (
    "confinement test:",
    "browser test:",
    "server test:",
)  # how the reason for such a skip starts


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return refuse_skip((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return refuse_skip((yield))


def refuse_skip(report):
    is_skip = report.skipped and isinstance(report.longrepr, tuple)  # an xfail has no tuple
    if is_skip and os.environ.get("REQUIRE_HOST_TESTS") == "1":
        reason = report.longrepr[2].removeprefix("Skipped: ")
        if reason.startswith(REQUIRED):
            report.outcome = "failed"
            report.longrepr = f"REQUIRE_HOST_TESTS is set, so this may not skip. {reason}"
    return report
