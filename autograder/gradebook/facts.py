"""Everything that the gradebook knows, as facts that are appended and never changed.

A later fact takes the place of an earlier one, so the facts are also the history. They are stored
as JSON under their class names. A new field needs a default, and any other change needs a new
format.
"""

from datetime import UTC, datetime
from typing import Literal

from autograder.lms.people import Person
from autograder.records import Note, Record, Role
from autograder.roles import AUTOMATIC, GRADED

COURSE = ""  # stands for the assignment in a fact about the whole course
EARLIER_FORMAT = "format 1"  # gave the facts that were converted; its own history tells of them
NEVER = datetime(1970, 1, 1, tzinfo=UTC)
Hold = Literal["", "after feedback", "over the cap"]


class Fact(Record, frozen=True, kw_only=True, tag=True, gc=False):
    id: int = 0  # rises with each fact
    at: datetime = NEVER
    by: str = ""
    why: str = ""
    run: int = 0  # of `collect`, if one brought it; an `Undoing` takes a whole run back


class Aside(Fact, frozen=True):
    """A fact from which no status, score or copy is worked out."""


class Student(Fact, frozen=True):
    """A student as they are now known. Other facts name a student by `key` alone."""

    key: int  # never changes
    label: str  # the id that people see, and that names the student's folders
    # "download": nobody known fits a sender. "expected": an extension came before any work.
    origin: Literal["roster", "nbgrader", "folder", "download", "expected"]
    person: Person = Person()
    sender: str = ""  # whom a student from a download stands for
    scope: str = ""  # the only assignment in which that sender's number means something
    retired: bool = False  # the work that brought them here turned out to be somebody else's
    same_as: int = 0  # the student whom a class list has shown this one to be

    @property
    def is_listed(self) -> bool:
        return self.origin in ("roster", "nbgrader")

    @property
    def is_made_up(self) -> bool:
        return self.origin in ("download", "expected")

    def is_in(self, section: str) -> bool:
        """A student may be in several sections, and a section's name may hold a comma."""
        return f", {section.strip()}, ".casefold() in f", {self.person.section}, ".casefold()


class Attempt(Fact, frozen=True):
    """One hand-in. Its files are in `attempts/`."""

    system: str
    files: str  # digest of the names and the contents; it names the folder that keeps them
    content: str  # digest of the contents alone
    people: tuple[Person, ...] = ()  # who sent it, as the system describes them
    student: int = 0  # who uploaded it to the site, or whose folder in `submitted/` it was found in
    mends: int = 0  # the attempt that staff edited to make it, whose owners and time it has
    has_notebook: bool = True
    stamp: str = ""  # tells it from the sender's other hand-ins, as the system spells it
    time: datetime | None = None
    late: bool | None = None  # the LMS's verdict
    serial: int = 0
    address: str = ""  # what the system needs to return feedback
    notebooks: tuple[str, ...] = ()
    notes: tuple[Note, ...] = ()  # files that were left out, and why
    lost: bool = False  # it was graded before we kept attempts, and its files are gone
    held: Hold = ""  # why it counts only if staff prefer it
    size: int = 0  # in bytes, of an upload to the site
    left_out: tuple[str, ...] = ()  # a sentence on each file of that upload that was not kept

    @property
    def original(self) -> int:
        return self.mends or self.id


class TimeGiven(Fact, frozen=True):
    """When an attempt was handed in, from staff or a worksheet. It overrides the download."""

    attempt: int
    time: datetime


class Reread(Fact, frozen=True):
    """A later download said more about an attempt: who sent it, or its time in another zone."""

    attempt: int
    people: tuple[Person, ...]
    time: datetime | None
    address: str


class Collection(Fact, frozen=True):
    """A run of `collect`, with the attempts that it brought."""

    attempts: tuple[int, ...] = ()


class Undoing(Fact, frozen=True):
    undone: int  # the run


class Claim(Fact, frozen=True):
    """Staff say whose a sender's work is. With no students, it is nobody's on the roster."""

    sender: str
    students: tuple[int, ...]
    attempts: tuple[int, ...] = ()  # if any, the claim is about these alone
    holder: int = 0  # who had the work before


class Owner(Record, frozen=True, gc=False):
    students: tuple[int, ...]
    by_name: bool = False
    doubt: str = ""  # why no known student was taken


class Owners(Fact, frozen=True):
    """Whose some attempts were found to be, with an owner for each of an attempt's senders."""

    attempts: dict[int, tuple[Owner, ...]]


class Group(Record, frozen=True):
    members: tuple[int, ...]
    name: str = ""  # a group that `match` made has none


class Groups(Fact, frozen=True):
    """All the groups of an assignment. Each member holds every attempt of the others."""

    groups: tuple[Group, ...]


class Preference(Fact, frozen=True):
    """Staff let this attempt count, until its owner hands in again."""

    attempt: int


class Deadline(Fact, frozen=True):
    """The class's deadline. It holds while `course_config.py` still gives `setting`."""

    due: datetime | None
    setting: datetime | None


class Extension(Fact, frozen=True):
    """A student's later deadline. With neither `until` nor `seconds`, it takes one away."""

    student: int
    until: datetime | None = None
    seconds: float | None = None  # after the class's deadline
    for_the_term: bool = False


class Excusal(Fact, frozen=True):
    student: int
    excused: bool = True
    for_the_term: bool = False


class Question(Record, frozen=True):
    """A cell that has a grade id. Marks name it by `key`, which survives any renaming."""

    key: str
    notebook: str
    name: str
    role: Role
    points: float = 0
    wording: str = ""  # a digest, to tell a question that comes back from a new one of that name

    @property
    def is_graded(self) -> bool:
        return self.role in GRADED

    @property
    def is_automatic(self) -> bool:
        return self.role in AUTOMATIC

    def is_called(self, text: str) -> bool:
        """Accept the grade id, or the name that pages show, with or without the notebook."""
        names = {self.name, self.name.removeprefix("check_") if self.role == "check" else self.name}
        return text.removeprefix(f"{self.notebook}/") in names


class Version(Fact, frozen=True):
    """The assignment as it was released or graded."""

    fingerprint: str
    notebooks: tuple[str, ...]
    questions: tuple[Question, ...]
    stated: dict[str, str] = {}  # the renamings that the user gave for it


class Mark(Fact, frozen=True):
    """A person's mark and comment on one question, and what they were about."""

    question: str
    attempt: int
    answer: str = ""  # fingerprint of a written answer, if it is known
    automatic: float | None = None  # the share of the points that the grader gave, if it gave any
    score: float | None = None  # None leaves the automatic score, or leaves it to be marked
    out_of: float = 0
    extra: float | None = None
    comment: str = ""
    gives_score: bool = True  # otherwise only its comment or extra credit is new
    replaces: int = 0
    ruling: int = 0  # the ruling that it is an exception to
    unconfirmed: bool = False  # it came to us already waiting for confirmation
    only: int = 0  # the one member of a group that it is for; format 1 let their marks differ
    sheet: str = ""  # the row of a marking sheet that gave it
    adjusted: bool = False  # `adjust` gave the score
    reason: str = ""  # for the adjustment; the student reads it
    total: float | None = None  # the total that it is a share of, if `adjust` set one
    # With a rubric, the score follows the points that these items have now, plus the adjustment.
    items: tuple[int, ...] | None = None
    adjustment: float = 0
    together: int = 0  # the same for the marks that one save gave to identical answers


class RubricItem(Record, frozen=True, gc=False):
    id: int  # never changes, and is never used again
    text: str  # students who have the item read this
    points: float
    note: str = ""  # for markers only
    removed: bool = False


class Rubric(Fact, frozen=True):
    """All the items of one question."""

    question: str
    items: tuple[RubricItem, ...]
    out_of: float  # the question's points at the time; the items keep their shares of them


class Query(Fact, frozen=True):
    """A marker's doubt, or a student's appeal, about one question. The instructor answers it."""

    kind: Literal["doubt", "appeal"]
    question: str
    attempt: int
    text: str


class Reply(Fact, frozen=True):
    query: int
    text: str


class Checked(Fact, frozen=True):
    """Staff have looked into the doubts that the grader had about this result."""

    result: str  # its digest


class Publication(Fact, frozen=True):
    """The assignment, or its feedback, is on the site from now on, or is taken off it."""

    what: Literal["assignment", "feedback"]
    shown: bool = True
    waiting: dict[int, datetime] = {}  # students whose feedback waits until their extension ends


class Ruling(Fact, frozen=True):
    """A decision on one question for the whole class. "none" takes an earlier one back."""

    question: str
    kind: Literal["full", "drop", "none"]


class Policy(Fact, frozen=True):
    """The settings that bear on an assignment's totals, noted for the history when they change."""

    settings: dict[str, str]


class SheetRow(Fact, frozen=True):
    """A row of a marking sheet from format 1, whose key says nothing by itself."""

    key: str
    question: str
    answer: str
    students: tuple[int, ...]
    score: float | None
    comment: str


class Change(Record, frozen=True, array_like=True, gc=False):
    what: str
    old: float | None = None
    new: float | None = None


class Event(Aside, frozen=True):
    """For the history alone: something that was worked out, such as a score, has changed."""

    changes: tuple[Change, ...]
    attempt: int = 0
    student: int = 0


class Preview(Aside, frozen=True):
    """The result of the visible tests alone, on the files of an attempt."""

    files: str
    source: str  # fingerprint of the version
    kept: str  # digest of the result, which names the folder that keeps it


class Turn(Aside, frozen=True):
    """A marker has been given this answer, so that the others are given different ones."""

    question: str
    attempt: int
    marker: str  # tells their browser from that of anyone else of the same name
    passed: tuple[int, ...] = ()  # attempts that they have left without a mark


class Account(Record, frozen=True, gc=False):
    """A student, by key, or a member of staff, by the id that the settings have."""

    student: int = 0
    staff: str = ""


class Invitation(Aside, frozen=True):
    account: Account
    token: str  # digest of the link's secret
    expires: datetime


class Session(Aside, frozen=True):
    account: Account
    token: str  # digest of the cookie's secret
    expires: datetime
    way: str  # how they signed in


class Revocation(Aside, frozen=True):
    """Ends the one session with this token, or else all the account's links and sessions so far."""

    account: Account
    token: str = ""


AnyFact = (
    Student
    | Attempt
    | TimeGiven
    | Reread
    | Collection
    | Undoing
    | Claim
    | Owners
    | Groups
    | Preference
    | Deadline
    | Extension
    | Excusal
    | Version
    | Mark
    | Ruling
    | Policy
    | SheetRow
    | Event
    | Rubric
    | Query
    | Reply
    | Checked
    | Publication
    | Preview
    | Turn
    | Invitation
    | Session
    | Revocation
)
