"""Grades the solution and the blank notebook, to prove an assignment's tests before a release."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field

from msgspec.structs import replace

from autograder.authoring import luck
from autograder.authoring.declared import try_declared
from autograder.authoring.leaks import cells_of
from autograder.authoring.shortcuts import may_need_hidden_part, may_need_pictures
from autograder.judge.notebook.versions import blank, version, worked
from autograder.judge.notebook.visible import visible_part
from autograder.judge.workers.pool import Pool
from autograder.records import Assignment, Graded, Result, Source, Submission


@dataclass
class Findings:
    problems: list[str] = field(default_factory=list)  # any of them stops the release
    remarks: list[str] = field(default_factory=list)


def prove(assignment: Assignment) -> Findings:
    """Keep one core busy, so that a release can prove an assignment on each."""
    source, found = assignment.source, Findings()
    solved = Submission(version(source, worked))
    checks = [cell for cell in cells_of(source) if cell.role == "check"]
    pictures = any(map(may_need_pictures, source.notebooks))
    with Pool(replace(assignment, pictures=pictures), 1) as pool:
        watched = luck.watch(source, pool)
        # With no luck, that run is the proof too, and the search for luck costs no other.
        graded = watched.proof or pool.judge(solved)
        if assignment.has_skeleton and not checks and graded.result.status == "graded":
            found.remarks += _unproved(assignment, graded.result)
        else:
            found.problems += _failures("The solution", graded)
        if found.problems:
            found.problems += luck.on_failure(source, watched, graded.result)
            return found
        unanswered = pool.judge(Submission(version(source, blank))).result
        misjudged, _ = try_declared(source, pool, seeds=1)
        problems, remarks = luck.findings(source, pool, watched, seconds=luck.QUICK)
        found.problems += [*misjudged, *problems]
        found.remarks += [*remarks, *luck.untried(watched, graded.result)]
    if any(map(may_need_hidden_part, checks)):
        with Pool(replace(visible_part(assignment), pictures=pictures), 1) as pool:
            found.problems += _failures("Without the hidden part, the solution", pool.judge(solved))
    _judge_blank(source, unanswered, found)
    return found


def _judge_blank(source: Source, unanswered: Result, found: Findings) -> None:
    if unanswered.status != "graded":
        found.problems.append(f"The blank notebook cannot be graded: {unanswered.reason}")
    roles = {(it.name, cell.grade_id): cell.role for it in source.notebooks for cell in it.cells}
    for mark in unanswered.marks:
        if mark.score:
            text = f"The blank notebook earns {mark.score:g} in {mark.grade_id}"
            passed = ", ".join(repr(it.label) for it in mark.outcomes if it.passed and it.points)
            if roles[mark.notebook, mark.grade_id] == "check":
                found.problems.append(f"{text}. Tighten {passed}, or give it points(0).")
            else:
                found.remarks.append(f"{text}, so everyone does.")


def _unproved(assignment: Assignment, result: Result) -> Iterator[str]:
    failed = [it.grade_id for it in result.marks if it.outcomes and it.score != it.max_score]
    if failed:
        yield (
            f"The source marks no solution in {', '.join(assignment.replaceable)}, so these tests "
            f"could not be proved: {', '.join(failed)}."
        )


def _failures(who: str, graded: Graded) -> list[str]:
    result, found = graded.result, []
    if result.status != "graded":
        found.append(f"{who} cannot be graded: {result.reason}")
    for mark in result.marks:
        for outcome in mark.outcomes:
            if not outcome.passed:
                why = outcome.reason or f"it earns {mark.score:g} of {mark.max_score:g}"
                found.append(f"{who} fails {mark.grade_id}: {why}")
    found += [f"{who}: {note.text}" for note in result.notes if note.attention]
    # What a test says is often only the consequence of an error further up.
    for name, where, error in _first_errors(graded) if found else ():
        if not any(error in text for text in found):
            found.insert(0, f"The first error in {name}.ipynb is in {where}: {error}")
    return found


def _first_errors(graded: Graded) -> Iterator[tuple[str, str, str]]:
    """Yield the notebook, the cell and the text of each graded notebook's first error."""
    for name, content in graded.notebooks.items():
        errors = (
            (cell, output)
            for cell in json.loads(content)["cells"]
            for output in cell.get("outputs", [])
            if output["output_type"] == "error"
        )
        for cell, output in errors:
            start = cell["source"].strip().partition("\n")[0][:60]
            grade_id = cell["metadata"].get("nbgrader", {}).get("grade_id")
            where = grade_id or f"the cell that starts with `{start}`"
            yield name, where, f"{output['ename']}: {output['evalue'][:300]}".rstrip(": ")
            break
