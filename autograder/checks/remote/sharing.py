"""Lets a test and a notebook that cannot reach each other's files see the same ones."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from autograder.sandbox.inside.answers.folders import MAX_FILES, Changes, Folders
from autograder.wire.standard import typed

MAX_RECEIVED = 256 * 2**20  # bytes, in one test
READ_ON_IMPORT = ("matplotlibrc",)  # a library would take these from the working folder


@dataclass
class SharedFolders:
    """The folders of one test: `tmp` holds its `tmp_path`, and `work` is its working folder."""

    roots: dict[str, str]
    shares_work: bool  # whether `work` shows the notebook's own folder
    senders: dict[str, "Share"] = field(default_factory=dict)  # of each file that a notebook sent

    def in_use(self) -> bool:
        return self.shares_work or bool(os.listdir(self.roots["tmp"]))


class Share:
    """One notebook's copy of the shared folders."""

    def __init__(
        self, shared: SharedFolders, ask: Callable[[dict[str, Any]], Any], shows_own: bool
    ) -> None:
        """The folders show the files that a notebook already has only if `shows_own`."""
        self.shared, self.received = shared, 0
        names = ["tmp", "work"] if shared.shares_work else ["tmp"]
        self.folders = Folders({name: shared.roots[name] for name in names})
        self.withheld: Changes = {}
        self.named: set[str] = set()  # texts that the test has passed
        roots, files = ask({"op": "open_folders", "own": shared.shares_work, "send": shows_own})
        self.pairs = [(shared.roots[name], typed(roots[name], str)) for name in names]
        if any(not 8 <= len(theirs) < 1000 for _, theirs in self.pairs):
            raise ValueError("not a folder")
        self.receive(files)

    def outward(self, text: str) -> str:
        """Return a text with the test's folders replaced by the notebook's."""
        if len(text) < 1000:
            self.named.add(os.path.abspath(text))
        for ours, theirs in self.pairs:
            text = text.replace(ours, theirs)
        return text

    def inward(self, text: str) -> str:
        for ours, theirs in self.pairs:
            text = text.replace(theirs, ours)
        return text

    def request(self) -> dict[str, Any]:
        """Return the changes to send. The other notebook's files go only if the test names them."""
        changes = self.withheld | self.folders.changes()
        self.withheld = {
            name: content
            for name, content in changes.items()
            if self.shared.senders.get(name, self) is not self
            and self.folders.path(name) not in self.named
        }
        request: dict[str, Any] = {"files": {k: changes[k] for k in changes.keys() - self.withheld}}
        if (here := os.getcwd()).startswith(self.pairs[0][0]) or (
            here.startswith(self.pairs[-1][0] + os.sep)
        ):
            request["cwd"] = self.outward(here)
        return request

    def receive(self, changes: Any) -> None:
        """Raise `TypeError` or `ValueError` if these are not changes of the shared folders."""
        for name, content in typed(changes, dict).items():
            self.folders.path(typed(name, str))
            typed(content, bytes, bool, type(None))
            self.received += 4096 * name.count("/") + (
                len(content) if type(content) is bytes else 0
            )
        if self.received > MAX_RECEIVED or len(changes) > 2 * MAX_FILES:
            raise ValueError("too many files")
        safe = {k: v for k, v in changes.items() if not k.endswith(READ_ON_IMPORT)}
        self.folders.apply(safe)
        self.shared.senders |= dict.fromkeys(safe, self)
