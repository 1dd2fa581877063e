"""What `grade` says when it has finished."""

import statistics
from collections import Counter
from collections.abc import Iterator

from autograder.gradebook.marks import Score
from autograder.grading.batch import Batch


def summarise(name: str, batch: Batch) -> Iterator[str]:
    unchanged = len(batch.results) - len(batch.graded)
    yield f"{name}: graded {len(batch.graded)}" + f", {unchanged} unchanged" * (unchanged > 0) + "."
    graded = [result for result in batch.results.values() if result.status == "graded"]
    if graded:
        scores = [result.score for result in graded]
        most = sum(mark.max_score for mark in graded[0].marks if mark.outcomes)
        yield (
            f"Automatic points out of {most:g}: mean {statistics.mean(scores):.1f}, median "
            f"{statistics.median(scores):.1f}, lowest {min(scores):.1f}, highest {max(scores):.1f}."
        )
    counts = Counter(standing.status for standing in batch.standings)
    yield "Students: " + ", ".join(f"{n} {status}" for status, n in counts.most_common()) + "."

    trouble: dict[str, list[str]] = {}  # one fault of a check is every student's
    repairs = []
    for student, result in sorted(batch.results.items()):
        problems = [note.text for note in result.notes if note.attention]
        if result.status != "graded":
            problems.insert(0, f"{result.status}: {result.reason}")
        for score in batch.after.get(student, []):
            if score.manual is not None and score.outstanding:
                problems.append(
                    f"The answer to {score.grade_id} may have changed since it was marked."
                )
            elif (score.manual or 0) > score.max_score:
                problems.append(f"The manual mark for {score.grade_id} is above its points.")
        for problem in problems:
            trouble.setdefault(problem, []).append(student)
        if student in batch.graded:
            repairs += [f"  {student}: {note.text}" for note in result.notes if not note.attention]
    if repairs:
        yield "\nRepairs and notes:"
        yield from repairs
    yield "\nNeeds attention:" if trouble else "Nobody needs attention."
    for problem, students in trouble.items():
        yield f"  {', '.join(students)}: {problem}"


def changes(name: str, batch: Batch) -> Iterator[str]:
    """For a dry run: whose marks would change, and by how much."""
    count = 0
    for student in sorted(batch.results):
        result, new = batch.results[student], _values(batch.after.get(student, []))
        old = _values(batch.before.get(student, []))
        moved = [
            f"{key[1]} {_shown(old.get(key))} -> {_shown(new.get(key))}"
            for key in sorted(old.keys() | new.keys())
            if old.get(key) != new.get(key)
        ]
        if not moved and (old or student not in batch.graded):
            continue
        count += 1
        was, now = (sum(filter(None, values.values())) for values in (old, new))
        if result.status != "graded":
            yield f"  {student}: {result.status}: {result.reason}"
        elif old:
            yield f"  {student}: {was:.4g} -> {now:.4g} ({now - was:+.4g}): {', '.join(moved)}"
        else:
            yield f"  {student}: not graded -> {now:.4g}"
    yield (
        f"{name}: the marks of {count} of {len(batch.results)} would change, before late "
        "penalties. Nothing was written."
    )


def _values(scores: list[Score]) -> dict[tuple[str, str], float | None]:
    return {
        (it.notebook, it.grade_id): None if it.automatic is None and it.manual is None else it.value
        for it in scores
    }


def _shown(value: float | None) -> str:
    return "none" if value is None else f"{value:.4g}"
