"""The site grades on a Dask cluster as `grade` does here."""

import pytest
from distributed import LocalCluster
from harness import needs_confinement
from served_lab import STUDENTS, ServedLab

pytestmark = [needs_confinement, pytest.mark.slow]


def cluster():
    free = "127.0.0.1:0"
    addresses = {"host": "127.0.0.1", "dashboard_address": free, "worker_dashboard_address": free}
    sizes = {"n_workers": 1, "threads_per_worker": 2, "processes": False}
    return LocalCluster(protocol="tcp", scheduler_port=0, **addresses, **sizes)


def test_scores_equal_those_of_grade(tmp_path):
    served = ServedLab(tmp_path)
    with (
        cluster() as dask,
        served.serving(f"--scheduler={dask.scheduler_address}") as (_, address),
    ):
        for number, who in enumerate(STUDENTS[:3]):
            with served.visit(address, who) as student:
                student.hand_in("lab", served.work(number))
        served.finish()
        with served.visit(address, STUDENTS[1]) as student:
            assert "Visible tests fail in 1 of 2" in student.get("/work/lab").text()
        assert any(it.startswith("autograder-") for it in dask.scheduler.worker_plugins)
    scores = served.room.export("score", assignment="lab")
    assert [scores[it] for it in STUDENTS[:3]] == ["6", "2", "6"]
    assert "3 unchanged" in served.room.run("grade", "lab")
    served.room.run("grade", "lab", "--force")
    assert served.room.export("score", assignment="lab") == scores
