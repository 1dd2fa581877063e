"""Continuous integration may not pass by skipping the confinement or browser tests."""

import os
import shutil
import subprocess
import sys

import pytest
from harness import ROOT

TESTS = """
import pytest

@pytest.fixture
def browser():
    pytest.skip("browser test: no chromium")

def test_in_browser(browser): ...

@pytest.mark.skipif(True, reason="confinement test: no Landlock")
def test_confined(): ...

@pytest.mark.skip(reason="no kernel named torch")
def test_optional(): ...
"""
MODULE = "import pytest\npytest.skip('browser test: none', allow_module_level=True)"


@pytest.mark.parametrize(
    ("required", "status", "summary"), [("1", 1, "1 skipped, 3 errors"), ("", 0, "4 skipped")]
)
def test_such_a_skip_fails_only_where_it_is_required(tmp_path, required, status, summary):
    shutil.copy(ROOT / "tests/conftest.py", tmp_path)
    (tmp_path / "test_some.py").write_text(TESTS)
    (tmp_path / "test_module.py").write_text(MODULE)
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "--continue-on-collection-errors"],
        cwd=tmp_path,
        env={**os.environ, "REQUIRE_HOST_TESTS": required, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == status and summary in done.stdout, done.stdout
