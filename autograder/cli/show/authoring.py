"""What `release` says."""

from collections.abc import Iterator

from autograder.authoring.release import Released
from autograder.cli.show.batch import version_notes
from autograder.cli.show.words import count, some


def released(done: Released) -> Iterator[str]:
    questions = [it for it in done.version.version.questions if it.is_graded]
    total = sum(it.points for it in questions)
    automatic = sum(it.points for it in questions if it.is_automatic)
    bonus = ""
    if done.bonus:
        bonus = f" and {done.bonus:g} a bonus, so the maximum is {total - done.bonus:g}"
    name = done.version.source.name
    yield f"Released {name}: {total:g} points, {automatic:g} of them automatic{bonus}."
    yield f"  Students get {some(done.files, 30)}."
    if done.was_proved:
        yield "  Nothing has changed since its checks were proved, so they were not run again."
    yield from (f"  {line}" for line in (*version_notes(done.version), *done.remarks))
    for answer, students in done.unasked.items():
        yield (
            f"  {answer} is new to {count(students, 'student')} who handed in. They lose its "
            "points unless they hand in again, or you drop it or give it to all with `adjust`."
        )
    for left in done.leftovers:
        yield from (f"  {path} is not from the source, and stays." for path in left.stayed)
        yield from (f"  {path} differed, and is kept as {copy}." for path, copy in left.moved)
