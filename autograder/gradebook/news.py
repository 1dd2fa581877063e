"""What other programs have saved since a gradebook that stays open last looked."""

from typing import Any

import msgspec

from autograder.gradebook.database import Database
from autograder.gradebook.facts import AnyFact, Fact
from autograder.gradebook.results import Summary
from autograder.records import Record


class Position(Record, frozen=True):
    """How far the gradebook had got. Facts and results both get ever higher row ids."""

    schema: int  # VACUUM changes this, and may give the results other row ids
    fact: tuple[Any, ...]  # the last one's id and record
    result: int
    sources: frozenset[tuple[str, str, str]]  # each assignment, with its source's digests


class News(Record, frozen=True):
    facts: list[tuple[str, Fact]]  # with their assignments, oldest first
    results: list[tuple[str, int, Summary]]  # with their assignments and attempts
    sources: set[str]  # the assignments whose stored source has changed


def position(db: Database) -> Position:
    fact = db.execute("SELECT id, record FROM autograder_fact ORDER BY id DESC LIMIT 1").fetchone()
    return Position(
        db.value("PRAGMA schema_version"),
        fact or (0, None),
        db.value("SELECT max(rowid) FROM autograder_grading") or 0,
        frozenset(db.execute("SELECT assignment, inputs, reader FROM autograder_source")),
    )


def between(db: Database, then: Position, now: Position) -> News | None:
    """Return None if the gradebook has not simply grown, as when a backup was copied over it."""
    number, record = then.fact
    is_there = db.value("SELECT record FROM autograder_fact WHERE id = ?", number) == record
    if not is_there or now.schema != then.schema or now.result < then.result:
        return None
    facts = "SELECT assignment, record FROM autograder_fact WHERE id > ? ORDER BY id"
    results = "SELECT assignment, attempt, summary FROM autograder_grading WHERE rowid > ?"
    fact, summary = (msgspec.json.Decoder(it).decode for it in (AnyFact, Summary))
    return News(
        [(name, fact(text)) for name, text in db.execute(facts, [number])],
        [(name, it, summary(text)) for name, it, text in db.execute(results, [then.result])],
        {name for name, _, _ in then.sources ^ now.sources},
    )
