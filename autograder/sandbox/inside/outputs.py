"""Collects what a cell prints and displays, in the notebook's format."""

import base64
import contextlib
import io
import json
import os
import tempfile
from collections.abc import Callable
from typing import Any

from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher

from autograder.sandbox.inside.noticing import was_denied
from autograder.sandbox.refusals import Refusal

MAX_RICH = 8 * 2**20  # of pictures and HTML in one cell
MAX_OUTPUTS = 1000


class Outputs:
    """The outputs of the running cell, in the notebook format, up to the limits."""

    def __init__(self, note_refusal: Callable[[Refusal], None]) -> None:
        self.note_refusal = note_refusal
        self.pid = os.getpid()
        self.low_level: Any = None  # what C code and other programs write to descriptors 1 and 2
        self.start(0)

    def start(self, text_room: int) -> None:
        self.items: list[dict[str, Any]] = []
        self.text_room, self.rich_room = text_room, MAX_RICH
        self.cut = self.clear_next = False

    def take_descriptors(self) -> None:
        self.pid = os.getpid()
        self.low_level = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115
        for descriptor in (1, 2):
            os.dup2(self.low_level.fileno(), descriptor)

    def drain(self) -> None:
        with contextlib.suppress(OSError):
            if self.low_level and os.fstat(self.low_level.fileno()).st_size:
                data = os.pread(self.low_level.fileno(), self.text_room + 1, 0)
                self.low_level.truncate(0)
                self._text("stdout", text := data.decode(errors="replace"))
                if was_denied(text):
                    self.note_refusal(Refusal.FILE)

    def write(self, name: str, text: str) -> None:
        if os.getpid() != self.pid:  # a child of the notebook's, as in multiprocessing
            os.write(1, text.encode(errors="replace"))
        elif self.text_room:
            self.drain()
            self._text(name, text)
        else:
            self.cut = True

    def add(self, output: dict[str, Any]) -> None:
        self.drain()
        self._clear_if_due()
        size = len(json.dumps(output))
        if size > self.rich_room or len(self.items) >= MAX_OUTPUTS:
            self.cut = True
        else:
            self.rich_room -= size
            self.items.append(output)

    def clear(self) -> None:
        self.text_room += sum(len(part) for item in self.items for part in item.get("text", ()))
        self.items, self.rich_room, self.clear_next = [], MAX_RICH, False

    def finish(self) -> list[dict[str, Any]]:
        self.drain()
        return [{**it, "text": "".join(it["text"])} if "text" in it else it for it in self.items]

    def _clear_if_due(self) -> None:
        if self.clear_next:
            self.clear()

    def _text(self, name: str, text: str) -> None:
        self._clear_if_due()
        kept = text[: self.text_room]
        self.text_room -= len(kept)
        self.cut |= len(kept) < len(text)
        if self.items and self.items[-1].get("name") == name:
            self.items[-1]["text"].append(kept)
        elif kept and len(self.items) < MAX_OUTPUTS:
            self.items.append({"output_type": "stream", "name": name, "text": [kept]})


class CapturedStream(io.TextIOBase):
    encoding = "UTF-8"

    def __init__(self, shell: Any, name: str) -> None:
        self.shell, self.name = shell, name

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text)}")
        if self.name == "stderr" and text:
            self.shell.note_complaint()
        self.shell.outputs.write(self.name, text)
        return len(text)

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 1 if self.name == "stdout" else 2

    def close(self) -> None:
        """Stay open, because later cells still need the stream."""


def _bundle(data: dict[str, Any], metadata: dict[str, Any] | None) -> dict[str, Any]:
    def as_text(value: object) -> str:
        return base64.b64encode(value).decode() if isinstance(value, bytes) else str(value)

    text = json.dumps({"data": data, "metadata": metadata or {}}, default=as_text, skipkeys=True)
    return dict(json.loads(text))


class Publisher(DisplayPublisher):
    shell: Any

    def publish(self, data: Any, metadata: Any = None, *_: Any, **options: Any) -> None:
        name, bundle = (options.get("transient") or {}).get("display_id"), _bundle(data, metadata)
        if options.get("update"):
            for item in self.shell.outputs.items:
                if name and item.get("display") == str(name):
                    item.update(bundle)
        else:
            self.shell.outputs.add({"output_type": "display_data", "display": str(name), **bundle})

    def clear_output(self, wait: bool = False) -> None:
        self.shell.outputs.clear_next = wait
        if not wait:
            self.shell.outputs.drain()
            self.shell.outputs.clear()


class Hook(DisplayHook):
    def write_output_prompt(self) -> None:
        """A notebook has no prompts in its output."""

    def write_format_data(self, format_dict: Any, md_dict: Any = None) -> None:
        shell: Any = self.shell
        shell.outputs.add({"output_type": "execute_result", **_bundle(format_dict, md_dict)})

    def finish_displayhook(self) -> None:
        self._is_active = False
