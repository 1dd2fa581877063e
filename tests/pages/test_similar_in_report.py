"""The report shows similar work to staff, as text, and students see none of it."""

from hostile import MARKUP
from playwright.sync_api import expect
from starter_class import HOSTILE_NAME, NAME, RIGHT, WRITTEN, feedback, hand_in, regrade, totals

from autograder.course.folder import open_course
from autograder.grading.report import write_report

WRONG = "def column_means(X):\n    return X.mean(axis=0) * 1.25"
COPIED = {**RIGHT, WRITTEN: "\n\n".join(MARKUP), "column_means": WRONG}


def test_a_pair_is_shown_side_by_side(folder, page):
    hand_in(folder, "eve", COPIED)
    hand_in(folder, "fay", {**COPIED, "column_means": WRONG.replace("* 1.25", "/ 0.8")})
    regrade(folder)
    marks, pages = totals(folder), [it.read_text() for it in feedback(folder)]
    page.goto(write_report(open_course(folder), NAME).as_uri())

    pair = page.locator("#similar .pair")
    expect(pair).to_have_count(1)
    expect(pair.locator("summary")).to_contain_text(f"Eve {HOSTILE_NAME} and fay")
    pair.locator("summary").click()
    expect(pair).to_contain_text("2 of 6 submissions have all that is marked")
    expect(pair).to_contain_text("2 of 6 give these same wrong results")
    one, other = pair.locator("pre.words").all()
    assert one.text_content() == other.text_content() == COPIED[WRITTEN]
    assert one.bounding_box()["y"] == other.bounding_box()["y"]
    expect(one.locator("mark.rare").first).to_have_attribute("title", "2 of 6")
    expect(page.locator("#similar")).to_contain_text("Could not be read, so not compared: gus.")
    assert not page.problems and not page.evaluate("window.ran")
    assert (totals(folder), [it.read_text() for it in feedback(folder)]) == (marks, pages)
    assert "Similar work" not in write_report(open_course(folder), NAME, search=None).read_text()
