"""`autograder audit` tries 20 seeds. Two keep this quick, and every mutant is still tried."""

import pytest
from harness import ROOT

from autograder.authoring.audit import audit, exercises
from autograder.course.folder import open_course
from autograder.gradebook.sources import read_source

COURSE = open_course(ROOT)
CORE = "project sample_covariance pca clustering_cost kmeans pca_svd same_components inpaint"


@pytest.mark.parametrize("name", COURSE.assignments())
def test_the_audit_is_clean(name):
    lines, sound = audit(COURSE, name, seeds=2)
    assert sound, "\n".join(lines)


def test_every_function_has_its_known_mistakes():
    counts = {
        it.answer.grade_id: sum(len(check.mistakes) for check in it.checks)
        for name in COURSE.assignments()
        for it in exercises(read_source(COURSE, name).notebooks[0])
        if f"def {it.answer.grade_id}(" in it.answer.source
    }
    assert min(counts[name] for name in CORE.split()) >= 4
    assert min(counts.values()) >= 2
