"""What `release` and `demo` say."""

from collections.abc import Iterator

from autograder.authoring.demo import DemoDone, Simulated
from autograder.authoring.release import Released
from autograder.cli.show.batch import summary, version_notes
from autograder.cli.show.words import some
from autograder.grading.batch import Batch


def released(done: Released) -> Iterator[str]:
    questions = [it for it in done.version.version.questions if it.is_graded]
    total = sum(it.points for it in questions)
    automatic = sum(it.points for it in questions if it.is_automatic)
    bonus = (
        f" and {done.bonus:g} a bonus, so the maximum is {total - done.bonus:g}"
        if done.bonus
        else ""
    )
    name = done.version.source.name
    yield f"Released {name}: {total:g} points, {automatic:g} of them automatic{bonus}."
    yield f"  Students get {some(done.files, 30)}."
    yield from (f"  {line}" for line in (*version_notes(done.version), *done.remarks))
    for left in done.leftovers:
        yield from (f"  {path} is not from the source, and stays." for path in left.stayed)
        yield from (f"  {path} differed, and is kept as {copy}." for path, copy in left.moved)


def demo_step(step: Released | Simulated | Batch | DemoDone) -> Iterator[str]:
    match step:
        case Released():
            yield from released(step)
        case Simulated():
            yield f"Grading a simulated class of {step.students}."
        case Batch():
            yield from summary(step)
            yield ""
        case DemoDone():
            yield f"The simulated course is in {step.folder}, and its grades in grades.csv there."
            yield f"Open the class report:  {step.report}"
            yield f"A student's feedback:   {step.feedback}"
