"""The page on which a marker reads one notebook in formgrader."""

from collections.abc import Mapping
from pathlib import Path

from markupsafe import Markup

from autograder.pages.notebook import sanitiser_for, shown_cells
from autograder.pages.render import TEMPLATES
from autograder.records import Notebook, Result


def marking_page(
    graded: Path,
    given: Path,
    source: Notebook | None,
    result: Result | None,
    remarks: Mapping[str, str],
    head: Markup,
    navigation: Markup,
) -> str:
    """`head` and `navigation` are formgrader's own; its scripts fill in and save the marks."""
    safe = sanitiser_for([given, graded.parent], source)
    marks, notes = (result.marks, result.notes) if result else ((), ())
    return TEMPLATES.get_template("marking.html").render(
        head=head,
        navigation=navigation,
        # Without a result, stock nbgrader graded it, and the tests' outputs are all there is.
        cells=shown_cells(graded, source if result else None, safe),
        sources={cell.grade_id: cell for cell in (source.cells if source else ()) if cell.graded},
        marks={mark.grade_id: mark for mark in marks if mark.notebook == graded.stem},
        notes=[note for note in notes if note.notebook in ("", graded.stem)],
        result=result,
        remarks=remarks,
        markdown=safe.markdown,
    )
