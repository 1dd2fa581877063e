"""`report --probe`: tries the answers that earned full marks on further inputs. It only reads."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from autograder.course.folder import Course
from autograder.course.source import for_judge
from autograder.errors import UserError
from autograder.gradebook import attempts
from autograder.gradebook.book import reading
from autograder.gradebook.facts import Attempt
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.standings import EXCUSED, Standing, in_section
from autograder.grading.batch import Progress
from autograder.judge.notebook.choosing import Ungradable
from autograder.judge.notebook.unpacking import unpack
from autograder.judge.probing.identical import fingerprint
from autograder.judge.probing.jobs import Finding, Probe, findings
from autograder.judge.probing.plain import with_twins
from autograder.judge.workers.pool import Pool
from autograder.pages.probing import ProbedAnswer
from autograder.pages.works import Works
from autograder.records import Assignment, AutoMark, Submission
from autograder.sandbox.outside.host import obstacle

GONE = "The files that were graded can no longer be read."
Question = tuple[str, str]  # a notebook and a grade id
Key = tuple[Question, str | int]  # with the answer's fingerprint, or else its attempt


def probe_class(
    course: Course, name: str, section: str = "", progress: Progress = lambda done, total: None
) -> list[ProbedAnswer]:
    if why := obstacle():
        raise UserError(
            f"--probe runs students' code, and this host cannot confine it ({why}). "
            "Run it on Linux 5.13 or later, or leave the option out."
        )
    with reading(course) as book:
        reader = Works(book, name)
        assignment = for_judge(course, reader.source, confined=True)
        plan = _Plan(assignment, reader.ledger, in_section(book.standings(name), section))
        with Pool(with_twins(assignment)) as pool:
            for (job, keys), reply in pool.run(plan.jobs()):
                for it in findings(job, reply):
                    plan.found[keys[it.notebook, it.grade_id]] = it
                plan.done += 1
                progress(plan.done, len(plan.students))
    return [
        ProbedAnswer(student, mark.answer, plan.found[key])
        for attempt, mark, key in plan.answers
        for student in plan.students[attempt]
    ]


class _Plan:
    """Which answers there are, and which submission is tried for each."""

    def __init__(
        self, assignment: Assignment, ledger: Ledger, standings: Sequence[Standing]
    ) -> None:
        self.assignment, self.ledger = assignment, ledger
        self.students: dict[Attempt, list[str]] = defaultdict(list)  # a group has one attempt
        for one in standings:
            if one.graded and one.is_current and one.status != EXCUSED:
                self.students[one.graded].append(one.label)
        self.answers: list[tuple[Attempt, AutoMark, Key]] = []
        self.found: dict[Key, Finding] = {}
        self.done = 0  # attempts

    def jobs(self) -> Iterator[tuple[tuple[Probe, dict[Question, Key]], Probe]]:
        sent: set[Key] = set()
        for attempt in self.students:
            result = self.ledger.result(attempt)
            marks = [it for it in (result.marks if result else ()) if _is_full(it)]
            submission = attempts.submission_of(self.ledger, attempt) if marks else None
            keys = self._keys(attempt, submission, marks)
            self.answers += [(attempt, it, keys[it.notebook, it.grade_id]) for it in marks]
            new = {question: key for question, key in keys.items() if key not in sent}
            sent.update(new.values())
            if new and submission:
                job = Probe(tuple(new), submission)
                yield (job, new), job
            else:
                self.found |= {key: Finding(*it, untried=GONE) for it, key in new.items()}
                self.done += 1

    def _keys(
        self, attempt: Attempt, submission: Submission | None, marks: Sequence[AutoMark]
    ) -> dict[Question, Key]:
        try:
            work = unpack(self.assignment, submission) if submission else None
        except Ungradable:
            work = None
        return {
            it: (it, (work and fingerprint(self.assignment, work, *it)) or attempt.id)
            for it in ((mark.notebook, mark.grade_id) for mark in marks)
        }


def _is_full(mark: AutoMark) -> bool:
    passed = bool(mark.outcomes) and all(it.passed or not it.points for it in mark.outcomes)
    return passed and mark.score == mark.max_score > 0
