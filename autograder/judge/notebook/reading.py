"""A submitted file, read as a notebook without trusting any of it.

Not through nbformat, which is slow to import, rejects files that editors write, and invents ids.
"""

import json
from dataclasses import dataclass, field
from typing import Any

from autograder.judge.notebook.pictures import PASTED
from autograder.roles import AUTOMATIC, role_of

MAX_CELLS = 2000
MAX_TEXT = 4 * 2**20  # of all cells together, without outputs and pictures
MAX_SAVED = 5000  # characters of one cell's saved output
LOOKS = {
    b"%PDF": "a PDF",
    b"PK\x03\x04": "a zip archive or an Office document",
    b"<": "a web page",
    b"\x89PNG": "a picture",
    b"\xff\xd8": "a picture",
}


class UnreadableNotebook(Exception):
    """The message completes "<file> ..."."""


@dataclass(frozen=True)
class Written:
    """One cell as the student sent it."""

    cell_type: str
    text: str
    grade_id: str = ""
    id: str = ""
    is_test: bool = False  # by its own metadata
    checksum: str = ""
    attachments: dict[str, Any] = field(default_factory=dict)
    saved: str = ""  # the plain text of the outputs that the file holds for it


def read_cells(content: bytes) -> list[Written]:
    start = content[:200].lstrip()
    for magic, kind in LOOKS.items():
        if start.startswith(magic):
            raise UnreadableNotebook(f"is {kind}, not a notebook")
    if not start:
        raise UnreadableNotebook("is empty")
    try:
        notebook = _table(json.loads(content))
    except (ValueError, RecursionError):
        damaged = start.removeprefix(b"\xef\xbb\xbf").startswith(b"{")
        raise UnreadableNotebook(
            "is cut short or damaged" if damaged else "is not a notebook"
        ) from None
    cells = notebook.get("cells")
    if isinstance(notebook.get("worksheets"), list):  # format 3
        sheets = [_table(sheet).get("cells") for sheet in notebook["worksheets"]]
        cells = [cell for sheet in sheets if isinstance(sheet, list) for cell in sheet]
    if not isinstance(cells, list):
        raise UnreadableNotebook("is not a notebook: it has no cells")
    if len(cells) > MAX_CELLS:
        raise UnreadableNotebook(f"has more than {MAX_CELLS} cells")
    written = [_cell(_table(cell)) for cell in cells]
    if sum(len(PASTED.sub("", cell.text)) for cell in written) > MAX_TEXT:
        raise UnreadableNotebook(f"has more than {MAX_TEXT // 2**20} MB of text and code")
    return written


def _cell(cell: dict[str, Any]) -> Written:
    metadata = _table(cell.get("metadata"))
    about, kind = _table(metadata.get("nbgrader")), cell.get("cell_type")
    text = _text(cell.get("source", cell.get("input"))).replace("\r\n", "\n")
    return Written(
        cell_type=kind if kind in ("code", "raw") else "markdown",
        text=f"# {text}" if kind == "heading" else text,
        grade_id=_text(about.get("grade_id")),
        id=_text(cell.get("id") or metadata.get("id")),  # Colab keeps it in the metadata
        is_test=role_of(metadata, text) in AUTOMATIC,
        checksum=_text(about.get("checksum")),
        attachments={
            _text(name): {_text(mime): _text(data) for mime, data in _table(bundle).items()}
            for name, bundle in _table(cell.get("attachments")).items()
        },
        saved=_saved(cell.get("outputs")) if kind == "code" else "",
    )


def _saved(outputs: object) -> str:
    """Return the start of what a cell printed, and of the values that it showed."""
    text = ""
    for output in map(_table, outputs if isinstance(outputs, list) else []):
        part = _text(output.get("text") or _table(output.get("data")).get("text/plain"))
        if part and output.get("output_type") != "stream":
            part += "\n"
        text += part
        if len(text) > MAX_SAVED:
            return f"{text[:MAX_SAVED]}\n(The rest is not shown.)"
    return text.rstrip("\n")


def _table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _text(value: object) -> str:
    parts = value if isinstance(value, list) else [value]
    text = "".join(part for part in parts if isinstance(part, str))
    return text.encode(errors="replace").decode()
