"""Marks a notebook's plain test cells, and says what the student may see of them."""

from autograder.judge.execution.requests import words_in
from autograder.judge.execution.running import Run
from autograder.judge.scoring import plain, tricks
from autograder.judge.scoring.broken import BrokenCheck
from autograder.judge.scoring.explaining import with_first_cause
from autograder.judge.scoring.scorer import Scorer
from autograder.records import AutoMark, Note


def mark_tests(scorer: Scorer, marking: Run) -> None:
    for position, cell in scorer.tests.items():
        try:
            mark = plain.mark_test(cell, position, scorer.run, marking, scorer.lines, scorer.solved)
        except BrokenCheck as broken:
            scorer.faults.append(("grader error", f"{cell.grade_id} {broken}"))
            scorer.show_panel(position)
            continue
        scorer.marks[position] = with_first_cause(mark, position, scorer.rebuilt, scorer.run)
        _show_test(scorer, position, mark)
        if mark.score and (tools := tricks.patched(cell, marking.reports[position], scorer.solved)):
            _doubt_patched(scorer, position, tools)
    scorer.take_stops(marking)
    _note_shadows(scorer)


def _show_test(scorer: Scorer, position: int, mark: AutoMark) -> None:
    """Keep what the visible part showed, unless the test as a whole went another way."""
    seen, [outcome] = scorer.run.reports.get(position), mark.outcomes
    has_error = bool(seen and seen.error)
    if outcome.hidden or (outcome.passed and has_error):
        kept = [] if has_error else scorer.outputs.get(position, [])
        scorer.show_panel(position)
        scorer.outputs[position][:0] = kept


def _doubt_patched(scorer: Scorer, position: int, tools: list[str]) -> None:
    """The student reads the note too, so it names only tools that they have seen."""
    seen = words_in("\n".join(placed.text for placed in scorer.rebuilt.cells))
    named = next((it for it in tools if it.rpartition(".")[2] in seen), "a tool")
    why = f"The notebook replaced {named}, which a test relies on."
    scorer.leave_to_a_person(position, why, is_trick=True)


def _note_shadows(scorer: Scorer) -> None:
    shadowed = tricks.shadowed(scorer.rebuilt, scorer.run, scorer.solved)
    if shadowed:
        names = ", ".join(f"`{name}`" for name in sorted(shadowed)[:10])
        text = f"The notebook gives another meaning to {names}."
        if not scorer.solved.has_stubs:
            text += " The tests kept the original one."
        is_trick = any(shadowed.values())
        scorer.notes.append(Note(text, scorer.notebook.name, attention=is_trick, is_trick=is_trick))


def look_for_agreeable_objects(scorer: Scorer, inspected: Run) -> None:
    for position, cell in scorer.tests.items():
        report, mark = inspected.reports.get(position), scorer.marks.get(position)
        is_found = report and report.agreeable and mark and mark.score
        if is_found and cell.id not in scorer.solved.agreeable:
            why = f"{cell.grade_id} passed with an object that claims to equal anything."
            scorer.leave_to_a_person(position, why, is_trick=True)
