"""A question's rubric. Marks name its items, so an edit rescores everyone who has the item."""

from msgspec.structs import replace

from autograder.errors import UserError
from autograder.gradebook.facts import Question, Rubric, RubricItem
from autograder.gradebook.ledger import Ledger
from autograder.gradebook.marks import Clash, items_of
from autograder.marking.numbers import read_within
from autograder.marking.schemes import items_from
from autograder.pages.answer import cell_of
from autograder.records import digest

MAX_ITEMS = 50
MAX_TEXT = 1000


def rubric(ledger: Ledger, question: Question) -> tuple[RubricItem, ...]:
    """Return every item, removed ones too. Until it is first used, it follows the mark scheme."""
    if stored := ledger.rubrics.get(question.key):
        return items_of(stored[-1], question)
    return items_from(cell_of(ledger, question).scheme, question.points)


def settle_rubric(ledger: Ledger, question: Question) -> None:
    """Store the rubric, before a mark names its items."""
    if question.key not in ledger.rubrics:
        ledger.add(Rubric(question.key, rubric(ledger, question), question.points))


def item_code(item: RubricItem) -> str:
    """Return what a form calls the item. It changes whenever the item's meaning does."""
    return f"{item.id}-{digest(item.text, item.points, item.removed)[:8]}"


def find_item(ledger: Ledger, question: Question, code: str) -> RubricItem:
    for item in rubric(ledger, question):
        if item_code(item) == code:
            return item
    by = ledger.rubrics[question.key][-1].by if question.key in ledger.rubrics else "The author"
    raise Clash(f"{by} has changed the rubric meanwhile. Read it as it is now, and save again.")


def save_item(
    ledger: Ledger, question: Question, code: str, text: str, points: str, note: str
) -> RubricItem:
    """Change the item that has this code, or with none, add one."""
    text, note, items = " ".join(text.split()), " ".join(note.split()), rubric(ledger, question)
    worth = read_within(points, "The item's points", -question.points, question.points)
    if not text or worth is None:
        raise UserError("An item needs a description and its points, such as 1 or -0.5.")
    if max(len(text), len(note)) > MAX_TEXT:
        raise UserError(f"An item's description and its note may have {MAX_TEXT} characters each.")
    new = RubricItem(max(it.id for it in items) + 1, text, worth, note)
    twin = next((it for it in items if replace(new, id=it.id) == it), None)
    if twin:  # the form was sent twice
        return twin
    if code:
        new = replace(new, id=find_item(ledger, question, code).id)
    elif len(items) >= MAX_ITEMS:
        raise UserError(f"A rubric may have {MAX_ITEMS} items. Change one that is not in use.")
    _store(ledger, question, new)
    return new


def remove_item(ledger: Ledger, question: Question, code: str, removed: bool) -> None:
    """Marks keep naming a removed item, so putting it back restores their scores."""
    _store(ledger, question, replace(find_item(ledger, question, code), removed=removed))


def _store(ledger: Ledger, question: Question, item: RubricItem) -> None:
    items = {it.id: it for it in (*rubric(ledger, question), item)}
    ledger.add(Rubric(question.key, tuple(items.values()), question.points))
