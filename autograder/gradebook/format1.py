"""Converts a gradebook of format 1 to facts.

Format 1 kept marks only in nbgrader's tables, under each student's id, and a separate copy of the
work and its marks for each member of a group.
"""

import itertools
import json
import sqlite3
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from autograder.course import source as sources
from autograder.course.exercises import with_exercises
from autograder.course.files import read_submission, walk
from autograder.course.folder import Course
from autograder.gradebook import attempts, facts, submitted
from autograder.gradebook.database import Database, from_stored
from autograder.gradebook.facts import NEVER, Attempt, Mark, Owner
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.marks import automatic_of
from autograder.gradebook.nbgrader_rows import NAMES, POINTS, default_key
from autograder.gradebook.renames import places
from autograder.gradebook.results import Summary, automatic_scores, doubted
from autograder.gradebook.students import Students
from autograder.lms.people import Person
from autograder.records import SECRET, Note, Record, Result, Source, Status, digest
from autograder.roles import role_of

BY = facts.EARLIER_FORMAT
TABLES = "cause master result history parked alias unlisted match attempt holding extension seen"
TRIGGERS = "auto_score manual_score extra_credit late_submission_penalty"
ABOUT_THE_STUDENT = ("extension", "identity")  # kinds of history; the rest is about their work


class _Attempt(Record, frozen=True):
    id: int
    sender: str
    person: str
    system: str
    files: str
    content: str
    has_notebook: bool
    stamp: str = ""
    time: datetime | None = None
    supplied: datetime | None = None
    late: bool | None = None
    serial: int = 0
    address: str = ""
    notebooks: tuple[str, ...] = ()
    preferred: int = 0  # over the attempts up to this id


class _Holding(Record, frozen=True):
    attempts: tuple[int, ...]
    counted: int
    time: datetime | None = None
    secret: str = ""


class _Score(Record, frozen=True):
    notebook: str
    grade_id: str
    score: float | None
    max_score: float
    answer: str = ""
    fingerprint: str = ""


class _Result(Record, frozen=True):
    """A `Result` without its tests, which are most of it."""

    status: Status
    marks: tuple[_Score, ...] = ()
    notes: tuple[Note, ...] = ()


class _Seen(Record, frozen=True):
    answer: str
    mark: float | None
    comment: str


class _SheetRow(Record, frozen=True):
    notebook: str
    grade_id: str
    seen: dict[str, _Seen]


def assignments(db: Database) -> list[str]:
    tables = ("master", "attempt", "extension", "result", "parked")
    query = " UNION ".join(f"SELECT assignment FROM autograder_{table}" for table in tables)
    return [name for (name,) in db.execute(query)]


def unconverted(course: Course) -> dict[str, str]:
    """Return, for each kind of edit, which of nbgrader's rows this module leaves to `edits`."""
    without = "(a.name, {}.student_id) NOT IN (SELECT assignment, student FROM autograder_{})"
    return {
        "student": "0",
        "due": "0" if course.native else "1",
        "graded": without.format("r", "result"),
        "extension": without.format("r", "extension"),
        "mark": without.format("s", "result"),
        "comment": without.format("s", "result"),
    }


def drop_tables(db: Database) -> None:
    for column in TRIGGERS.split():
        db.execute(f"DROP TRIGGER IF EXISTS autograder_log_{column}")
    for table in TABLES.split():
        db.execute(f"DROP TABLE autograder_{table}")


def convert_students(db: Database, students: Students) -> None:
    ids = defaultdict(list)
    for label, kind, value in db.execute("SELECT * FROM autograder_alias ORDER BY rowid"):
        ids[label].append((kind, value))
    rows = db.execute("SELECT student, sender, assignment FROM autograder_unlisted")
    made_up = {label: (sender, scope) for label, sender, scope in rows}
    query = "SELECT id, first_name, last_name, email FROM student ORDER BY id"
    for label, first, last, email in db.execute(query).fetchall():
        own: list[Any] = [("email", email), *ids[label]] if email else ids[label]
        about: dict[str, Any] = {"origin": "roster" if ids[label] else "nbgrader"}
        if label in made_up:
            sender, scope = made_up[label]
            kind, _, value = sender.partition(":")
            own = [("label" if kind in ("account", "attempt") else kind, value)]
            about = {"origin": "download", "sender": sender, "scope": scope}
        person = Person(first or "", last or "", tuple(dict.fromkeys(own)))
        students.create(label, person=person, by=BY, **about)


def convert_assignment(ledger: Ledger, students: Students, details: bool) -> None:
    conversion = _Conversion(ledger, students, details)
    source = conversion.source()
    conversion.attempts()
    conversion.folders()
    if source:
        conversion.results(source)
    conversion.marks()
    conversion.extensions()
    conversion.sheets()
    if details:
        conversion.history()


class _Conversion:
    def __init__(self, ledger: Ledger, students: Students, details: bool) -> None:
        self.ledger, self.students, self.details = ledger, students, details
        self.course, self.name = ledger.course, ledger.name
        self.graded: dict[str, Attempt] = {}  # the attempt that a student's result is about

    def rows(self, columns: str, table: str) -> sqlite3.Cursor:
        # Asked this way, SQLite need not copy the large records in order to sort them.
        ids = f"SELECT rowid FROM autograder_{table} WHERE assignment = ?"
        query = f"SELECT {columns} FROM autograder_{table} WHERE rowid IN ({ids}) ORDER BY rowid"
        return self.ledger.db.execute(query, [self.name])

    def key(self, label: str) -> int:
        student = self.students.called(label) or self.students.create(label, origin="expected")
        return student.key

    def source(self) -> Source | None:
        for (record,) in self.rows("record", "master"):
            source = msgspec.json.decode(record, type=Source)
            source = replace(source, notebooks=tuple(map(with_exercises, source.notebooks)))
            # Format 1 did not note the data files. The release has them as they last were.
            folder = self.course.path("release", self.name)
            if not folder.is_dir():
                folder = self.course.path("source", self.name)
            files = sources.given_files(self.course, folder) if folder.is_dir() else {}
            fingerprint = sources.source_fingerprint(source, files)
            notebooks = tuple(notebook.name for notebook in source.notebooks)
            is_unedited = self._is_unedited(source, files)
            questions = tuple(place.question for place in places(source))
            self.ledger.add(facts.Version(fingerprint, notebooks, questions, by=BY))
            inputs = (
                sources.inputs_digest(self.course, self.name, notebooks)
                if is_unedited
                else "edited"
            )
            self.ledger.save_source(source, inputs, "")
            return source
        return None

    def _is_unedited(self, source: Source, files: dict[str, bytes]) -> bool:
        """Compare the source's folder with what was stored, without loading nbgrader."""
        folder = self.course.path("source", self.name)
        if not folder.is_dir() or sources.given_files(self.course, folder) != files:
            return False
        ends = [self.course.option("IncludeHeaderFooter", end, "") for end in ("header", "footer")]
        for notebook in source.notebooks:
            try:
                cells = _cells_in(folder / f"{notebook.name}.ipynb")
            except (OSError, ValueError, LookupError, TypeError, AttributeError):
                return False
            stored = [(cell.source, cell.grade_id, cell.points) for cell in notebook.cells]
            if any(cell not in stored for cell in cells) or (
                len(cells) < len(stored) and not any(ends)
            ):
                return False
        return True

    def attempts(self) -> None:
        ledger = self.ledger
        old = [msgspec.json.decode(it, type=_Attempt) for (it,) in self.rows("record", "attempt")]
        holdings = {
            label: msgspec.json.decode(record, type=_Holding)
            for label, record in self.rows("student, record", "holding")
        }
        holders = defaultdict(list)
        for label, holding in holdings.items():
            for number in holding.attempts:
                holders[number].append(self.key(label))
        # Gradescope's groups had an attempt for each member.
        uploads = defaultdict(list)
        for one in old:
            uploads[(one.stamp, one.files) if one.system == "Gradescope" else one.id].append(one)
        new: dict[int, Attempt] = {}
        owners = {}
        for parts in uploads.values():
            attempt = ledger.add(_as_attempt(parts))
            new |= {part.id: attempt for part in parts}
            owners[attempt.id] = tuple(Owner(tuple(holders[part.id])) for part in parts)
            if supplied := next((part.supplied for part in parts if part.supplied), None):
                ledger.add(facts.TimeGiven(attempt.id, supplied, by=BY))
        if owners:
            ledger.add(facts.Owners(owners, by=BY))
        self._claims(old, new)
        preferred = {one.id: one.preferred for one in old}
        seen = {label: about for label, *about in self.rows("student, stats, files, time", "seen")}
        rules = submitted.reading_rules(self.course)
        for label, holding in holdings.items():
            attempt = new[holding.counted]
            if preferred[holding.counted] >= max(holding.attempts):
                ledger.add(facts.Preference(attempt.id, by=BY))
            stats, files, time = seen.get(label, ("", "", None))
            is_unedited = files == attempt.files and from_stored(time) == holding.time
            stats = stats[:16] + rules if is_unedited else ""
            submitted.note_held(ledger, label, attempt.id, holding.time, holding.secret, stats)

    def folders(self) -> None:
        """In format 1 the folder was what counted, even if staff put an earlier attempt back."""
        ledger = self.ledger
        written = {label: copy.attempt for label, copy in ledger.copies.items()}
        known = set(ledger.all_attempts)
        submitted.take_in(ledger, self.students)
        for label, before in written.items():
            if (now := ledger.copies[label].attempt) != before and now in known:
                ledger.add(facts.Preference(now, by=BY))

    def _claims(self, old: list[_Attempt], new: dict[int, Attempt]) -> None:
        groups = []
        for sender, labels in self.rows("sender, students", "match").fetchall():
            keys = tuple(self.key(label) for label in json.loads(labels))
            only = [new[one.id].id for one in old if one.sender == sender]
            named = tuple(only) if sender.startswith("attempt:") else ()
            self.ledger.add(facts.Claim(sender, keys, named, by=BY))
            groups.append(facts.Group(keys))
        # A student who is in several has handed in with different partners.
        seats = [key for group in set(groups) if group.members[1:] for key in group.members]
        lasting = [
            it for it in groups if it.members[1:] and all(seats.count(k) == 1 for k in it.members)
        ]
        if lasting:
            self.ledger.add(facts.Groups(tuple(dict.fromkeys(lasting)), by=BY))

    def results(self, source: Source) -> None:
        ledger, held = self.ledger, self.ledger.attempts_by_student()
        assert ledger.version
        for label, key, files, record in self.rows("student, key, files, record", "result"):
            student = self.key(label)
            attempt = self._attempt_with(label, held.get(student, []), files)
            if attempt is None:
                time = ledger.db.value(
                    f"SELECT s.timestamp FROM {NAMES} WHERE (a.name, s.student_id) = (?, ?)",
                    self.name,
                    label,
                )
                attempt = attempts.add_lost(ledger, student, files, from_stored(time))
            self.graded[label] = attempt
            if attempt.id in ledger.summaries and key == "outdated":
                ledger.update_copy(label, shown=attempt.id)
                continue
            short: Any = msgspec.json.decode(record, type=_Result)
            summary = Summary(
                short.status,
                automatic_scores(source, ledger.questions, short.marks),
                source=key if key == "outdated" else ledger.version.fingerprint,
                notebooks=attempts.keep_autograded(ledger, label),
                doubts=doubted(short.notes),
            )
            result = msgspec.json.decode(record, type=Result) if self.details else None
            ledger.save_result(attempt, summary, result)
            result_digest = attempts.result_digest(attempt, summary)
            ledger.update_copy(label, shown=attempt.id, result=result_digest)
        query = f"""SELECT s.student_id, sum(late_submission_penalty) FROM {NAMES}
            WHERE a.name = ? AND late_submission_penalty GROUP BY 1"""
        for label, penalty in ledger.db.execute(query, [self.name]).fetchall():
            ledger.update_copy(label, penalty=round(penalty, 6))

    def _attempt_with(self, label: str, own: list[Attempt], files: str) -> Attempt | None:
        """Return the attempt whose folder had this digest, which took in a few more files."""
        copy = self.ledger.copies.get(label)
        present = self.ledger.all_attempts.get(copy.attempt) if copy else None
        for attempt in (present, *reversed(own)):
            if attempt and attempt.files == files:
                return attempt
        folder = self.course.path("submitted", self.name, label)
        if present and folder.is_dir() and digest(self._files_in(folder)) == files:
            return present
        secrets = {one.address for one in own if one.system == "exchange" and one.address}
        for attempt in reversed(own):
            if (kept := attempts.kept_in(self.course, self.name, attempt.files)).is_dir():
                read = self._files_in(kept)
                versions = [read, *(read | {SECRET: secret.encode()} for secret in secrets)]
                if files in map(digest, versions):
                    return attempt
        return None

    def _files_in(self, folder: Path) -> dict[str, bytes]:
        files = read_submission(self.course, folder).files
        for name, entry in walk(folder, [*self.course.ignored, "__MACOSX"]):
            is_extra = entry.name in (SECRET, ".DS_Store", "Thumbs.db")
            if is_extra and entry.is_file(follow_symlinks=False):
                files[name] = Path(entry).read_bytes()
        return files

    def marks(self) -> None:
        db = self.ledger.db
        found: dict[tuple[str, str], dict[str, Any]] = defaultdict(dict)
        cells = f"""FROM {NAMES} JOIN {{}} g ON g.notebook_id = sn.id
            JOIN base_cell c ON c.id = g.cell_id WHERE a.name = ? AND """
        for label, notebook, name, *about in self.rows(
            "student, notebook, question, manual_score, extra_credit, comment", "parked"
        ):
            given = dict(zip(("score", "extra", "comment"), about, strict=True))
            parked = {field: value for field, value in given.items() if value is not None}
            found[label, default_key(notebook, name)] |= parked | {"unconfirmed": True}
        for label, notebook, name, score, extra, waits, points in db.execute(
            f"""SELECT s.student_id, n.name, c.name, manual_score, extra_credit, needs_manual_grade,
            {POINTS} {cells.format("grade")} coalesce(manual_score, extra_credit) IS NOT NULL""",
            [self.name],
        ):
            about = {"score": score, "extra": extra, "unconfirmed": bool(waits), "out_of": points}
            found[label, default_key(notebook, name)] |= about
        for label, notebook, name, comment in db.execute(
            f"""SELECT s.student_id, n.name, c.name, manual_comment
            {cells.format("comment")} manual_comment != ''""",
            [self.name],
        ):
            found[label, default_key(notebook, name)]["comment"] = comment
        causes = self._causes() if self.details else {}
        shared: dict[tuple[int, str], dict[str, Any]] = {}
        for (label, question), about in found.items():
            if attempt := self.graded.get(label):
                first = shared.setdefault((attempt.id, question), about)
                if first is about or first != about:
                    only = 0 if first is about else self.key(label)
                    mark = replace(self._mark(attempt, question), **about, only=only)
                    self.ledger.add(self._out_of(mark, causes.get((label, question), "")))

    def _mark(self, attempt: Attempt, question: str) -> Mark:
        given = automatic_of(self.ledger, attempt.id, question)
        # It is older than any marking sheet of ours.
        at = NEVER.replace(second=1)
        return Mark(question, attempt.id, given.answer, given.share, at=at, by=BY)

    def _out_of(self, mark: Mark, cause: str) -> Mark:
        """Format 1 did not say what a mark was out of. Where the points have changed, it waits."""
        points = automatic_of(self.ledger, mark.attempt, mark.question).points
        is_doubtful = points not in (0, mark.out_of) or (mark.score or 0) > mark.out_of
        unconfirmed = mark.unconfirmed or is_doubtful
        return replace(mark, out_of=mark.out_of or points, unconfirmed=unconfirmed, why=cause)

    def _causes(self) -> dict[tuple[str, str], str]:
        query = """SELECT student, notebook, question, cause FROM autograder_history
            WHERE assignment = ? AND kind = 'manual' ORDER BY rowid"""
        rows = self.ledger.db.execute(query, [self.name])
        return {
            (label, default_key(notebook, name)): cause for label, notebook, name, cause in rows
        }

    def extensions(self) -> None:
        for label, until, seconds in self.rows("student, until, seconds", "extension").fetchall():
            self.ledger.add(facts.Extension(self.key(label), from_stored(until), seconds, by=BY))

    def sheets(self) -> None:
        path = self.course.root / ".autograder" / "sheets" / f"{self.name}.json"
        if not path.is_file():
            return
        for key, row in msgspec.json.decode(path.read_bytes(), type=dict[str, _SheetRow]).items():
            seen = next(iter(row.seen.values()))
            if key != f"r{digest(self.name, row)[:11]}":  # an import wrote over what it showed
                seen = _Seen(seen.answer, None, "")
            named = (self.students.called(label) for label in row.seen)
            keys = tuple(student.key for student in named if student)
            about = default_key(row.notebook, row.grade_id), seen.answer[:16], keys
            self.ledger.add(facts.SheetRow(key, *about, seen.mark, seen.comment, by=BY))

    def history(self) -> None:
        columns = "student, substr(time, 1, 19), cause, kind, notebook, question, old, new"
        several = bool(self.ledger.notebooks[1:])
        rows = self.rows(columns, "history")
        for (label, time, cause, kind), group in itertools.groupby(rows, lambda row: row[:4]):
            changes = []
            for *_, notebook, question, old, new in group:
                words = [notebook if several else "", question, kind]
                changes.append(facts.Change(" ".join(filter(None, words)), old, new))
            attempt = None if kind in ABOUT_THE_STUDENT else self.graded.get(label)
            about = {"at": datetime.fromisoformat(time).replace(tzinfo=UTC), "by": BY, "why": cause}
            event = facts.Event(tuple(changes), attempt.id if attempt else 0, self.key(label))
            self.ledger.add(replace(event, **about))


def _cells_in(path: Path) -> list[tuple[str, str, float]]:
    found = []
    for cell in json.loads(path.read_bytes())["cells"]:
        text, about = "".join(cell["source"]), cell["metadata"].get("nbgrader", {})
        name = "" if role_of(cell["metadata"], text) == "free" else about["grade_id"]
        found.append((text, name, float(about.get("points") or 0)))
    return found


def _as_attempt(parts: list[_Attempt]) -> Attempt:
    people = tuple(msgspec.json.decode(part.person, type=Person) for part in parts)
    one = parts[0]
    return Attempt(
        one.system,
        one.files,
        one.content,
        people,
        has_notebook=one.has_notebook,
        stamp=one.stamp,
        time=one.time,
        late=one.late,
        serial=one.serial,
        address=one.address,
        notebooks=one.notebooks,
        by=BY,
    )
