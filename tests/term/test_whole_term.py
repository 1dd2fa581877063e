"""A term of the starter course through the installed command, for each way of handing in."""

import subprocess
import sys
import zipfile

import pytest
from classroom import rows_of, worksheet, zipped
from harness import TRUSTED
from nbgrader.server_extensions.assignment_list.handlers import AssignmentList
from whole_term import HALF, NAME, NOTEBOOK, RIGHT, answered, edited, run

# Ada is on time with everything right. José is a day late with half the code. Wei hands in nothing.
CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,01 Mean (88120),Current Score
    Points Possible,,,,,20.00,(read only)
"Quill, Ada",40117,00731188,aquill,A,{},
"Núñez, José",40152,00731190,j_nunez,A,{},
"Li, Wei",40188,00731201,wli,A,,
"""
MOODLE = worksheet(
    (5512, "Ada Quill", "ada@x.edu", "Thursday, 4 March 2021, 4:07 PM"),
    (5513, "José Núñez", "jose@x.edu", "Friday, 5 March 2021, 9:07 AM"),
    (5514, "Wei Li", "wei@x.edu"),
).replace(",,20.00", ",{},20.00", 2)
BLACKBOARD = """"Last Name"\t"First Name"\t"Username"\t"01-mean [Total Pts: 20 Score] |550912"
"Quill"\t"Ada"\t"aquill"\t"{}"
"Núñez"\t"José"\t"j_nunez"\t"{}"
"Li"\t"Wei"\t"wli"\t""
"""
BRIGHTSPACE = """OrgDefinedId,Last Name,First Name,01-mean Points Grade <Numeric MaxPoints:20>,End
#00731188,Quill,Ada,{},#
#00731190,Núñez,José,{},#
#00731201,Li,Wei,,#
"""
GRADESCOPE = """
submission_1:
  :submitters: [{":name": Ada Quill, ":sid": '00731188', ":email": ada@x.edu}]
  :created_at: 2021-03-04 21:07:55.120000000 Z
submission_2:
  :submitters: [{":name": José Núñez, ":sid": '00731190', ":email": jose@x.edu}]
  :created_at: 2021-03-05 14:07:55.120000000 Z
"""
SYSTEMS = {
    "canvas": (CANVAS, "quillada_40117_991_", "núñezjosé_LATE_40152_992_"),
    "moodle": (
        MOODLE,
        "Ada Quill_5512_assignsubmission_file/",
        "José Núñez_5513_assignsubmission_file/",
    ),
    "blackboard": (
        BLACKBOARD,
        "01-mean_aquill_attempt_2021-03-04-16-07-55_",
        "01-mean_j_nunez_attempt_2021-03-05-09-07-55_",
    ),
    "brightspace": (
        BRIGHTSPACE,
        "70412-88301 - Ada Quill - Mar 4, 2021 407 PM/",
        "70413-88301 - José Núñez - Mar 5, 2021 907 AM/",
    ),
    "gradescope": (CANVAS, "submission_1/", "submission_2/"),
}


@pytest.mark.parametrize("system", SYSTEMS)
def test_a_term_with_an_lms(term, system):
    template, ada, jose = SYSTEMS[system]
    encoding = "utf-16" if system == "blackboard" else "utf-8"
    files = {
        ada + NOTEBOOK: answered(term.blank, RIGHT),
        jose + "my work.ipynb": answered(term.blank, HALF),
        **({"submission_metadata.yml": GRADESCOPE} if system == "gradescope" else {}),
    }
    (term.home / "download.zip").write_bytes(zipped(files))
    (term.home / "marks.csv").write_bytes(template.format("", "").encode(encoding))

    assert "2 new" in term.run("collect", NAME, "download.zip")
    term.run("grade", NAME, "--jobs", 1, *TRUSTED)
    term.mark(2)
    if system == "canvas":
        (term.home / "times.csv").write_text("student,time\nJosé Núñez,2021-03-05 09:07\n")
        term.run("collect", NAME, "--times", "times.csv")
    elif system == "moodle":
        term.run("collect", NAME, "--worksheet", "marks.csv")
    elif system == "brightspace":
        term.run("roster", "marks.csv")
    said = term.run("export", NAME, "--into", "marks.csv", "-o", "upload.csv")
    assert "Filled 2 of 3 rows" in said
    filled = template.format("20.00", "10.80").encode(encoding)
    assert (term.home / "upload.csv").read_bytes() == filled

    if system in ("canvas", "moodle"):
        term.run("feedback", NAME, "--zip", "back.zip")
        with zipfile.ZipFile(term.home / "back.zip") as archive:
            pages = {name: archive.read(name).decode() for name in archive.namelist()}
        assert len(pages) == 2
        assert "A comment for" in pages[f"{ada}feedback-{NAME}.html"]
        assert "--into" in term.run("status")


def test_a_term_with_the_exchange(term, tmp_path, monkeypatch):
    desk = tmp_path / "ada"
    desk.mkdir()
    monkeypatch.chdir(desk)
    assert "due Thu 2021-03-04 17:00 EST" in term.run("publish", NAME)
    run(desk, "fetch", "--exchange", term.home / "exchange")
    notebook = desk / NAME / NOTEBOOK
    notebook.write_text(answered(notebook, HALF))
    checked = run(desk, "check", notebook, code=1).stdout
    for line in ("✓ column_means", "✗ centre", "1 of 2 checks", "Only the visible tests ran"):
        assert line in checked
    receipt = run(desk / NAME, "submit", "--student", "ada").stdout
    for line in ("no answer for centre.", "after the deadline", "ada handed in 01-mean", "sha256"):
        assert line in receipt

    # Another student uses JupyterLab's Assignment List, renames the notebook and keeps a draft.
    lab = tmp_path / "bram"
    lab.mkdir()
    config = (desk / "nbgrader_config.py").read_text() + f"c.Exchange.cache = {str(lab / '.c')!r}\n"
    (lab / "nbgrader_config.py").write_text(config + "c.CourseDirectory.student_id = 'bram'")
    monkeypatch.chdir(lab)
    listing = AssignmentList()
    listing.root_dir = str(lab)
    assert [one["assignment_id"] for one in listing.list_assignments()["value"]] == [NAME]
    assert listing.fetch_assignment("my-course", NAME)["success"]
    (lab / NAME / "final.ipynb").write_text(answered(lab / NAME / NOTEBOOK, RIGHT))
    (lab / NAME / NOTEBOOK).unlink()
    assert listing.submit_assignment("my-course", NAME)["success"]

    assert "2 in the exchange and not collected" in term.run("status")
    term.run("collect", NAME)
    term.run("grade", NAME, "--jobs", 1, *TRUSTED)
    term.mark(2)
    term.run("extend", NAME, "ada", "--until", "2999-01-01")
    assert term.export() == {"ada": ("graded", "6"), "bram": ("graded", "0")}
    assert "ada has until" in term.run("publish", NAME, "--feedback", code=1)
    assert not (term.home / "exchange/my-course/feedback").exists()
    term.run("publish", NAME, "--feedback", "--now")

    assert "Feedback: 01-mean/feedback/" in run(desk, "fetch").stdout
    assert "column_means(X):\\n    return X.mean" in notebook.read_text()
    [work] = listing.list_submitted_assignments()["value"]
    assert work["submissions"][0]["has_exchange_feedback"]
    assert listing.fetch_feedback("my-course", NAME)["success"]
    for folder in (desk, lab):
        [page] = folder.glob(f"{NAME}/feedback/*/*.html")
        assert f"A comment for {folder.name}." in page.read_text()


def test_changing_your_mind_after_grading(term):
    def hand_in(answers):
        (term.home / "in/ada").mkdir(parents=True, exist_ok=True)
        (term.home / "in/ada" / NOTEBOOK).write_text(answered(term.blank, answers))
        term.run("collect", NAME, "in")
        term.run("grade", NAME, "--jobs", 1, *TRUSTED)

    def rethink(by_id, cells):
        by_id["check_column_means"]["metadata"]["nbgrader"]["points"] = 6
        again = by_id["check_centre"]
        again["metadata"]["nbgrader"].update(grade_id="check_centre_again", points=1)

    hand_in(RIGHT)
    term.mark(1.5)
    term.run("feedback", NAME)
    source = term.home / "source" / NAME / NOTEBOOK
    source.write_text(edited(source, rethink))
    assert "the source has changed" in term.run("status")
    preview = term.run("grade", NAME, "--dry-run", "--jobs", 1, *TRUSTED)
    assert "ada" in preview and "9.5" in preview and "8.5" in preview
    assert term.export() == {"ada": ("graded", "9.5")}

    term.run("release", NAME)
    assert term.export() == {"ada": ("changed since grading", "")}
    term.run("grade", NAME, "--jobs", 1, *TRUSTED)
    assert term.export() == {"ada": ("graded", "8.5")}
    assert f"autograder feedback {NAME}" not in term.run("status")  # `grade` has refreshed it
    page = (term.home / "feedback/ada" / NAME / f"{NAME}.html").read_text()
    assert "8.5" in page and "A comment for ada." in page

    hand_in({**HALF, "what_changes": "Something else."})
    assert term.export() == {"ada": ("awaiting manual marks", "7.5")}
    history = term.run("history", NAME, "ada")
    for line in (
        "what_changes manual none -> 1.5",
        "check_centre renamed to check_centre_again; check_centre_again now worth 1, not 4",
        "check_column_means automatic 4 -> 6: regraded",
        "check_centre_again automatic 1 -> 0: graded a new attempt",
    ):
        assert line in history


def test_nbgrader_export_agrees_without_any_command_of_ours_before_it(term):
    folder = term.home / "submitted/ada" / NAME
    folder.mkdir(parents=True)
    (folder / NOTEBOOK).write_text(answered(term.blank, RIGHT))
    (folder / "timestamp.txt").write_text("2021-03-05 12:00:00 UTC")
    term.run("grade", NAME, "--jobs", 1, *TRUSTED)
    term.mark(2)
    subprocess.run([sys.executable, "-m", "nbgrader", "export"], cwd=term.home, check=True)
    [row] = rows_of((term.home / "grades.csv").read_text())
    assert float(row["score"]) == float(term.export()["ada"][1]) == 9
