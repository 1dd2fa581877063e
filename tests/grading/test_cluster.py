"""A real Dask scheduler and workers on loopback give the local scores."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from distributed import Client
from harness import (
    COMMAND,
    DOUBLE,
    Lab,
    autograder,
    exported,
    finished,
    make_course,
    needs_confinement,
    wait_for,
)

pytestmark = needs_confinement
DASK = str(Path(sys.executable).with_name("dask"))
LOOPBACK = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]


@pytest.fixture
def dask(tmp_path):
    """Starts `dask` commands in a folder without the course, and ends them afterwards."""
    started = []

    def start(*arguments, **environment):
        options = {
            "cwd": tmp_path,
            "env": {**os.environ, **environment},
            "stderr": subprocess.DEVNULL,
        }
        started.append(subprocess.Popen([DASK, *arguments, *LOOPBACK], **options))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


def test_scores_equal_local_ones_when_workers_die_join_or_are_unfit(tmp_path, dask):
    file = tmp_path / "scheduler.json"
    dask("scheduler", "--port=0", f"--scheduler-file={file}")
    lab = Lab(make_course(tmp_path / "local", limits={}))
    for n in range(12):
        lab.submit(
            f"s{n:02}", lab.notebook(double=f"import time\ntime.sleep(0.2)\n{DOUBLE} + {n % 3}")
        )
    remote = shutil.copytree(lab.folder, tmp_path / "remote")
    address = json.loads(wait_for(lambda: file.exists() and file.read_text()))["address"]

    def worker(**environment):
        return dask("worker", address, "--nthreads=1", "--no-nanny", **environment)

    (tmp_path / "extra/spare-1.0.dist-info").mkdir(parents=True)
    worker(AUTOGRADER_LANDLOCK_ABI="0")
    worker(PYTHONPATH=str(tmp_path / "extra"))
    autograder(lab.folder, "grade", "lab")
    with Client(address) as client:
        client.wait_for_workers(2, timeout=60)
        said = autograder(remote, "grade", "lab", f"--scheduler={address}", status=1)
        assert (
            "cannot confine" in said and "spare-1.0" in said and "Every worker was refused" in said
        )
        first = [worker(), worker()]
        client.wait_for_workers(4, timeout=60)

    command = [COMMAND, "grade", "lab", f"--scheduler={address}"]
    with subprocess.Popen(command, cwd=remote, stdout=subprocess.PIPE, text=True) as run:
        try:
            wait_for(lambda: finished(remote) >= 3)
            for process in first:
                process.kill()
            worker()
            assert "graded 12" in run.communicate(timeout=120)[0]
        finally:
            run.kill()
    assert exported(remote, "--by-question") == exported(lab.folder, "--by-question")
