"""`autograder audit` tries 20 seeds. Two keep this quick, and every mutant is still tried."""

import pytest
from harness import ROOT

from autograder.authoring.audit import audit
from autograder.checks.declarations import read_check
from autograder.cli.show.audit import report
from autograder.course.exercises import questions_by_answer
from autograder.course.folder import open_course
from autograder.course.source import read_source

pytestmark = pytest.mark.slow

COURSE = open_course(ROOT)
CORE = "project sample_covariance pca clustering_cost kmeans pca_svd same_components inpaint"


@pytest.mark.parametrize("name", COURSE.assignments())
def test_the_audit_is_clean(name):
    found = audit(COURSE, name, seeds=2)
    assert found.sound, "\n".join(report(found))


def test_every_function_has_its_known_mistakes():
    counts = {
        answer.grade_id: sum(len(read_check(it.source, it.released).mistakes) for it in checks)
        for name in COURSE.assignments()
        for answer, checks in questions_by_answer(read_source(COURSE, name).notebooks[0])
        if f"def {answer.grade_id}(" in answer.source
    }
    assert min(counts[name] for name in CORE.split()) >= 4
    assert min(counts.values()) >= 2
