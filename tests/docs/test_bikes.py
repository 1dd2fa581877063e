"""The starter assignment on tables and plain Python judges answers that it has never seen."""

import json

import pytest
from harness import Lab, autograder, flagged, scores
from student.handout import errors, run_all, shown

from autograder.authoring.init import init
from autograder.authoring.release import folders
from autograder.course.files import write_folder

NAME = "02-bikes"
RIGHT = {
    "tidy": """
def tidy(log):
    table = log.copy()
    table.start = pd.to_datetime(table.start)
    table["station"] = table["station"].apply(lambda name: name.strip().title())
    return table.dropna(subset=["minutes"])
""",
    "summarise": """
def summarise(rides):
    table = rides.groupby("station").minutes.agg(["count", "mean"]).reset_index()
    return table.rename(columns={"count": "rides", "mean": "mean_minutes"}).sort_values("rides")
""",
    "save_summary": """
def save_summary(summary, path):
    table = summary.sort_values("station").sort_values("rides", ascending=False, kind="stable")
    table.to_csv(str(path), index=False)
""",
    "per_hour": """
per_hour = log.groupby(pd.to_datetime(log.start).dt.hour)["start"].count()
figure, axes = plt.subplots()
axes.plot(per_hour, "o-")
axes.set(xlabel="Hour", ylabel="Rides")
plt.show()
""",
    "park_all": """
def park_all(dock, bikes):
    for bike in bikes:
        try:
            dock.park(bike)
            print(bike + " parked")
        except DockFull:
            print(bike + " turned away")
""",
    "docks.py": """
from collections import deque
class DockFull(Exception):
    pass
class Dock:
    def __init__(self, capacity):
        self.room, self.queue = capacity, deque()
    def park(self, bike):
        if len(self) >= self.room:
            raise DockFull("full")
        self.queue.append(bike)
    def take(self):
        if len(self):
            return self.queue.popleft()
    def __len__(self):
        return len(self.queue)
def gaps(times):
    times = iter(times)
    last = next(times, None)
    for time in times:
        yield time - last
        last = time
""",
}
# The check, the answer, a text of it, what replaces that text, and a part of the hint.
SLIPS = [
    ("tidy", "tidy", 'subset=["minutes"]', "", "rider is unknown"),
    ("tidy", "tidy", "log.copy()", "log", "caller's table"),
    ("summarise", "summarise", ".reset_index()", "", "reset_index"),
    ("save_summary", "save_summary", ", index=False", "", "extra column"),
    ("per_hour", "per_hour", "log.groupby", 'log.dropna(subset="minutes").groupby', "finished"),
    ("Dock", "docks.py", "popleft", "pop", "came last"),
    ("gaps", "docks.py", "        last = time\n", "", "from the first time"),
    ("gaps", "docks.py", "iter(times)", "iter(list(times))", "end of the feed"),
    ("park_all", "park_all", "except DockFull", "except", "every exception"),
]


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    init(folder := tmp_path_factory.mktemp("starter"))
    with Lab(folder, NAME).judging() as lab:
        yield lab


def work(lab, answers):
    notebook = json.dumps(lab.notebook(solved=False, **answers))
    return {f"{NAME}.ipynb": notebook.encode(), "docks.py": answers["docks.py"].encode()}


def test_other_right_answers_earn_every_automatic_point(lab):
    graded = lab.grade(files=work(lab, RIGHT))
    assert sum(scores(graded).values()) == 22 and not flagged(graded)


@pytest.mark.parametrize(("name", "answer", "old", "new", "hint"), SLIPS)
def test_a_slip_gets_its_hint_and_costs_nothing_else(lab, name, answer, old, new, hint):
    marks = lab.grade(files=work(lab, RIGHT | {answer: RIGHT[answer].replace(old, new)}))
    [lost] = [it for it in marks.result.marks if it.outcomes and it.score < it.max_score]
    assert lost.grade_id == f"check_{name}" and hint in lost.hint


@pytest.mark.parametrize(("answered", "sign"), [(False, "✗"), (True, "✓")])
def test_run_all_shows_every_check(lab, tmp_path, answered, sign):
    released, _ = folders(lab.assignment)
    write_folder(tmp_path / NAME, released | (work(lab, RIGHT) if answered else {}))
    ran = run_all(tmp_path / NAME / f"{NAME}.ipynb")
    checks = [shown(it)[0] for it in ran.values() if it.source.startswith("%%check")]
    assert errors(ran) == [] and checks == [sign] * 7


@pytest.mark.slow
def test_the_audit_is_clean(lab):
    assert "Each mistake loses points" in autograder(lab.folder, "audit", NAME)
