"""The pages, formgrader and JupyterLab in Chromium, with no network but loopback."""

import json

import pytest
from playwright.sync_api import expect
from starter_class import (
    CENTRE,
    HOSTILE_NAME,
    NAME,
    WRITTEN,
    feedback,
    hand_in,
    regrade,
    sql,
    totals,
)

from autograder.course.folder import open_course
from autograder.grading.report import write_report
from autograder.sandbox.outside.host import obstacle

expect.set_options(timeout=60_000)
JUPYTER = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"]


def assert_quiet(page):
    assert page.evaluate("window.ran") is None
    assert page.problems == []


def submissions(folder):
    rows = """SELECT student_id, sn.id FROM submitted_notebook sn
        JOIN submitted_assignment s ON s.id = sn.assignment_id"""
    return {student: f"/formgrader/submissions/{id}/" for student, id in sql(folder, rows)}


def test_feedback_opens_offline_fits_a_phone_and_runs_nothing(folder, page):
    (path,) = feedback(folder, "eve")
    page.context.set_offline(True)
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(path.as_uri())
    expect(page.locator(".total")).to_be_in_viewport()
    expect(page.locator(".top")).to_contain_text(HOSTILE_NAME)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.locator("mfrac").first.bounding_box()["height"] > 20
    assert page.evaluate("[...document.images].every(image => image.complete)")
    assert page.locator(f"#q-{WRITTEN} img").first.evaluate("image => image.naturalWidth") == 1
    assert page.locator("script, input, iframe").count() == 0
    assert_quiet(page)


def test_a_wide_formula_is_broken_or_scrolls_on_a_phone(folder, page):
    terms = " + ".join(f"a_{n} (x - 1)^{n}" for n in range(9))
    row = " & ".join(str(1111 * n) for n in range(1, 10))
    text = rf"$$f(x) = {terms}$$ $$\begin{{pmatrix}} {row} \end{{pmatrix}}$$"
    hand_in(folder, "ada", {WRITTEN: text})
    regrade(folder)
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(feedback(folder, "ada")[0].as_uri())
    answer, hidden = page.locator(f"#q-{WRITTEN}"), "it => it.scrollWidth - it.clientWidth"
    assert answer.locator(".formula").evaluate(hidden) == 0
    assert answer.locator("math[display=block]").evaluate(hidden) > 0
    assert answer.locator("mtable mn").first.bounding_box()["width"] > 30
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_report_sorts_searches_and_leads_to_each_student(folder, page):
    feedback(folder)
    page.context.set_offline(True)
    page.goto(write_report(open_course(folder), NAME).as_uri())

    def listed():
        return page.locator("#class tbody tr").evaluate_all("r => r.map(it => it.dataset.student)")

    score = page.locator("#class").get_by_role("button", name="Score")
    score.click()
    assert listed()[0] == "fay" and listed()[-2:] == ["gus", "hal"]
    score.click()
    assert listed()[:2] == ["eve", "ada"] and listed()[-2:] == ["gus", "hal"]
    page.locator("#class [data-student=eve] button").click()
    expect(page.locator("dialog h2")).to_contain_text(HOSTILE_NAME)
    page.keyboard.press("Escape")
    page.get_by_role("searchbox").fill("GRAND_mean")
    assert listed() == ["ben"]
    page.locator("#class tbody button").click()
    expect(page.locator("dialog")).to_contain_text("Data of any shape (hidden)")
    assert_quiet(page)
    page.get_by_role("link", name="their own page").click()
    expect(page.locator(".total")).to_contain_text("4")


def test_formgrader_in_jupyter_points_to_the_site_and_runs_no_students_file(folder, page, serve):
    server, token = serve(folder, "jupyter_server", *JUPYTER)
    page.request.get(f"{server}/api/status{token}")  # logs in
    work = server + submissions(folder)["eve"]
    page.goto(work)
    expect(page.locator("main")).to_contain_text(f"autograder mark {NAME}")
    assert page.locator("input, textarea").count() == 0
    assert_quiet(page)
    for name in ["page.html", "drawing.svg"]:
        assert page.goto(work + name).ok
        assert page.evaluate("window.ran") is None


@pytest.mark.skipif(bool(obstacle()), reason="confinement test: this host cannot confine")
def test_formgraders_autograde_button_uses_our_grader(folder, page, serve):
    hand_in(folder, "fay", {"centre": CENTRE})
    server, token = serve(folder, "jupyter_server", *JUPYTER)
    page.request.get(f"{server}/api/status{token}")
    page.goto(f"{server}/formgrader/manage_submissions/{NAME}")
    page.locator("#main-table tr", has_text="fay").locator(".autograde a").click()
    expect(page.locator(".modal-title")).to_have_text("Success")
    assert totals(folder)["fay"] == ("graded", 4)
    assert_quiet(page)


def test_run_all_in_jupyterlab_goes_on_past_a_failed_check(folder, page, serve):
    home = folder / "release" / NAME
    notebook = json.loads((home / f"{NAME}.ipynb").read_text())
    answers = {"centre": CENTRE}
    for cell in notebook["cells"]:
        grade_id = cell["metadata"].get("nbgrader", {}).get("grade_id")
        cell["source"] = answers.get(grade_id, cell["source"])
    (home / f"{NAME}.ipynb").write_text(json.dumps(notebook))
    offline = ["--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
    offline += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    server, token = serve(home, "jupyterlab", *JUPYTER, *offline)
    page.set_viewport_size({"width": 1100, "height": 2000})
    page.goto(f"{server}/lab/tree/{NAME}.ipynb{token}")
    expect(page.locator("#jp-main-statusbar")).to_contain_text("Idle")
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.locator('[data-command="runmenu:run-all"]').click()
    failed, passed = (page.locator(".jp-RenderedHTML .mathjax_ignore").nth(n) for n in (0, 1))
    expect(passed).to_contain_text("centre: 1 of 1 test passed")
    expect(passed).to_contain_text("Hidden tests follow")
    expect(failed).to_contain_text("column_means: 0 of 1 test passed")
    expect(failed).to_have_css("border-left-width", "4px")
    assert_quiet(page)
