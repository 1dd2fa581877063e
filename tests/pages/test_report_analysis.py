import numpy as np
import pytest
from harness import autograder
from starter_class import NAME, WRITTEN, regrade, sql, words

from autograder.course.folder import open_course
from autograder.gradebook.book import reading
from autograder.grading.report import write_report
from autograder.marking.adjust import adjust
from autograder.outcome import Outcome
from autograder.pages import analysis
from autograder.pages.work import ShownQuestion, Work
from autograder.pages.works import Works
from autograder.records import AutoMark, Cell

CELLS = [Cell("code", "check", "", "", grade_id=name, points=2) for name in "abc"]


def work(scores, answer="tried"):
    def question(cell, score):
        outcome = Outcome("Strict", score == 2, 2)
        mark = AutoMark("n", cell.grade_id, score, 2, (outcome,), answer=answer)
        return ShownQuestion("n", cell, "stub", mark, score)

    return Work("s", "", "graded", tuple(map(question, CELLS, scores)), 6, score=0)


def works_in(folder):
    with reading(open_course(folder)) as book:
        return list(Works(book, NAME).of(book.standings(NAME)))


def test_difficulty_and_discrimination_agree_with_numpy():
    table = np.random.default_rng(0).integers(0, 3, (40, 3))
    for column, item in enumerate(analysis.items([work(row.tolist()) for row in table])):
        own = table[:, column]
        assert item.mean == pytest.approx(own.mean() / 2)
        assert item.discrimination == pytest.approx(np.corrcoef(own, table.sum(1) - own)[0, 1])


def test_no_figure_is_given_where_it_would_mean_nothing():
    constant, _, unmarked = analysis.items([work([2, n % 3, None if n else 0]) for n in range(9)])
    assert constant.discrimination is None and unmarked.mean is None
    assert analysis.items([work([0, 0, 0]), work([2, 2, 2])])[0].discrimination is None


def test_a_test_is_suspect_only_if_nearly_all_who_tried_fail_it():
    tried = [work([0, 2, 2])] * 9 + [work([2, 2, 0])]
    found = analysis.items([*tried, *[work([0, 0, 0], answer="stub")] * 90])
    assert [item.tests[0].suspect for item in found] == [True, False, False]
    assert found[0].blank == 90


def test_every_score_falls_in_a_bin():
    assert analysis.histogram([-1, 0, 0.3, 2.99, 3, 4], 3) == [2, 1, 0, 0, 0, 0, 0, 0, 0, 3]


def test_wrong_answers_are_grouped_by_mistake_or_by_behaviour(graded):
    means, centre, _ = analysis.items(works_in(graded))
    (known,), (unknown,) = centre.mistakes, means.unexplained
    assert (known.example.mark.mistake, known.students[0].student) == ("grand_mean", "ben")
    assert [it.student for it in unknown.students] == ["cho", "dev"]
    assert (means.blank, means.mistakes, centre.unexplained) == (1, (), ())


def report(folder):
    return words(write_report(open_course(folder), NAME).read_text())


def test_work_that_awaits_a_mark_is_not_counted_as_graded(folder):
    assert "Graded 2 of 8 To mark 4 answers of 4 students" in report(folder)
    adjust(open_course(folder), NAME, WRITTEN, "ada", 2, "")
    assert "Graded 3 of 8 To mark 3 answers of 3 students" in report(folder)


def test_settled_work_needs_no_attention(folder):
    def urgent():
        found = analysis.attention(works_in(folder))
        return {it.student for concern, works in found if concern.urgency < 2 for it in works}

    for student in ("ben", "cho"):  # a second notebook raises a doubt about which one is meant
        own = folder / "submitted" / student / NAME
        other = (own / f"{NAME}.ipynb").read_text().replace("X.mean(", "X.sum(")
        (own / f"{NAME}.ipynb").rename(own / "first.ipynb")
        (own / "second.ipynb").write_text(other)
    regrade(folder)
    assert urgent() == {"ben", "cho", "gus"}
    adjust(open_course(folder), NAME, None, "gus", 5, "Read on paper.")
    adjust(open_course(folder), NAME, None, "ben", 8, "Looked at both.")
    assert urgent() == {"cho"}
    said = autograder(folder, "grade", NAME).partition("Needs attention")[2]
    assert "cho" in said and "ben" not in said and "gus" not in said
    sql(folder, "UPDATE submitted_notebook SET flagged = 0")
    assert urgent() == set()


def test_says_who_needs_attention_and_why(folder):
    sql(folder, "UPDATE submitted_notebook SET flagged = 1")
    reasons = {
        concern.reason.split()[0]: [it.student for it in students]
        for concern, students in analysis.attention(works_in(folder))
    }
    assert next(iter(reasons.items())) == ("Unreadable.", ["gus"])
    assert (reasons["Nothing"], reasons["Late,"], reasons["Under"]) == (["hal"], ["ada"], ["fay"])
    assert "ben" in reasons["Flagged"] and "gus" not in reasons["Flagged"]


def test_a_class_with_no_score_yet_still_has_a_report(folder):
    with (folder / "course_config.py").open("a") as settings:
        settings.write("limits = {'cell_seconds': 5}")
    page = words(write_report(open_course(folder), NAME).read_text())
    assert "Graded 0 of 8" in page and "Changed since grading" in page
    assert (folder / "reports/.gitignore").read_text() == "*\n"
