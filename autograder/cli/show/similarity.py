"""What `similar` prints."""

import csv
import io
from collections.abc import Iterator

from autograder.cli.show.words import count, listed
from autograder.lms.formulas import as_text
from autograder.pages.similarity import Author, Similarity

COLUMNS = "student,other,score,name,other_name,shared,ring,partners,other_partners"


def table(found: Similarity) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(COLUMNS.split(","))
    for pair in found.pairs:
        both = pair.one, pair.other
        cells = [
            *(it.label for it in both),
            f"{pair.score:.1f}",
            *("; ".join(it.names) for it in both),
            "; ".join(pair.shared),
            str(pair.ring or ""),
            *map(_partners, both),
        ]
        writer.writerow(as_text("".join(filter(str.isprintable, cell))) for cell in cells)
    return text.getvalue()


def _partners(author: Author) -> str:
    return "; ".join(author.students[1:])


def remarks(assignment: str, found: Similarity) -> Iterator[str]:
    for course, name, submissions in found.earlier:
        yield f"Took in {count(submissions, 'submission')} of {name} from {course}."
    yield from listed("Could not be read, so not compared", found.unread)
    yield from listed("Only the start of a very long answer was compared", found.cut)
    yield from listed("Not compared with their own earlier work", found.repeating)
    compared = f"Compared {count(found.compared, 'submission')}"
    only = f" with {found.only}" if found.only else ""
    if not found.pairs:
        yield f"{compared}. No pair{only} is unusually alike."
        return
    pairs = count(len(found.pairs), "pair")
    yield f"{compared}, and found {pairs}{only}. The list ends at a score of {found.threshold:g}."
    options = " with the same --earlier" if found.earlier else ""
    yield "A score is a reason to read the work, and no proof of copying. It changes no mark."
    yield f"`autograder report {assignment}`{options} shows each pair side by side."
