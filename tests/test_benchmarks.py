"""The benchmarks still fit the package. Nothing is timed here."""

import subprocess
import sys

from harness import ROOT


def test_every_benchmark_can_be_imported():
    folder = ROOT / "benchmarks"
    names = sorted(path.stem for path in folder.glob("*.py"))
    command = [sys.executable, "-c", f"import {', '.join(names)}"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, "")
