"""What `grade` says when it has finished."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator

from autograder.cli.show.words import count, points
from autograder.gradebook.standings import Standing
from autograder.gradebook.versions import NextVersion
from autograder.grading.batch import Batch
from autograder.records import Result


def version_notes(latest: NextVersion) -> Iterator[str]:
    """Say what the source has that was left out, and what became of changed questions."""
    for name in latest.handout.drafts:
        yield (
            f"{name}.ipynb looks like a draft or a copy, so it is left out. To hand it out, give "
            "it a name and exercises of its own."
        )
    for name in latest.handout.unreleased:
        yield f"{name}.ipynb has not been released, so it counts for nothing until it is."
    for old, new in latest.renamed:
        yield f"{old.name} is now {new.name}, and its marks follow."
    for question, marks in latest.removed:
        yield (
            f"{question.name} is gone. What staff gave for it ({count(marks, 'answer')}) is set "
            f"aside, and returns if it does. If it was renamed: --renamed {question.name}=NEW"
        )


def _with_results(batch: Batch) -> Iterator[tuple[Standing, Result]]:
    for one in batch.standings:
        if one.is_current and one.graded and one.graded.id in batch.results:
            yield one, batch.results[one.graded.id]


def summary(batch: Batch) -> Iterator[str]:
    yield from version_notes(batch.version)
    unchanged = len(batch.results) - len(batch.graded)
    also = f", {unchanged} unchanged" if unchanged > 0 else ""
    yield f"{batch.assignment}: graded {len(batch.graded)}{also}."
    automatic = [
        [it for it in one.scores if it.question.is_automatic]
        for one, result in _with_results(batch)
        if result.status == "graded"
    ]
    if automatic:
        scores = [sum(it.automatic or 0 for it in own) for own in automatic]
        counted = [it for it in automatic[0] if not (it.ruling and it.ruling.kind == "drop")]
        yield (
            f"Automatic points out of {sum(it.question.points for it in counted):g}: "
            f"mean {statistics.mean(scores):.1f}, median {statistics.median(scores):.1f}, "
            f"lowest {min(scores):.1f}, highest {max(scores):.1f}."
        )
    counts = Counter(one.status for one in batch.standings)
    yield "Students: " + ", ".join(f"{n} {status}" for status, n in counts.most_common()) + "."

    trouble, repairs = defaultdict(list), []  # one fault of a check is every student's
    for one, result in _with_results(batch):
        for problem in _problems(one, result, one.label in batch.settled):
            trouble[problem].append(one.label)
        if one.graded and one.graded.id in batch.graded:
            repairs += [f"  {one.label}: {it.text}" for it in result.notes if not it.attention]
    if repairs:
        yield "\nRepairs and notes:"
        yield from repairs
    yield "\nNeeds attention:" if trouble else "Nobody needs attention."
    for problem, students in trouble.items():
        yield f"  {', '.join(students)}: {problem}"


def _problems(one: Standing, result: Result, settled: bool) -> Iterator[str]:
    if one.score is None and result.status == "needs review":
        yield f"{result.status}: {result.reason} Settle that with `autograder adjust`."
    elif one.score is None:
        yield f"{result.status}: {result.reason}"
    yield from (note.text for note in result.notes if note.attention and not settled)
    for it in one.scores:
        name = it.question.name
        if it.outdated and it.automatic is None:
            yield f"The answer to {name} may have changed since it was marked."
        elif it.outdated:
            yield f"The mark that staff set for {name} was about another attempt or score."
        elif (it.manual or 0) > it.question.points:
            yield f"The manual mark for {name} is above its points."


def changes(batch: Batch) -> Iterator[str]:
    """For a dry run: say whose marks would change, and by how much."""
    yield from version_notes(batch.version)
    changed = students = 0
    for one, result in _with_results(batch):
        students += 1
        old, new = batch.before.get(one.label), {it.question.key: it.points for it in one.scores}
        moved = [
            f"{batch.titles[key]} {points(old.get(key))} -> {points(new.get(key))}"
            for key in batch.titles
            if old and old.get(key) != new.get(key)
        ]
        waiting = [it.question.name for it in one.scores if it.outdated]
        if old is not None and not moved and not waiting:
            continue
        changed += 1
        was, now = (sum(filter(None, values.values())) for values in (old or {}, new))
        moved += [f"{name} would wait for confirmation" for name in waiting]
        if one.score is None:
            yield f"  {one.label}: {result.status}: {result.reason}"
        elif old is None:
            yield f"  {one.label}: not graded -> {now:.4g}"
        else:
            yield f"  {one.label}: {was:.4g} -> {now:.4g} ({now - was:+.4g}): {', '.join(moved)}"
    most = batch.standings[0].max_score
    if batch.before and most != batch.max_before:
        yield f"The maximum would go from {batch.max_before:g} to {most:g}."
    yield (
        f"{batch.assignment}: the marks of {changed} of {students} would change, before late "
        "penalties. Nothing was written."
    )
