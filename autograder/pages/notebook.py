"""A graded notebook's cells, ready to go on a page."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from markupsafe import Markup

from autograder.pages import markup
from autograder.pages.markup import PICTURES, Sanitiser, data_address
from autograder.pages.maths import definitions_in
from autograder.records import Cell, Notebook, Record, Role
from autograder.roles import ANSWERS, AUTOMATIC, GRADED, role_of


class Shown(Record, frozen=True):
    """One cell. Its HTML is safe."""

    cell_type: str
    source: Markup
    outputs: tuple[Markup, ...] = ()
    grade_id: str = ""
    answer: bool = False  # the student was asked to fill it in
    task: bool = False
    points: float | None = None  # None if it carries no mark
    file: str = ""  # the exercise file that it stands for
    untouched: bool = False  # an answer that is as it was handed out

    @property
    def by_hand(self) -> bool:
        return self.points is not None and (self.answer or self.task)


def sanitiser_for(folders: Sequence[Path], source: Notebook | None) -> Sanitiser:
    cells = source.cells if source else ()
    texts = (cell.released for cell in cells if cell.cell_type == "markdown")
    return Sanitiser(folders, definitions_in(text for text in texts if "\\" in text))


def shown_cells(path: Path, source: Notebook | None, safe: Sanitiser) -> list[Shown]:
    """Return the cells of a graded notebook, or none if it cannot be read.

    Given the `source`, read-only cells have its released text whatever the file holds, and every
    question appears, even one that was added after the notebook was graded.
    """
    cells = read_graded(path)
    return show(list(_as_released(cells, source)) if source and cells else cells, source, safe)


def read_graded(path: Path) -> list[Any]:
    """Return the cells of a graded notebook as its file has them."""
    try:
        return list(json.loads(path.read_bytes())["cells"])
    except (OSError, ValueError, KeyError):
        return []


def show(cells: Sequence[Any], source: Notebook | None, safe: Sanitiser) -> list[Shown]:
    stubs = {it.grade_id: it for it in (source.cells if source else ()) if it.role in ANSWERS}
    return [_show(cell, safe, stubs) for cell in cells]


def _as_released(cells: list[Any], source: Notebook) -> Iterator[dict[str, Any]]:
    awaited = {cell.grade_id: cell for cell in source.cells if cell.grade_id}
    for cell in cells:
        about = cell.get("metadata", {}).get("nbgrader", {})
        own = awaited.pop(about.get("grade_id"), None)
        if own is None:  # not a question, or no longer one
            if _role(cell) not in (*AUTOMATIC, "task"):
                yield {**cell, "metadata": {}}
        elif own.role not in ANSWERS:
            # A check's result comes from its mark, and a hidden assert's traceback quotes it.
            public = own.role != "check" and own.source == own.released
            outputs = cell.get("outputs", []) if public else []
            yield {**cell, "metadata": own.metadata, "source": own.released, "outputs": outputs}
        else:
            yield {**cell, "metadata": own.metadata}
    for own in awaited.values():
        if own.graded:
            yield {"cell_type": own.cell_type, "metadata": own.metadata, "source": own.released}


def _show(cell: dict[str, Any], safe: Sanitiser, stubs: Mapping[str, Cell]) -> Shown:
    kind, text = cell["cell_type"], _text(cell.get("source"))
    about = cell.get("metadata", {}).get("nbgrader", {})
    if kind == "markdown":
        files = _mapping(cell.get("attachments")).items()
        source = safe.markdown(text, {name: _picture(_mapping(data)) for name, data in files})
    else:
        source = markup.code(text) if kind == "code" else markup.plain(text)
    outputs = (_output(_mapping(output), safe) for output in cell.get("outputs", []))
    role, stub = _role(cell), stubs.get(about.get("grade_id", ""))
    return Shown(
        kind,
        source,
        tuple(filter(None, outputs)),
        about.get("grade_id", ""),
        answer=role in ANSWERS,
        task=role == "task",
        points=float(about.get("points") or 0) if role in GRADED else None,
        file=stub.file if stub else "",
        untouched=stub is not None and text.split() == stub.released.split(),
    )


def _role(cell: dict[str, Any]) -> Role:
    return role_of(cell.get("metadata", {}), _text(cell.get("source")))


def _output(output: Mapping[str, Any], safe: Sanitiser) -> Markup:
    if output.get("output_type") == "stream":
        style = "stderr" if output.get("name") == "stderr" else ""
        return _block(_text(output.get("text")), style)
    if output.get("output_type") == "error":
        summary = f"{_text(output.get('ename'))}: {_text(output.get('evalue'))}"
        trace = _block(_text(output.get("traceback"), "\n"))
        return Markup('<details class="error"><summary>{}</summary>{}</details>').format(
            markup.plain(markup.shorten(summary.rstrip(": "), 300)), trace
        )
    data = _mapping(output.get("data"))
    if picture := _picture(data):
        return Markup('<img class="figure" alt="Figure" src="{}">').format(safe.picture(picture))
    if "application/vnd.jupyter.widget-view+json" in data:
        return _block("(An interactive widget, which works only in Jupyter.)", "quiet")
    rich = Markup()
    # scikit-learn's diagrams and interactive plots are nothing without their styles and scripts.
    if "text/html" in data and "<script" not in (html := _text(data["text/html"])):
        rich = safe.html(html)
    elif "text/markdown" in data or "text/latex" in data:
        rich = safe.markdown(_text(data.get("text/markdown") or data.get("text/latex")))
    if rich.strip():
        return Markup('<div class="prose">{}</div>').format(rich)
    return _block(_text(data.get("text/plain")))


def _picture(data: Mapping[str, Any]) -> str:
    for kind in PICTURES.values():
        if content := _text(data.get(kind)):
            if kind == "image/svg+xml" and "<" in content:
                return data_address(kind, content.encode())
            return f"data:{kind};base64,{''.join(content.split())}"
    return ""


def _block(text: str, kind: str = "") -> Markup:
    shown = markup.plain(text.rstrip())
    return Markup('<pre class="{}">{}</pre>').format(kind, shown) if shown else Markup()


# A student's code chose the types in its outputs, so none is taken on trust.
def _text(value: object, between: str = "") -> str:
    parts = value if isinstance(value, list) else [value]
    text = between.join(part for part in parts if isinstance(part, str))
    return text.encode(errors="replace").decode()


def _mapping(value: object) -> Mapping[str, Any]:
    return value if isinstance(value, dict) else {}
