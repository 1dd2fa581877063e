"""The recipes of docs/authors.md, as the page has them, judge rightly."""

import re

import pytest
from harness import ROOT, Lab, flagged, scores
from recipes import PAGE, POINTS, make_recipes, read_page
from student.handout import errors, run_all, shown

from autograder.authoring import luck
from autograder.authoring.declared import try_declared
from autograder.authoring.leaks import leaks, repeated_lines, slips
from autograder.authoring.runtime import with_runtime
from autograder.checks import toolkit
from autograder.course.files import write_folder
from autograder.judge.notebook.versions import blank, version, worked
from autograder.records import Submission

REFERENCE = ROOT / "docs/checks.md"
CELLS, _ = read_page()
TESTS = [
    it["id"] for it in CELLS if it["cell_type"] == "code" and it["metadata"]["nbgrader"]["grade"]
]


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with Lab(make_recipes(tmp_path_factory.mktemp("recipes"))).judging() as lab:
        yield lab


def test_every_check_on_the_page_is_found():
    checks = re.findall(r"^%%check", PAGE.read_text(), re.MULTILINE)
    assert len(checks) == sum(it.startswith("check_") for it in TESTS) > 10


@pytest.mark.parametrize(("text_of", "score"), [(worked, POINTS), (blank, 0)])
def test_the_solution_earns_everything_and_a_blank_nothing(lab, text_of, score):
    graded = lab.pool.judge(Submission(version(lab.source, text_of)))
    assert scores(graded) == dict.fromkeys(TESTS, score)
    assert text_of is blank or not flagged(graded)


def test_each_mistake_loses_points_and_gets_its_hint(lab):
    assert try_declared(lab.source, lab.pool, seeds=1) == ([], False)


def test_only_the_random_recipe_draws_and_it_needs_no_luck(lab):
    watched = luck.watch(lab.source, lab.pool)
    assert watched.proof and list(watched.drew) == [("lab", "check_bootstrap_mean")]
    assert luck.findings(lab.source, lab.pool, watched, tries=1) == ((), ())


def test_a_release_gives_nothing_away(lab):
    assert [*leaks(lab.assignment), *slips(lab.source), *repeated_lines(lab.source)] == []


def test_the_visible_tests_pass_in_a_kernel(lab, tmp_path):
    handed_in = version(lab.source, lambda it: worked(it) if it.role == "answer" else blank(it))
    write_folder(tmp_path / "lab", with_runtime(lab.assignment.files | handed_in))
    ran = run_all(tmp_path / "lab/lab.ipynb")
    assert errors(ran) == [] and set(TESTS) <= set(ran)
    for name in (it for it in TESTS if it.startswith("check_")):
        is_choice = "assert_choice" in ran[name].source
        assert shown(ran[name]).startswith("•" if is_choice else "✓"), shown(ran[name])


def test_the_reference_names_the_whole_toolkit():
    text = REFERENCE.read_text()
    assert [name for name in toolkit.__all__ if name != "np" and name not in text] == []


@pytest.mark.parametrize("page", [PAGE, REFERENCE], ids=lambda it: it.name)
def test_each_link_leads_to_a_heading(page):
    for file, anchor in re.findall(r"\]\(([\w.]*)#([\w-]+)\)", page.read_text()):
        text = page.with_name(file or page.name).read_text()
        headings = re.findall(r"^#+ (.*)", text.lower(), re.MULTILINE)
        assert anchor in [re.sub(r"[^\w -]", "", it).replace(" ", "-") for it in headings]
