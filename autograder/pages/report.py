"""The staff's page on one assignment."""

import base64
import functools
import hashlib
import statistics
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

import msgspec
from markupsafe import Markup

from autograder.outcome import Outcome
from autograder.pages import analysis
from autograder.pages.markup import shorten
from autograder.pages.probing import ProbedAnswer, summarise
from autograder.pages.render import TEMPLATES, asset, moment
from autograder.pages.similarity import Similarity
from autograder.pages.work import ShownQuestion, Work, title

MAX_ANSWER = 6000  # characters; the student's feedback page has the rest


def report_page(
    course: str,
    assignment: str,
    works: Sequence[Work],
    links: Mapping[str, str],
    now: datetime,
    similarity: Similarity | None,
    probed: Sequence[ProbedAnswer] | None = None,
    site: Mapping[str, Any] = {},
) -> str:
    """`links` has the address of each student's own page. `site` makes it a page of the site."""
    scores = [work.score for work in works if work.score is not None]
    items = analysis.items(works)
    script = hashlib.sha256(asset("report.js").encode()).digest()
    return TEMPLATES.get_template("report.html").render(
        site,
        course=course,
        assignment=assignment,
        now=now,
        works=works,
        scores=scores,
        final=sum(work.score is not None and not work.awaited for work in works),
        mean=statistics.fmean(scores) if scores else None,
        median=statistics.median(scores) if scores else None,
        bins=analysis.histogram(scores, works[0].max_score),
        awaited=sum(len(work.awaited) for work in works if work.score is not None),
        attention=analysis.attention(works),
        items=items,
        carried=analysis.carried(works),
        several=len({item.notebook for item in items}) > 1,
        similarity=similarity,
        probing=None if probed is None else summarise(probed, works),
        max_answer=MAX_ANSWER,
        script_hash=base64.b64encode(script).decode(),
        data=_data(works, links),
    )


def _data(works: Sequence[Work], links: Mapping[str, str]) -> Markup:
    """Return the table and each student's detail, which the script builds when they are shown."""
    texts: dict[str, int] = {"": 0}  # most results recur across a class, and are stored once
    parts: Any = TEMPLATES.get_template("parts.html").module

    def stored(text: str) -> int:
        return texts.setdefault(text, len(texts))

    @functools.cache
    def tests(outcomes: tuple[Outcome, ...], hint: str) -> int:
        return stored(str(parts.tests(outcomes, hint)) if outcomes else "")

    def detail(work: Work, question: ShownQuestion) -> list[object]:
        hint = question.mark.hint if question.mark else ""
        return [
            question.score,
            stored(parts.remark(question).striptags()),
            tests(question.outcomes, hint),
            stored(shorten(question.answer, MAX_ANSWER)),
            stored(work.comments.get(question.key, "")),
        ]

    students = [
        {
            "id": work.student,
            "name": work.name,
            "status": work.status,
            "score": work.score,
            "penalty": work.penalty,
            "submitted": work.submitted and moment(work.submitted),
            "notes": [
                stored(text)
                for text in (work.reason, work.lateness, *(note.text for note in work.notes))
                if text
            ],
            "mistakes": [q.mark.mistake for q in work.questions if q.mark and q.mark.mistake],
            "link": links.get(work.student),
            "marks": [] if work.score is None else [detail(work, q) for q in work.questions],
        }
        for work in works
    ]
    data = {
        "max": works[0].max_score,
        "questions": [[title(q.cell), q.cell.points] for q in works[0].questions],
        "students": students,
        "texts": list(texts),
    }
    return Markup(msgspec.json.encode(data).decode().replace("<", "\\u003c"))
