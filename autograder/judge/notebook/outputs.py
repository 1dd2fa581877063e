"""What a cell's run reported, checked before use, and the graded notebook that shows it."""

from collections.abc import Mapping
from typing import Any

import msgspec

from autograder.judge.notebook.rebuilt import Rebuilt
from autograder.records import Record


class Output(msgspec.Struct, tag_field="output_type"):
    """The four kinds of the notebook format follow."""


class Stream(Output, tag="stream"):
    name: str
    text: str


class Error(Output, tag="error"):
    ename: str
    evalue: str
    traceback: list[str]


class Display(Output, tag="display_data"):
    data: dict[str, Any]
    metadata: dict[str, Any] = {}

    def __post_init__(self) -> None:
        # Only JSON types may hold other than text. The round trip refuses arrays and the like.
        data = {
            mime: it
            for mime, it in self.data.items()
            if isinstance(it, str) or mime.endswith("json")
        }
        try:
            self.data, self.metadata = msgspec.json.decode(
                msgspec.json.encode([data, self.metadata])
            )
        except (TypeError, OverflowError, msgspec.MsgspecError):
            self.data, self.metadata = {"text/plain": "(an output that cannot be stored)"}, {}


class Value(Display, tag="execute_result"):
    execution_count: int | None = None


class CellReport(Record, frozen=True):
    """A student process's account of one cell. Anything else is treated as a crash."""

    outputs: list[Stream | Error | Display | Value]
    cut: bool
    sketches: list[bytes] = []  # see `judge/execution/gallery.py`
    error: str = ""
    message: str = ""
    line: str = ""
    exhausted: str = ""
    undefined: list[str] = []  # the names that answers should define, and that are not yet
    shadowed: dict[str, bool] = {}  # see `sandbox/inside/givens.py`
    tools: dict[str, str] = {}  # see `sandbox/inside/tampering.py`
    agreeable: bool = False  # a test cell compared an object that equals anything
    swallowed: bool = False  # its error was shown, but did not end it
    complained: bool = False  # a test cell wrote to stderr
    truth: bool | None = None  # the cell's last value, if it is a verdict
    number: float | None = None  # or if it is a number

    @property
    def last_text(self) -> str | None:
        values = [it.data.get("text/plain") for it in self.outputs if isinstance(it, Value)]
        return values[0] if values else None


def notice(text: str) -> Stream:
    return Stream("stderr", f"[grader] {text}\n")


def write_notebook(rebuilt: Rebuilt, outputs: Mapping[int, list[Any]]) -> bytes:
    """Return the notebook in format 4.5, with the release's metadata, and none of the student's."""
    cells, count = [], 0
    for position, placed in enumerate(rebuilt.cells):
        origin = placed.origin
        cell: dict[str, Any] = {
            "cell_type": placed.cell_type,
            "id": origin.id if origin else f"added-by-student-{position}",
            "metadata": origin.metadata if origin else {},
            "source": placed.text,
        }
        if placed.cell_type == "code":
            if position in outputs:
                count += 1
            cell["execution_count"] = count if position in outputs else None
            cell["outputs"] = [
                msgspec.structs.replace(it, execution_count=count) if isinstance(it, Value) else it
                for it in outputs.get(position, [])
            ]
        elif placed.attachments:
            cell["attachments"] = placed.attachments
        cells.append(cell)
    metadata = rebuilt.notebook.metadata
    return msgspec.json.encode(
        {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    )
