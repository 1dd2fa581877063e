"""The real site, with real judges, in Chromium."""

import contextlib
import json
import re
import shutil

import pytest
from harness import autograder, exported, needs_confinement, wait_for
from in_browser import PHONE, Windows, barriers, keys, tab_to, use
from on_site import running
from playwright.sync_api import expect
from starter_class import (
    CENTRE,
    HOSTILE_NAME,
    NAME,
    RIGHT,
    WRITTEN,
    as_stock_nbgrader_left_it,
    hand_in,
    regrade,
    totals,
)

expect.set_options(timeout=60_000)
STAFF = 'staff = {"ines": "instructor", "mo": "marker", "max": "marker"}\n'


@pytest.fixture
def site(browser, tmp_path):
    """Starts `serve` or `mark` in a folder, and gives the windows onto it."""
    with contextlib.ExitStack() as stack:

        def start(folder, *command):
            if (settings := folder / "course_config.py").exists():
                settings.write_text(settings.read_text() + STAFF)
            command = [*(command or ["serve", "--jobs=1"]), "--port=0"]
            _, address = stack.enter_context(running(folder, tmp_path / "site.log", *command))
            windows = Windows(browser, folder, address)
            stack.callback(windows.close)
            return windows

        yield start


def notebook_with(folder, answers):
    notebook = json.loads((folder / f"release/{NAME}/{NAME}.ipynb").read_text())
    for it in notebook["cells"]:
        grade_id = it["metadata"].get("nbgrader", {}).get("grade_id")
        it["source"] = answers.get(grade_id, it["source"])
    return json.dumps(notebook).encode()


def upload(page, content, name=f"{NAME}.ipynb"):
    tab_to(page, "Drop your notebook")
    with page.expect_file_chooser() as chooser:
        page.keyboard.press("Space")
    chooser.value.set_files({"name": name, "mimeType": "text/plain", "buffer": content})
    use(page, "Hand in")
    expect(page.locator("#receipt")).to_be_focused()


def answer_of(windows, who, student, question=WRITTEN):
    page = windows.of(who)
    page.goto(f"{windows.address}/staff/{NAME}")
    page.goto(page.locator("#questions a", has_text=question).evaluate("a => a.href") + "?names=1")
    page.get_by_role("link", name=student, exact=True).click()
    page.wait_for_load_state()
    return page


@needs_confinement
def test_two_students_and_two_markers_play_a_whole_assignment_by_keyboard(folder, site):
    for made in ["submitted", "autograded", "attempts"]:
        shutil.rmtree(folder / made)
    (folder / "gradebook.db").unlink()
    (folder / "class.csv").write_text("login,name\nada,Ada Quill\nben,Ben Okoro\n")
    autograder(folder, "roster", "class.csv")
    autograder(folder, "release", NAME)
    windows = site(folder)
    ines = windows.of("ines")
    use(ines, NAME)
    use(ines, "Publish the assignment")

    ada, ben = windows.of("ada"), windows.of("ben", viewport=PHONE)
    for student in (ada, ben):
        use(student, NAME)
    tab_to(ada, "Download the assignment")
    with ada.expect_download() as download:
        ada.keyboard.press("Enter")
    assert download.value.suggested_filename == f"{NAME}.zip"
    upload(ada, notebook_with(folder, RIGHT))
    expect(ada.locator("#verdict")).to_contain_text("All the visible tests pass")
    upload(ben, b"%PDF-1.7", "homework.pdf")
    expect(ben.locator("#verdict")).to_contain_text("hand in the right file")
    upload(ben, notebook_with(folder, {"centre": CENTRE, WRITTEN: "It moves to the origin."}))
    expect(ben.locator("#verdict")).to_contain_text("Visible tests fail in 1 of 2")
    assert "hidden)" not in ben.content()

    mo, max_ = windows.of("mo"), windows.of("max")
    wait_for(lambda: ines.reload() and "0 of 2" in ines.locator("#questions").inner_text())
    for marker in (mo, max_):
        use(marker, NAME)
        use(marker, f"Mark {WRITTEN}")
    full, part = sorted((mo, max_), key=lambda it: "origin" in it.locator("#answer").inner_text())
    expect(full.locator("#answer math")).to_be_visible()
    keys(full, "f", "Enter")
    expect(full.locator(".news")).to_contain_text("Saved 2 / 2")
    keys(part, "1", "c")
    part.keyboard.type("What stays the same? 1 thing.")
    keys(part, "Escape", "w")
    expect(part.locator("#files")).to_contain_text(f"{NAME}.ipynb")
    keys(part, "w")
    expect(part.locator("#total")).to_have_text("1")
    keys(part, "Enter")
    expect(part.locator("main")).to_contain_text("Every answer to this question has a mark")

    ines.reload()
    tab_to(ines, "Publish although")
    keys(ines, "Space")
    use(ines, "Publish the feedback")
    ben.reload()
    use(ben, "Read your feedback")
    written = ben.locator(f"#q-{WRITTEN}")
    expect(written).to_contain_text("The shift to the origin.")
    expect(written).to_contain_text("What stays the same? 1 thing.")
    written.locator("summary").focus()
    keys(ben, "Enter", "Tab")
    ben.keyboard.type("The shape is implied.")
    use(ben, "Send the appeal")
    expect(written).to_contain_text("has not replied yet")

    ines.reload()
    use(ines, WRITTEN)
    keys(ines, "2", "Enter")
    tab_to(ines, "Your reply")
    ines.keyboard.type("Agreed.")
    use(ines, "Send the reply")
    ben.reload()
    expect(written).to_contain_text("Agreed.")
    expect(written).to_contain_text("2 / 2")
    assert {who: it["score"] for who, it in exported(folder, NAME).items()} == {
        "ada": "10",
        "ben": "6",
    }
    assert windows.problems == []


@needs_confinement
def test_a_wrong_file_gives_its_attempt_back_without_a_reload(folder, site):
    with (folder / "course_config.py").open("a") as settings:
        settings.write(f"assignments = {{'{NAME}': {{'instant_attempts': 2}}}}\n")
    autograder(folder, "publish", NAME)
    ben = site(folder).of("ben")
    use(ben, NAME)
    upload(ben, b"%PDF-1.7", "homework.pdf")
    expect(ben.locator("#verdict")).to_contain_text("hand in the right file")
    expect(ben.locator("#terms")).to_contain_text("2 attempts")


def test_two_markers_on_one_answer_are_told_and_lose_nothing(folder, site):
    windows = site(folder)
    mo, max_ = (answer_of(windows, who, "cho") for who in ("mo", "max"))
    keys(max_, "1", "Enter")
    keys(mo, "Enter", "f", "c")
    mo.keyboard.type("Mine.")
    keys(mo, "Control+Enter")
    expect(mo.get_by_role("alert")).to_contain_text("max has marked this answer meanwhile")
    expect(mo.get_by_label("Comment")).to_have_value("Mine.")
    keys(mo, "f", "Enter")  # as somebody would who is marking fast
    assert totals(folder)["cho"][1] == 5
    use(mo, "Save mine instead")
    assert totals(folder)["cho"][1] == 6
    keys(mo, "u")
    assert totals(folder)["cho"][1] == 5 and windows.problems == []


def test_an_answer_that_changes_under_the_marker_gets_no_mark_unread(folder, site):
    mo = answer_of(site(folder), "mo", "cho")
    cho = mo.url
    keys(mo, "1")
    hand_in(folder, "cho", {WRITTEN: "A new answer."})
    regrade(folder)
    keys(mo, "Enter")
    expect(mo.get_by_role("alert")).to_contain_text("changed while you were marking")
    expect(mo.locator("#answer")).to_contain_text("A new answer.")
    assert totals(folder)["cho"] == ("awaiting manual marks", 0)
    use(mo, "Save again")
    hand_in(folder, "cho", {WRITTEN: "A third answer."})
    regrade(folder)
    mo.clock.set_fixed_time(mo.evaluate("new Date().toISOString()"))
    mo.goto(cho)
    expect(mo.locator("#mark")).to_contain_text("Save to confirm it")
    keys(mo, "Enter", "n")  # the first comes too soon for anybody to have read it
    assert totals(folder)["cho"][0] == "awaiting manual marks"


def test_no_slip_of_the_hand_gives_a_mark(folder, site):
    windows = site(folder)
    before, mo = totals(folder), answer_of(windows, "mo", "ben", "column_means")
    keys(mo, "a", "ArrowDown", "ArrowUp")
    mo.get_by_label("New score").hover()
    mo.mouse.wheel(0, 300)
    keys(mo, "Enter", "Tab")
    expect(mo.locator("#automatic")).to_contain_text("The automatic score is 4")
    mo.get_by_label("Reason").fill("Partly.")
    for typed in ["25", "2/3"]:
        mo.get_by_label("New score").fill(typed)
        keys(mo, "Enter")
        expect(mo.get_by_role("alert")).to_contain_text(typed)
    assert totals(folder) == before
    mo.get_by_label("New score").fill("0,5")
    keys(mo, "Enter")
    assert totals(folder)["ben"][1] == before["ben"][1] - 3.5
    expect(mo.locator("#automatic")).to_contain_text("The automatic score is 4")
    use(mo, "Go back to the automatic 4")
    assert totals(folder) == before

    max_ = answer_of(windows, "max", "cho")
    for _ in range(5):  # a key that is held down repeats
        max_.keyboard.down("f")
    for _ in range(5):
        max_.keyboard.down("Enter")
        max_.wait_for_selector("[aria-busy]", state="detached")
    assert [who for who, it in totals(folder).items() if it != before[who]] == ["cho"]


def test_a_dropped_connection_is_shown_and_what_was_typed_outlasts_a_reload(folder, site):
    windows = site(folder)
    mo = answer_of(windows, "mo", "cho")
    keys(mo, "2", "c")
    mo.keyboard.type("Do not lose this.")
    mo.context.set_offline(True)
    keys(mo, "Control+Enter")
    expect(mo.get_by_role("alert")).to_contain_text("Not saved")
    mo.context.set_offline(False)
    mo.reload()
    expect(mo.get_by_label("Comment")).to_have_value("Do not lose this.")
    keys(mo, "Enter")
    assert totals(folder)["cho"] == ("graded", 5)
    keys(mo, "r", "1", "i")
    mo.keyboard.type("Too short.")
    keys(mo, "Tab", "-", "1", "Enter")
    expect(mo.locator(".items")).to_contain_text("Too short.")
    expect(mo.get_by_label("Comment for")).to_have_value("Do not lose this.")
    assert windows.problems == []


def test_nothing_of_a_students_runs_on_any_page(folder, site):
    windows = site(folder)
    autograder(folder, "publish", NAME)
    autograder(folder, "publish", NAME, "--feedback", "--now")
    ines, eve = answer_of(windows, "ines", "eve"), windows.of("eve")
    expect(ines.locator("#answer")).to_contain_text(HOSTILE_NAME)
    addresses = [ines.url]
    keys(ines, "w")
    ines.wait_for_selector("#files")
    addresses += ines.locator("#files a:not([download])").evaluate_all("a => a.map(it => it.href)")
    staff = f"{windows.address}/staff/{NAME}"
    addresses += [ines.url, *(f"{staff}/{it}" for it in ["report", "similar", "students"])]
    with ines.expect_download():
        ines.get_by_label("Download page.html").click()
    visits = [*((ines, it) for it in addresses), (eve, f"{windows.address}/work/{NAME}/feedback")]
    for page, address in visits:
        assert page.goto(address).ok
        assert page.evaluate("window.ran") is None
        assert page.locator("main :is(script, iframe, object, style, [onerror])").count() == 0
    assert len(addresses) == 8 and windows.problems == []


def test_mark_opens_a_stock_course_with_nothing_to_configure(folder, site):
    (folder / "course_config.py").unlink()
    (folder / "nbgrader_config.py").write_text("")
    as_stock_nbgrader_left_it(folder)
    windows = site(folder, "mark", NAME, "--no-browser")
    page = windows.open(windows.address)
    use(page, f"Mark {WRITTEN}")
    expect(page.locator("main")).to_contain_text(f"autograder grade {NAME}")
    regrade(folder)
    page.goto(f"{windows.address.partition('/sign-in')[0]}/staff/{NAME}")
    use(page, f"Mark {WRITTEN}")
    expect(page.locator("#answer")).to_contain_text("2 identical")
    keys(page, "f", "Enter")
    assert totals(folder)["ben"] == ("graded", 6) and windows.problems == []


@pytest.mark.slow
@needs_confinement
def test_every_screen_passes_the_accessibility_check_and_fits_a_phone(folder, site):
    autograder(folder, "excuse", NAME, "eve")  # her own markup has barriers
    windows, found = site(folder), []
    autograder(folder, "publish", NAME)

    def check(page):
        page.evaluate("document.querySelectorAll('details').forEach(it => it.open = true)")
        found.extend(barriers(page))

    ben = windows.of("ben")
    check(ben)
    use(ben, NAME)
    upload(ben, notebook_with(folder, {"centre": CENTRE, WRITTEN: "It moves."}))
    expect(ben.locator("#verdict")).to_contain_text("Visible tests fail")
    check(ben)
    autograder(folder, "grade", NAME)
    mo, stale = answer_of(windows, "mo", "ben"), answer_of(windows, "max", "ben")
    keys(mo, "1", "c", "x", "Control+Enter")
    keys(mo, "d", "x", "Control+Enter")
    check(mo)
    keys(stale, "2", "Enter")
    check(stale)
    autograder(folder, "publish", NAME, "--feedback", "--now")
    ben.goto(f"{windows.address}/work/{NAME}/feedback")
    check(ben)
    ines = answer_of(windows, "ines", "ben", "column_means")
    check(ines)
    staff, unreadable = f"{windows.address}/staff/{NAME}", re.compile("^Work ")
    for links in [
        [],
        [WRITTEN],
        [WRITTEN, "Whole notebook"],
        [unreadable],
        [unreadable, f"{NAME}.ipynb"],
        ["Class report"],
        ["Similar work"],
        ["Students and extensions"],
        ["Students and extensions", "ben"],
    ]:
        ines.goto(staff)
        for name in links:
            within = "#questions" if links == [WRITTEN] else "main"
            ines.locator(within).get_by_role("link", name=name).first.click()
            ines.wait_for_load_state()
        check(ines)
    for path in ["/", f"/staff/{NAME}/doubtful", "/nowhere", "/sign-in"]:
        ines.goto(windows.address + path)
        check(ines)
    assert not found, "\n".join(found)
    assert windows.problems == []
