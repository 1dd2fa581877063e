"""A marker's pages: one question across the class."""

from typing import Any

from msgspec.structs import replace
from starlette.responses import Response

from autograder.errors import UserError
from autograder.gradebook.facts import RubricItem
from autograder.gradebook.live import LiveBook
from autograder.gradebook.marks import Clash, Score
from autograder.gradebook.standings import bonus_questions
from autograder.marking import queries, rubrics, saving
from autograder.marking.answers import Answer, Answers, about
from autograder.marking.progress import progress
from autograder.marking.saving import AnswerChanged, Seen, Typed
from autograder.pages.answer import AnswerPage
from autograder.web.anonymity import anonymous, file_names
from autograder.web.responses import whole_number
from autograder.web.routes import finding
from autograder.web.site import STAFF, Route, Visit

QUESTION = "/staff/{assignment}/questions/{question}"
ANSWER = f"{QUESTION}/answers/{{attempt}}"
PAGE_ROWS = 200


def listing(visit: Visit) -> Response:
    with visit.site.shared.reading() as book:
        answers = _answers(visit, book)
        ledger, item = answers.ledger, whole_number(visit.query("item"))
        chosen = [it for it in answers.all if not item or item in (i.id for i in it.score.items)]
        chosen.sort(key=lambda it: (not it.score.outstanding, -it.score.latest, it.attempt.files))
        start = whole_number(visit.query("start"))
        rows = [
            (it, anonymous(ledger, it.attempt), answers.text(it.members[0]).text)
            for it in chosen[start : start + PAGE_ROWS]
        ]
        others = (it for it in progress(book, ledger.name) if it.question != answers.question)
        following = next((it.question for it in others if it.waiting), None)
        values = _common(visit, answers) | {
            "taken": answers.with_others(visit.visitor.browser),
            "doubted": answers.doubted(),
            "following": following
            and (finding.question_code(following), finding.question_title(ledger, following)),
            "item": next((it for it in _rubric(answers) if it.id == item), None),
        }
    more = start + PAGE_ROWS if chosen[start + PAGE_ROWS :] else 0
    return visit.page("question.html", **values, rows=rows, more=more)


def answer(visit: Visit) -> Response:
    return _answer_page(visit)


def save(visit: Visit) -> Response:
    typed = Typed(
        tuple(it for it in visit.form.getlist("item") if isinstance(it, str)),
        bool(visit.typed("none")),
        alone=bool(visit.typed("alone")),
        **{name: visit.typed(name) for name in ("points", "extra", "comment", "reason")},
    )
    seen = Seen(visit.typed("about"), whole_number(visit.typed("latest")))
    try:
        with visit.site.shared.writing(visit.visitor.id) as book:
            answers, before = _answer(visit, book)
            ledger, attempt = answers.ledger, before.attempt.id
            if visit.typed("clear"):
                return _go(visit, attempt, saved=saving.clear(ledger, before, seen, typed.alone))
            saved, asked = saving.save(ledger, before, seen, typed), answers.queries(before)
            if asked or not before.score.outstanding:  # they came for this one answer
                return _go(visit, attempt, saved=saved)
            answers, after = _answer(visit, book)
            return _go_on(visit, answers, after, saved=saved)
    except (Clash, AnswerChanged) as conflict:
        return _answer_page(visit, typed, conflict)


def take_next(visit: Visit) -> Response:
    with visit.site.shared.writing(visit.visitor.id) as book:
        answers, after = _answers(visit, book), whole_number(visit.typed("after"))
        return _go_on(visit, answers, next((it for it in answers.all if after in it.ids), None))


def undo(visit: Visit) -> Response:
    with visit.site.shared.writing(visit.visitor.id) as book:
        ledger = finding.ledger_in(visit, book)
        question = finding.question_in(ledger, visit.path("question"))
        attempt = saving.undo(book, ledger.name, question, whole_number(visit.typed("saved")))
        answers = Answers(book, ledger.name, question)
        answers.take(visit.visitor.browser, answers.of(attempt))
    return _go(visit, attempt, done="undone")


def edit_rubric(visit: Visit) -> Response:
    with visit.site.shared.writing(visit.visitor.id) as book:
        ledger = finding.ledger_in(visit, book)
        question, code = finding.question_in(ledger, visit.path("question")), visit.typed("item")
        if question.is_automatic:
            raise UserError("A question that tests mark has no rubric.")
        if change := visit.typed("change"):
            rubrics.remove_item(ledger, question, code, removed=change == "remove")
        else:
            rubrics.save_item(ledger, question, code, *map(visit.typed, ("text", "points", "note")))
    return _go(visit, whole_number(visit.path("attempt")), done="rubric" if code else "")


def pass_on(visit: Visit) -> Response:
    with visit.site.shared.writing(visit.visitor.id) as book:
        answers, doubted = _answer(visit, book)
        queries.raise_doubt(
            answers.ledger, doubted.attempt.id, answers.question, visit.typed("text")
        )
        return _go_on(visit, answers, doubted, done="passed")


def _answers(visit: Visit, book: LiveBook) -> Answers:
    ledger = finding.ledger_in(visit, book)
    return Answers(book, ledger.name, finding.question_in(ledger, visit.path("question")))


def _answer(visit: Visit, book: LiveBook) -> tuple[Answers, Answer]:
    answers = _answers(visit, book)
    return answers, answers.of(finding.attempt_in(visit, answers.ledger).id)


def _go(visit: Visit, attempt: int | None, **query: object) -> Response:
    """Go to an answer, or with none, to the list of them."""
    parts = ["staff", visit.path("assignment"), "questions", visit.path("question")]
    parts += ["answers", str(attempt)] if attempt else []
    return visit.redirect(*parts, **query, names=bool(visit.query("names")) and 1)


def _go_on(visit: Visit, answers: Answers, last: Answer | None, **query: object) -> Response:
    following = answers.take_next(visit.visitor.browser, last)
    return _go(visit, following.attempt.id if following else None, **query)


def _rubric(answers: Answers) -> tuple[RubricItem, ...]:
    question = answers.question
    return () if question.is_automatic else rubrics.rubric(answers.ledger, question)


def _common(visit: Visit, answers: Answers) -> dict[str, Any]:
    ledger, question, number = answers.ledger, answers.question, whole_number(visit.query("saved"))
    saved = [it for it in answers.all if it.score.mark and it.score.mark.together == number > 0]
    own = (member.score.mark for it in answers.all for member in it.members)
    return {
        "name": ledger.name,
        "question": question,
        "question_title": finding.question_title(ledger, question),
        "here": ("staff", ledger.name, "questions", finding.question_code(question)),
        "names": 1 if visit.query("names") else 0,
        "total": sum(len(it.members) for it in answers.all),
        "waiting": sum(len(it.members) for it in answers.all if it.score.outstanding),
        "free": len(answers.free(visit.visitor.browser)),
        "saved": saved
        and (number, saved[0], sum(bool(it and it.together == number) for it in own)),
        "done": visit.query("done"),
    }


def _answer_page(
    visit: Visit, typed: Typed | None = None, conflict: UserError | None = None
) -> Response:
    with visit.site.shared.reading() as book:
        answers, it = _answer(visit, book)
        ledger, question = answers.ledger, answers.question
        twin = answers.marked_twin(it) if it.score.manual is None or it.score.outdated else None
        taken, page = (
            answers.with_others(visit.visitor.browser),
            AnswerPage(ledger, it.attempt, question),
        )
        asked = [query for query in ledger.queries.values() if answers.is_about(query, it)]
        if visit.visitor.role != "instructor":
            asked = [query for query in asked if query.kind == "doubt"]
        items = _rubric(answers)
        values = _common(visit, answers) | {
            "label": anonymous(ledger, it.attempt),
            "unnamed": file_names(ledger, it.attempt, bool(visit.query("names"))),
            "about": about(ledger, it.members[0]),
            "rubric": [(item, rubrics.item_code(item), answers.having(item)) for item in items],
            "comments": answers.comments(),
            "also_open": sorted({by for attempt, by in taken.items() if attempt in it.ids}),
            "queries": [(query, ledger.replies.get(query.id)) for query in asked],
            "twins": answers.twins(it),
            "is_bonus": question in bonus_questions(ledger),
        }
    typed = typed or _as_typed(twin.score if twin else it.score)
    shown = page.shown()
    return visit.page(
        "answer.html",
        409 if conflict else 200,
        **values,
        answer=it,
        twin=twin,
        shown=shown,
        typed=replace(typed, items=tuple(code.partition("-")[0] for code in typed.items)),
        conflict=str(conflict or ""),
        is_clash=conflict and it.score.latest != whole_number(visit.typed("latest")),
        markdown=page.staffs.markdown,
        inline=page.staffs.inline,
    )


def _as_typed(score: Score) -> Typed:
    """Return the form that would give this mark again."""
    mark, points = score.mark, score.manual
    by_rubric = mark is not None and mark.items is not None and points is not None
    if by_rubric:
        points = score.adjustment or None
    return Typed(
        tuple(str(it.id) for it in score.items),
        by_rubric and not score.items and points is None,
        "" if points is None else f"{points:g}",
        f"{score.extra:g}" if score.extra else "",
        score.comment,
        mark.reason if mark and score.manual is not None else "",
    )


ROUTES = [
    Route("GET", QUESTION, STAFF, listing),
    Route("POST", f"{QUESTION}/next", STAFF, take_next),
    Route("POST", f"{QUESTION}/undo", STAFF, undo),
    Route("GET", ANSWER, STAFF, answer),
    Route("POST", ANSWER, STAFF, save),
    Route("POST", f"{ANSWER}/rubric", STAFF, edit_rubric),
    Route("POST", f"{ANSWER}/doubt", STAFF, pass_on),
]
