"""The key of a marking sheet's row. It is all that ties the row to the answers that it shows.

A key says when the sheet was made, which answer the row is about and how that was marked then. It
names no student and needs nothing stored, so it outlasts a new roster and a restored gradebook.
"""

import re
from datetime import datetime, timedelta

from autograder.gradebook.facts import NEVER
from autograder.gradebook.marks import Score
from autograder.records import Record, digest

MICROSECOND = timedelta(microseconds=1)
# A letter comes first, or a spreadsheet might take it for a number.
_KEY = re.compile(r"k([0-9a-f]{13})-([0-9a-f]{10})([0-9a-f]{4})")


class Entered(Record, frozen=True):
    """The two cells that a marker fills in."""

    score: float | None = None
    comment: str = ""


class RowKey(Record, frozen=True):
    time: datetime
    answer: str
    state: str

    def __str__(self) -> str:
        return f"k{(self.time - NEVER) // MICROSECOND:013x}-{self.answer}{self.state}"


def read_key(text: str) -> RowKey | None:
    match = _KEY.fullmatch(text)
    return match and RowKey(NEVER + int(match[1], 16) * MICROSECOND, match[2], match[3])


def answer_part(assignment: str, question: str, answer: str) -> str:
    return digest(assignment, question, answer)[:10]


def state_part(shown: Entered) -> str:
    return digest(shown.score and f"{shown.score:.6g}", shown.comment)[:4]


def entered(score: Score) -> Entered:
    """Return what a sheet shows. It leaves out a mark that waits, so that it is typed again."""
    return Entered(None if score.outdated else score.manual, tidy(score.comment))


def tidy(comment: str) -> str:
    return "\n".join(comment.strip().splitlines())
