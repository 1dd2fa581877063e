"""A student's feedback on one notebook."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from autograder.checks.panel import Finding, findings
from autograder.pages.notebook import sanitiser_for, shown_cells
from autograder.pages.render import TEMPLATES
from autograder.pages.work import ShownQuestion, Work
from autograder.records import Notebook, Record

MAX_FIXES = 3


class Fix(Record, frozen=True):
    """One cause of lost points."""

    questions: tuple[ShownQuestion, ...]
    blank: bool = False
    hint: str = ""  # of a known mistake
    finding: Finding | None = None

    @property
    def lost(self) -> float:
        return sum(question.lost for question in self.questions)


def feedback_page(
    course: str,
    assignment: str,
    source: Notebook,
    work: Work,
    given: Path,
    site: Mapping[str, Any] = {},
) -> str:
    """The notebook's text may show pictures from the folder of `given` files.

    `site` makes it a page of the site, with `extras` to put at the top and under each question.
    """
    work = _for_student(work)
    safe = sanitiser_for([given, *work.folders[1:]], source)
    cells = []
    if work.folders and work.score is not None:
        cells = shown_cells(work.folders[0] / f"{source.name}.ipynb", source, safe)
    questions = [question for question in work.questions if question.notebook == source.name]
    comments = {
        grade_id: safe.markdown(text)
        for (notebook, grade_id), text in work.comments.items()
        if notebook == source.name
    }
    fixes = _fixes(questions)
    return TEMPLATES.get_template("feedback.html").render(
        {"extras": {}, **site},
        markdown=safe.markdown,
        course=course,
        assignment=assignment,
        notebook=source.name,
        work=work,
        notes=[note for note in work.notes if note.notebook in ("", source.name)],
        questions={question.cell.grade_id: question for question in questions},
        fixes=fixes[:MAX_FIXES],
        more=len(fixes[MAX_FIXES:]),
        cells=cells,
        comments=comments,
    )


def _for_student(work: Work) -> Work:
    """Take out all that is for staff, so that no change to a template can show it."""
    questions = []
    for question in work.questions:
        outcomes = tuple(outcome.for_student() for outcome in question.outcomes)
        cell = replace(question.cell, source="", worked="", scheme="")
        mark = question.mark and replace(question.mark, outcomes=outcomes)
        questions.append(replace(question, cell=cell, mark=mark))
    reason = "" if work.status == "grader error" else work.reason
    return replace(work, questions=tuple(questions), reason=reason)


def _helpfulness(finding: Finding) -> tuple[bool, bool]:
    """A visible test gives its whole reason, and a hidden one a hint at most."""
    outcome = finding.outcome
    is_explained = bool(outcome.reason or outcome.error or outcome.hint)
    return is_explained and not outcome.hidden, bool(outcome.hint)


def _fixes(questions: Sequence[ShownQuestion]) -> list[Fix]:
    """Return the costliest first. An error that breaks several exercises is one thing to fix."""
    fixes: dict[object, Fix] = {}
    for question in questions:
        if not question.lost or question.outstanding or question.bonus:
            continue
        failed = [found for found in findings(question.outcomes) if found.verdict == "failed"]
        finding = max(failed, key=_helpfulness, default=None)
        cause: object = question.key
        if question.reason:
            cause, fix = question.reason, Fix(())
        elif question.blank:
            cause, fix = "blank", Fix((), blank=True)
        elif question.mark and question.mark.hint:
            fix = Fix((), hint=question.mark.hint)
        else:
            fix = Fix((), finding=finding)
            if finding and finding.outcome.line:
                cause = (finding.outcome.error, finding.outcome.line)
        fix = fixes.get(cause, fix)
        fixes[cause] = replace(fix, questions=(*fix.questions, question))
    return sorted(fixes.values(), key=lambda fix: -fix.lost)
