"""`autograder similar`: the pairs whose work is more alike than the class explains."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from scipy.cluster.hierarchy import DisjointSet

from autograder.gradebook.book import Gradebook
from autograder.gradebook.facts import Student
from autograder.gradebook.standings import in_section
from autograder.intake.identities import find_student
from autograder.lms.people import LASTING, same_name
from autograder.marking.similarity import answers
from autograder.marking.similarity.answers import Slot
from autograder.marking.similarity.cohorts import Member, read_cohort, read_earlier
from autograder.marking.similarity.comparison import Comparison, Match
from autograder.marking.similarity.side_by_side import Marker
from autograder.pages.similarity import Author, Pair, SideBySide, Similarity
from autograder.records import Record

MOST_TEXT = 600_000  # characters of all the answers that are shown


class Search(Record, frozen=True):
    """The whole class is always compared. A section or a student only chooses among the pairs."""

    earlier: tuple[Path, ...] = ()  # folders of earlier years' courses
    section: str = ""
    student: str | None = None
    least: float | None = None  # the lowest score to list, in place of the usual threshold


def find_similar(book: Gradebook, assignment: str, search: Search, shown: int = 0) -> Similarity:
    """Return the pairs. Up to `shown` of them come with their answers side by side."""
    wanted = {one.label for one in in_section(book.standings(assignment), search.section)}
    if search.student is not None:
        wanted &= {find_student(book.students, search.student).label}
    own = read_cohort(book, assignment)
    source, current = own.assignment.source, len(own.members)
    cohorts = [own, *read_earlier(search.earlier, book.course, source)]
    members = [member for cohort in cohorts for member in cohort.members]
    if not current:
        return Similarity((), 0, 0, unread=own.unread)
    comparison = Comparison(
        [it.entry for it in members],
        [it.solutions for it in cohorts],
        (text for it in cohorts for text in answers.handed_out(it.assignment)),
    )
    threshold = comparison.threshold if search.least is None else search.least
    own_work = set(_with_a_student_in_common(members, current))
    matches = [it for it in comparison.matches(threshold) if it.pair not in own_work]
    matches = [it for it in _beyond_solutions(matches, len(members), threshold) if it.one < current]
    rings, links = _rings(matches, len(members))
    chosen = {n for n, it in enumerate(own.members) if wanted.intersection(it.author.students)}
    matches = [it for it in matches if chosen.intersection(it.pair)]

    titles = answers.titles(source)
    # If not all can be shown, every student should be seen once before any ring is seen whole.
    first = sorted(matches, key=lambda it: it.pair not in links)[:shown]
    in_full = dict(_with_answers(comparison, first, titles))
    authors = [it.author for it in members] + [Author(course=it.label) for it in cohorts]
    pairs = [
        Pair(
            authors[it.one],
            authors[it.other],
            it.score,
            tuple(titles[slot] if slot else kind for kind, slot in it.parts),
            rings.get(it.other, 0),
            in_full.get(it.pair, ()),
        )
        for it in matches
    ]
    repeating = sorted({one for one, other in own_work if other >= current})
    return Similarity(
        tuple(pairs),
        len(members),
        threshold,
        tuple((it.label, it.assignment.source.name, len(it.members)) for it in cohorts[1:]),
        tuple(label for it in cohorts for label in it.unread),
        tuple(it.author.label for it in members if it.entry.is_too_long),
        tuple(authors[it].label for it in repeating),
        search.student or (search.section and f"a student of {search.section}"),
    )


def _beyond_solutions(matches: Sequence[Match], entries: int, threshold: float) -> Iterator[Match]:
    """List who copied the solutions once, and not again with everyone else who did."""
    closest = {it.one: it for it in reversed(matches) if it.other >= entries}
    for match in matches:
        if match.other >= entries:
            is_listed = match is closest[match.one]
        elif match.one in closest and match.other in closest:
            is_listed = match.score >= threshold + max(closest[it].score for it in match.pair)
        else:
            is_listed = True
        if is_listed:
            yield match


def _with_a_student_in_common(members: Sequence[Member], current: int) -> Iterator[tuple[int, int]]:
    """Yield the pairs that are one student's own work, as when somebody repeats the course."""
    now = {
        it.label: (n, it) for n, member in enumerate(members[:current]) for it in member.students
    }
    by_id = {key: found for found in now.values() for key in _ids(found[1])}
    for later, member in enumerate(members):
        if later < current:  # a partner may have handed in again, alone
            known = [now[it] for it in member.team if it in now]
            yield from ((min(n, later), max(n, later)) for n, _ in known)
            continue
        for student in member.students:
            for n, known_as in (by_id[key] for key in _ids(student) if key in by_id):
                # An id such as `student7` may be somebody else's in another year.
                people = student.person, known_as.person
                if not all(it.name for it in people) or same_name(*people):
                    yield n, later


def _ids(student: Student) -> set[tuple[str, str]]:
    ids = [("login", student.label), *(it for it in student.person.ids if it[0] in LASTING)]
    return {(kind, value.casefold()) for kind, value in ids}


def _rings(matches: Sequence[Match], entries: int) -> tuple[dict[int, int], set[tuple[int, int]]]:
    """Return the number of each entry's ring, and the closest pairs that link everyone listed."""
    linked, links = DisjointSet(range(entries)), set()
    for match in matches:
        if match.other >= entries or linked.merge(match.one, match.other):
            links.add(match.pair)
    sizes = Counter(linked[it] for it in range(entries))
    roots = dict.fromkeys(linked[it.one] for it in matches if sizes[linked[it.one]] > 2)
    numbers = {root: number for number, root in enumerate(roots, 1)}
    return {it: numbers[linked[it]] for it in range(entries) if linked[it] in numbers}, links


def _with_answers(
    comparison: Comparison, matches: Sequence[Match], titles: dict[Slot, str]
) -> Iterator[tuple[tuple[int, int], tuple[SideBySide, ...]]]:
    marker, room = Marker(comparison), MOST_TEXT
    for match in matches:
        if room <= 0:
            return
        shown = tuple(marker.answers(match, titles))
        room -= sum(len(part.text) for it in shown for part in (*it.one, *it.other))
        yield match.pair, shown
