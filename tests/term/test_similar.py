"""`autograder similar` on small classes. No notebook is run."""

import json
import random
import shutil
from pathlib import Path

import pytest
from authoring import answer, cell, check, locked, notebook, text, written
from classroom import LAB, Room, rows_of, snapshot, without_judges, write_source
from typer.testing import CliRunner

from autograder.cli import app
from autograder.errors import UserError
from autograder.gradebook.book import reading
from autograder.judge.notebook.unpacking import unpack
from autograder.marking.similarity.answers import MAX_ANSWER, Slot
from autograder.marking.similarity.comparison import Comparison, Entry
from autograder.marking.similarity.search import Search, find_similar
from autograder.marking.similarity.side_by_side import MAX_SHOWN

NAMES = ["first", "second", "third"]
METHODS = ["sum", "mean", "min", "max", "std", "clip", "cumsum", "round", "take", "repeat"]


def code(name, seed, lines=8, variable="v"):
    """A function that nobody with another seed writes."""
    chance = random.Random(f"{name} {seed}")
    rows = [
        f"    {variable}{n} = x.{a}({chance.randrange(99)}) {chance.choice('+-*/')} x.{b}()[{n}]"
        for n in range(lines)
        for a, b in [chance.sample(METHODS, 2)]
    ]
    return "\n".join([f"def {name}(x):", *rows, f"    return {variable}0"])


def essay(seed, words=60):
    chance = random.Random(seed)
    return " ".join(f"word{chance.randrange(500)}" for _ in range(words))


def solved(source):
    head, _, body = source.partition("\n")
    return f"{head}\n    ### BEGIN SOLUTION\n{body}\n    ### END SOLUTION"


GIVEN, QUESTION = code("example", "given", 30), essay("question")
CELLS = [locked("setup", GIVEN)]
for name in NAMES:
    CELLS += [answer(name, solved(code(name, "author"))), check(f"t_{name}", 1, f"assert {name}")]
CELLS += [text(QUESTION, "prompt"), written("why", 2, essay("author"))]


def work(seed, **changed):
    return {**{name: code(name, seed) for name in NAMES}, "why": essay(seed), **changed}


def notebook_of(answers, cells=CELLS):
    """A list in place of an answer has the cell's text, and then the cells to add below it."""
    made = []
    for it in cells:
        stub = (
            "YOUR ANSWER HERE" if it.get("id") == "why" else it["source"].partition("\n    ###")[0]
        )
        own = answers.get(it.get("id"), stub)
        own, *added = own if isinstance(own, list) else [own]
        made += [{**it, "source": own}, *added]
    return json.dumps(notebook(made))


class Class(Room):
    def hand_in(self, cells=CELLS, assignment=LAB, **students):
        for student, answers in students.items():
            self.put(student, notebook_of(answers, cells), assignment=assignment)

    def similar(self, *options):
        arguments = [f"--course={self.home}", "similar", LAB, *map(str, options)]
        done = CliRunner().invoke(app, arguments, catch_exceptions=False)
        self.said = done.stderr
        assert done.stdout.startswith("student,other,score,")
        return rows_of(done.stdout)

    def pairs(self, *options):
        return sorted(f"{it['student']} {it['other']}" for it in self.similar(*options))

    def shown(self, most=5):
        with reading(self.course) as book:
            return find_similar(book, LAB, Search(), most).pairs


def new_class(home, cells=CELLS, assignment=LAB, size=12):
    write_source(home, cells, assignment)
    (home / "course_config.py").touch()
    made = Class(home, home.parent)
    made.hand_in(cells, assignment, **{f"s{n}": work(f"{home.name} {n}") for n in range(size)})
    return made


@pytest.fixture
def room(tmp_path, monkeypatch):
    without_judges(monkeypatch)
    return new_class(tmp_path / "now")


def test_an_honest_class_gives_an_empty_list_and_nothing_is_written(room):
    before = snapshot(room.home)
    assert room.similar() == []
    assert "Compared 12 submissions. No pair is unusually alike." in room.said
    assert snapshot(room.home) == before


def test_disguised_and_partial_copies_are_listed_most_alike_first(room):
    head, *rows, last = code("first", "cy", variable="other").split("\n")
    disguised = "\n\n".join([head, "    # my own", *rows[::-1], "    dead = 0", last])
    room.hand_in(ada=work("a"), bob=work("a"), cy=work("cy"), di=work("di", first=disguised))
    room.hand_in(ed=work("ed"), flo=work("flo", why=f"I think {essay('ed').upper()}."))
    rows = room.similar()
    assert rows[0]["student"] == "ada" and room.pairs() == ["ada bob", "cy di", "ed flo"]
    assert {it["student"]: it["shared"] for it in rows[1:]} == {"cy": "first", "ed": "why"}
    scores = [float(it["score"]) for it in rows]
    assert scores == sorted(scores, reverse=True)
    assert "no proof of copying" in room.said
    assert room.pairs("--student", "di") == ["cy di"]
    assert room.pairs("--min-score", scores[0]) == ["ada bob"]


def test_given_text_blank_work_and_what_many_wrote_raise_no_alarm(room):
    pasted = GIVEN.replace("example", "first")
    room.hand_in(
        ada=work("a", first=pasted, why=QUESTION), bob=work("b", first=pasted, why=QUESTION)
    )
    room.hand_in(cy={}, di={})
    room.hand_in(**{f"m{n}": work("many", why=essay(n)) for n in range(20)})
    assert room.pairs() == []


def test_a_large_ring_does_not_make_its_own_work_look_common(room):
    room.hand_in(**{f"h{n}": work(n) for n in range(12)})
    room.hand_in(**{f"r{n}": work("ring", why=essay(f"r{n}")) for n in range(8)})
    rows = room.similar()
    assert len(rows) == 28 and {(it["student"][0], it["ring"]) for it in rows} == {("r", "1")}
    shown = [it for it in room.shown(7) if it.answers]
    assert len({it.label for pair in shown for it in (pair.one, pair.other)}) == 8


@pytest.mark.parametrize("copiers", [1, 20])
def test_copies_of_the_solutions_are_listed_once_each(room, copiers):
    room.hand_in(**{f"c{n:02}": work("author") for n in range(copiers)})
    assert room.pairs() == [f"c{n:02} (solutions)" for n in range(copiers)]


def test_a_renamed_copy_of_the_solutions_code_is_noticed(room):
    room.hand_in(ada=work("a", **{it: code(it, "author", variable="w") for it in NAMES}))
    assert room.pairs() == ["ada (solutions)"]


def test_a_class_of_three_or_fewer(tmp_path):
    room = new_class(tmp_path / "tiny", size=0)
    with pytest.raises(UserError, match="There is no work on lab2"):
        room.run("similar", LAB)
    short = {name: f"def {name}(x):\n    return x.mean(axis=0)" for name in NAMES}
    room.hand_in(ada=short)
    assert room.pairs() == []
    room.hand_in(bob=short, cy=work("c"))
    assert room.pairs() == []
    room.hand_in(bob=work("c"))
    assert room.pairs() == ["bob cy"]
    room.hand_in(ada=work("c"))
    assert room.pairs() == ["ada bob", "ada cy", "bob cy"]


def test_code_is_found_in_added_cells_in_own_files_and_when_broken(room):
    def copier(name, seed):
        room.hand_in(**{f"{name}0": work(seed)})
        return code("first", seed)

    room.hand_in(a1=work("a1", first=["", cell(copier("a", "x"))]))
    room.hand_in(b1=work("b1", why=[essay("b1"), cell(copier("b", "y"))], first=""))
    room.hand_in(c1=work("c1", first="from mine import first"))
    room.put("c1", copier("c", "z"), "mine.py")
    room.hand_in(d1=work("d1", first=copier("d", "w").replace("):", ")") + "\n  ("))
    room.hand_in(e0=work("e0"), e1=work("e1", why=["See below.", text(essay("e0"))]))
    for student in ("s0", "s1"):
        room.put(student, code("helper", 0, 20), "tools.py")
    for student in ("s2", "s3"):
        room.put(student, code("runtime", 0, 20), "autograder.py")
        room.put(student, essay(0, 200), "data.txt")
    assert room.pairs() == ["a0 a1", "b0 b1", "c0 c1", "d0 d1", "e0 e1", "s0 s1"]


def test_one_function_of_a_long_exercise_file(tmp_path):
    room = new_class(tmp_path / "files", [*CELLS, locked("import", "import kit")])
    names = [f"f{n}" for n in range(8)]
    source = "\n\n".join(solved(code(it, "author")) for it in names)
    (room.home / "source" / LAB / "kit.py").write_text(source)
    for n in range(12):
        own = [code(it, 0 if (n, it) == (1, "f3") else n, 12) for it in names]
        room.put(f"s{n}", "\n\n".join(own), "kit.py" if n else "kit (1).py")
    [row] = room.similar()
    assert (row["student"], row["other"], row["shared"]) == ("s0", "s1", "kit.py: f3")


def test_groups_attempts_sections_and_students_who_left(room):
    room.roster(
        'login,name,group,section\nada,"=HYPERLINK(""x"")",G,A\nbob,Bob O,G,A\n'
        "cy,Cy V,,B\ndi,Di W,,C\n",
        f"--groups={LAB}",
    )

    def collect(day, **students):
        name = f"Lab_{{}}_attempt_2021-03-0{day}-12-00-00_lab2.ipynb"
        room.collect({name.format(it): notebook_of(own) for it, own in students.items()})

    collect(1, ada=work("a"), bob=work("a"), cy=work("a"), di=work("d"))
    room.run("excuse", "all", "cy")
    [row] = room.similar()
    assert (row["student"], row["partners"], row["other"]) == ("ada", "bob", "cy")
    assert row["name"].startswith("'=HYPERLINK") and room.shown()[0].other.excused
    assert room.pairs("--section=B") == ["ada cy"] and room.pairs("--section=C") == []
    collect(2, cy=work("c"))
    assert room.pairs() == []
    room.run("prefer", LAB, "cy", 1)
    assert room.pairs() == ["ada cy"]


def test_unreadable_work_is_named_and_a_huge_answer_is_cut(room):
    room.put("ada", '{"cells": [')
    padding = essay("padding", MAX_ANSWER // 4)
    room.hand_in(bob=work("b", why=f"{padding[:50_000]} {essay('now 0')} {padding}"))
    assert room.pairs() == ["bob s0"]
    assert "not compared: ada." in room.said and "long answer was compared: bob." in room.said
    [shown] = room.shown()[0].answers
    assert sum(len(it.text) for it in shown.one) <= MAX_SHOWN
    assert [it.text for it in shown.one if it.kind == "rare"] == [essay("now 0")]
    assert shown.holders == 2 and "gap" in {it.kind for it in shown.one}


def test_a_class_that_wrote_nothing(tmp_path):
    room = new_class(tmp_path / "blank", size=0)
    room.put("ada", "")
    assert room.pairs() == [] and "not compared: ada." in room.said
    room.hand_in(bob={}, cy={}, di={"first": "# nothing", "why": "?"})
    assert room.pairs() == []


def test_a_fault_on_one_submission_leaves_the_rest(room, monkeypatch):
    def fragile(assignment, submission):
        if "odd.py" in submission.files:
            raise RecursionError
        return unpack(assignment, submission)

    monkeypatch.setattr("autograder.marking.similarity.answers.unpack", fragile)
    room.put("s0", "", "odd.py")
    room.hand_in(ada=work("now 3"))
    assert room.pairs() == ["ada s3"] and "not compared: s0." in room.said


def test_those_who_copied_the_solutions_in_two_years_are_no_pair(room, tmp_path):
    earlier = new_class(tmp_path / "2026")
    earlier.hand_in(al=work("author"))
    room.hand_in(ada=work("author"))
    assert room.pairs("--earlier", earlier.home) == ["ada (solutions)"]


def test_a_plain_nbgrader_course(room):
    (room.home / "course_config.py").unlink()
    room.hand_in(ada=work("now 3"))
    assert room.pairs() == ["ada s3"]


def test_an_earlier_year_with_other_names_and_questions(room, tmp_path):
    cells = [it for it in CELLS if "third" not in it.get("id", "")]
    cells[1] = answer("q1", solved(code("first", "old author")))
    earlier = new_class(tmp_path / "2026", cells, "week5")
    write_source(earlier.home, [answer("z", solved(code("z", 0)))])  # now another lab has the name
    old = {name: {"q1": code("first", name), "why": essay(name)} for name in ("al", "re", "id")}
    earlier.hand_in(cells, "week5", **old, twin=old["al"])
    earlier.roster("login,name\nre,Rea Peat\nid,Ida One\n")
    room.roster("login,name\nre,Rea Peat\nid,Somebody Else\n")
    room.hand_in(
        ada=work("a", first=code("first", "id")), re=work("re"), id=work(1, why=essay("id"))
    )
    room.hand_in(bob=work("b", first=code("first", "old author"), second=code("second", "author")))
    before = snapshot(earlier.home)
    expected = ["ada 2026/id", "bob 2026/(solutions)", "id 2026/id"]
    assert room.pairs("--earlier", earlier.home) == expected
    assert "of week5 from 2026" in room.said and "own earlier work: re, s0," in room.said
    assert snapshot(earlier.home) == before


def test_an_earlier_year_of_format_1(tmp_path):
    earlier, home = tmp_path / "2026", tmp_path / "2027"
    shutil.unpack_archive(Path(__file__).parents[1] / "formats/1.zip", earlier)
    shutil.copytree(earlier / "source", home / "source")
    [path] = earlier.glob("submitted/ada/*/*.ipynb")
    document = json.loads(path.read_text())
    document["cells"].append(cell(code("extra", 0, 20)))
    path.write_text(json.dumps(document))
    shutil.copytree(path.parent, home / "submitted/new/01-mean")
    before = snapshot(earlier)
    assert "new,2026/ada," in Room(home, tmp_path).run("similar", "01-mean", "--earlier", earlier)
    assert snapshot(earlier) == before


def test_a_wrong_earlier_folder_is_refused(room, tmp_path):
    write_source(tmp_path / "other", [answer("z", solved(code("z", 0)))], "essay")
    for folder, message in [
        (tmp_path / "nothing", "is not a course"),
        (room.home, "uses this course's gradebook"),
        (tmp_path / "other", "has no assignment like lab2"),
    ]:
        with pytest.raises(UserError, match=message):
            room.run("similar", LAB, "--earlier", folder)


def test_rare_wrong_results_count_and_common_ones_do_not():
    slots = [Slot(LAB, name, True) for name in NAMES]

    def listed(holders):
        entries = [
            Entry(
                {it: code(it.name, n) for it in slots}, dict.fromkeys(slots, f"{max(n, holders)}")
            )
            for n in range(1, 61)
        ]
        comparison = Comparison(entries, [], [])
        return [(it.pair, *it.parts) for it in comparison.matches(comparison.threshold)]

    assert listed(2) == [((0, 1), ("wrong results", None))]
    assert listed(15) == []
