"""Reads an assignment's source as its next version, and registers that in the gradebook."""

import itertools
from collections import defaultdict
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from autograder.course import source as sources
from autograder.course.folder import Course
from autograder.course.handout import Handout, handout
from autograder.errors import UserError
from autograder.gradebook.facts import Attempt, Question, Version
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.renames import Place, Renames, places
from autograder.gradebook.standings import refuse_unknown_bonus
from autograder.judge.notebook.handed_in import content_digest
from autograder.records import Cell, Notebook, Record, Source
from autograder.roles import ANSWERS


class NextVersion(Record, frozen=True):
    source: Source
    version: Version
    handout: Handout
    inputs: str  # digest of the source's files, from before they were read
    renamed: tuple[tuple[Question, Question], ...] = ()
    removed: tuple[tuple[Question, int], ...] = ()  # with how many students' marks are set aside


def source_changed(ledger: Ledger) -> bool:
    """Return whether the source differs from what was last released or graded."""
    course, name = ledger.course, ledger.name
    inputs, _ = ledger.db.source_digests(name)
    notebooks = handout(course, name, ledger.notebooks, releasing=True).notebooks
    return bool(inputs) and inputs != sources.inputs_digest(course, name, notebooks)


def read_next(ledger: Ledger, releasing: bool, stated: Mapping[str, str]) -> NextVersion:
    """Read the source as it is now. nbgrader is loaded only if it has changed.

    `stated` has the user's word on renamed questions: the new id for each old one, or "".
    """
    course, name = ledger.course, ledger.name
    chosen = handout(course, name, ledger.notebooks, releasing)
    inputs, before = sources.inputs_digest(course, name, chosen.notebooks), ledger.source
    is_same = ledger.db.source_digests(name) == (inputs, sources.reader_digest())
    if releasing and "preprocessors" in course.config.GenerateAssignment:
        is_same = False  # a course's own steps may have changed, and no digest covers them
    if before and ledger.version and is_same and not stated:
        refuse_unknown_bonus(ledger, ledger.questions)
        return NextVersion(before, ledger.version, chosen, inputs)

    source = sources.read_source(course, name, chosen.notebooks)
    old, new = _earlier_places(ledger, before), places(source)
    if _is_repeat(ledger, stated, new):
        stated = {}
    pairs = _stated_pairs(ledger, old, new, stated)
    renames = Renames(old, new, pairs)
    returning = _returning(ledger, renames, pairs)
    marked = _marked(ledger)
    _refuse_doubt(ledger, renames, returning, marked)
    questions = _with_keys(ledger, new, renames, returning)
    refuse_unknown_bonus(ledger, questions)
    files = sources.given_files(course, course.path("source", name))
    kept = {question.key for question in questions}
    renamed = [
        (earlier.question, place.question)
        for place, earlier in renames.earlier.items()
        if earlier.question.name != place.question.name and place.question.is_graded
    ]
    return NextVersion(
        _remember_files(course, _remember_releases(source, before, renames), before, files),
        Version(
            sources.source_fingerprint(source, files), chosen.notebooks, questions, dict(stated)
        ),
        chosen,
        inputs,
        tuple(renamed),
        tuple((it, marked[it.key]) for it in ledger.questions if it.key in marked.keys() - kept),
    )


def register(ledger: Ledger, latest: NextVersion) -> None:
    new, old = latest.version, ledger.version
    if not old or (old.fingerprint, old.questions) != (new.fingerprint, new.questions):
        ledger.add(new)
    digests = latest.inputs, sources.reader_digest()
    if ledger.version is not old or ledger.db.source_digests(ledger.name) != digests:
        ledger.save_source(latest.source, *digests)


def added_since(ledger: Ledger, attempt: Attempt) -> list[Question]:
    """Return the answers that were first asked for after this work had arrived."""
    before = [it for it in ledger.versions if it.id < attempt.original]
    known = {question.key for version in before for question in version.questions}
    return [it for it in ledger.questions if before and it.role in ANSWERS and it.key not in known]


def _earlier_places(ledger: Ledger, before: Source | None) -> list[Place]:
    known = (
        {(it.question.notebook, it.question.name): it for it in places(before)} if before else {}
    )
    found = []
    for question in ledger.questions:
        place = known.get((question.notebook, question.name), Place(question))
        found.append(Place(question, place.cell, place.wording))
    return found


def _marked(ledger: Ledger) -> dict[str, int]:
    """Return, by question, how many attempts have a person's mark or comment."""
    attempts = defaultdict(set)
    for mark in itertools.chain.from_iterable(ledger.marks.values()):
        if mark.score is not None or mark.extra or mark.comment:
            attempts[mark.question].add(mark.attempt)
    return {question: len(marked) for question, marked in attempts.items()}


def _stated_pairs(
    ledger: Ledger, old: Sequence[Place], new: Sequence[Place], stated: Mapping[str, str]
) -> dict[Place, Place | None]:
    current = {place.question.key for place in old}
    removed = [Place(it) for key, it in ledger.all_questions().items() if key not in current]
    pairs: dict[Place, Place | None] = {}
    for earlier, later in stated.items():
        target = _named(new, later, "the source") if later else None
        known = old if any(place.question.is_called(earlier) for place in old) else removed
        pairs[_named(known, earlier, "an earlier version")] = target
    return pairs


def _is_repeat(ledger: Ledger, stated: Mapping[str, str], new: Sequence[Place]) -> bool:
    """A command that is run again must not move the marks a second time."""
    last = next((it for it in reversed(ledger.versions) if it.stated), None)
    if last is None or last.stated != stated:
        return False
    return {it.name for it in last.questions} == {it.question.name for it in new}


def _returning(
    ledger: Ledger, renames: Renames, stated: Mapping[Place, Place | None]
) -> dict[Place, Question]:
    """Return the new questions that have the name of one that an earlier version removed."""
    settled = {it.key for it in ledger.questions} | {place.question.key for place in stated}
    removed = {
        (renames.notebooks.get(it.notebook, it.notebook), it.name): it
        for key, it in ledger.all_questions().items()
        if key not in settled
    }
    names = {place: (place.question.notebook, place.question.name) for place in renames.added}
    return {place: removed[name] for place, name in names.items() if name in removed}


def _named(found: Sequence[Place], name: str, where: str) -> Place:
    exact = [place for place in found if place.question.name == name.rpartition("/")[2]]
    fitting = [place for place in exact or found if place.question.is_called(name)]
    if len(fitting) != 1:
        problem = "several questions" if fitting else "no question"
        raise UserError(
            f"--renamed: {where} has {problem} {name!r}. Write it as NOTEBOOK/ID or ID."
        )
    return fitting[0]


def _refuse_doubt(
    ledger: Ledger, renames: Renames, returning: Mapping[Place, Question], marked: Mapping[str, int]
) -> None:
    doubts = [(before.question, later.question) for before, later in renames.suspect]
    for place, question in returning.items():
        if question.wording != place.question.wording:
            doubts.append((question, place.question))
    for place in renames.gone:
        doubts += [(place.question, it.question) for it in renames.candidates(place)[:1]]
    lines = []
    for before, later in doubts:
        ruling, count = ledger.rulings.get(before.key), marked.get(before.key)
        if count or (ruling and ruling.kind != "none"):
            old, new = ledger.title(before), ledger.title(later)
            what = "reads differently" if old == new else "is gone"
            stake = f"{count} marked by hand" if count else "an adjustment for everyone"
            lines.append(
                f"  {old} {what}, with {stake}. If it is the question that is now {new}, pass "
                f"--renamed {old}={new}. If it was removed, pass --renamed {old}="
            )
    if lines:
        heading = f"{ledger.course.path('source', ledger.name)}: marks are at stake."
        raise UserError("\n".join([f"{heading} Nothing was changed.", *lines]))


def _with_keys(
    ledger: Ledger, new: Sequence[Place], renames: Renames, returning: Mapping[Place, Question]
) -> tuple[Question, ...]:
    """A question keeps its key, even if it was removed for a while. A new one gets a new key."""
    keys = {place: earlier.question.key for place, earlier in renames.earlier.items()}
    keys |= {place: question.key for place, question in returning.items()}
    known = ledger.all_questions()
    for place in new:
        first = place.question.key
        choices = itertools.chain([first], (f"{first}#{number}" for number in itertools.count(2)))
        keys.setdefault(place, next(key for key in choices if key not in known))
    return tuple(replace(place.question, key=keys[place]) for place in new)


def _remember_releases(source: Source, before: Source | None, renames: Renames) -> Source:
    """Students keep the release that they fetched, so its texts and ids are not their edits."""
    earlier = {id(place.cell): old for place, old in renames.earlier.items()}
    old_notebooks = before.notebooks if before else ()
    unnamed = {
        (renames.notebooks.get(notebook.name, notebook.name), cell.id): cell
        for notebook in old_notebooks
        for cell in notebook.cells
        if not cell.grade_id
    }

    def remember(notebook: Notebook, cell: Cell) -> Cell:
        old = earlier.get(id(cell))
        was = old.cell if old else unnamed.get((notebook.name, cell.id))
        texts = {was.released, *was.earlier} - {cell.released} if was else set()
        ids = set(was.former_ids if was else ())
        if old and old.question.name != cell.grade_id:
            ids.add((was.id if was else "", old.question.name))
        return replace(cell, earlier=tuple(sorted(texts)), former_ids=tuple(sorted(ids)))

    given = {renames.notebooks.get(it.name, it.name): _given_texts(it) for it in old_notebooks}
    notebooks = []
    for notebook in source.notebooks:
        notebook = replace(notebook, cells=tuple(remember(notebook, it) for it in notebook.cells))
        removed = given.get(notebook.name, set()) - _given_texts(notebook)
        notebooks.append(replace(notebook, removed=tuple(sorted(removed))))
    return replace(source, notebooks=tuple(notebooks))


def _remember_files(
    course: Course, source: Source, before: Source | None, files: Mapping[str, bytes]
) -> Source:
    """A student's copy of a given file is unchanged if any release had it so."""
    folder = course.path("release", source.name)
    released = sources.given_files(course, folder) if folder.is_dir() else {}
    given = {}
    for name, content in files.items():
        digests = {content_digest(content), content_digest(released.get(name, content))}
        given[name] = tuple(sorted(digests.union(before.given.get(name, ()) if before else ())))
    return replace(source, given=given)


def _given_texts(notebook: Notebook) -> set[str]:
    """Return every text that students have been given to read or run in this notebook."""
    cells = (it for it in notebook.cells if not it.automatic and it.role not in ANSWERS)
    return {*notebook.removed, *(text for it in cells for text in (it.released, *it.earlier))}
