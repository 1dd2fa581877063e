"""What `serve`, `mark` and `invite` say."""

import csv
import io
from collections.abc import Iterator, Sequence

from autograder.cli.show.words import count, listed, some
from autograder.course.folder import Course
from autograder.lms.formulas import as_text
from autograder.web.invitations import Invited
from autograder.web.server import Serving

GUIDE = "docs/signing-in.md"
STOP = "Press Ctrl-C to stop."


def serving(it: Serving) -> Iterator[str]:
    yield f"The site is at {it.address} (listening on {it.listening})."
    if it.published:
        yield f"Published: {some(it.published)}."
    else:
        yield "Students see no assignment yet. Publish one: autograder publish ASSIGNMENT"
    if it.through_hub:
        yield "People sign in through JupyterHub."
    if it.shares_origin:
        yield (
            "The Hub gives users no subdomains, so staff cannot sign in here, and a student who "
            f"opens another's server can be impersonated. See {GUIDE}."
        )
    if it.is_exposed:
        yield f"Sign-ins and marks cross the network unencrypted. {GUIDE} shows a TLS proxy."
    yield from _obstacle(it)
    yield STOP


def marking(it: Serving) -> Iterator[str]:
    yield f"Mark at {it.address}"
    if it.published:
        yield from _obstacle(it)
    yield STOP


def _obstacle(it: Serving) -> Iterator[str]:
    if it.obstacle:
        yield (
            f"This host cannot confine submissions ({it.obstacle}), so the site keeps work but "
            "runs none. Serve on Linux 5.13 or later, or pass --scheduler to `serve`."
        )


def table(made: Sequence[Invited]) -> bytes:
    text = io.StringIO()
    rows = [map(as_text, (it.id, it.name, it.email, it.link)) for it in made]
    csv.writer(text, lineterminator="\n").writerows([("id", "name", "email", "link"), *rows])
    return text.getvalue().encode(errors="replace")


def invited(course: Course, made: Sequence[Invited]) -> Iterator[str]:
    staff = sum(it.is_staff for it in made)
    yield (
        f"Made links for {count(len(made) - staff, 'student')} and {staff} of the staff. Whoever "
        "has a link can sign in as that person, so delete this list once it is sent."
    )
    yield from listed("No email address is known for", [it.id for it in made if not it.email], 10)
    for it in made:
        if it.is_also_student:
            yield (
                f"{it.id} is on the staff and in the class list. This link is the staff's, so it "
                "has no address from that list. If they are two people, change the staff's id."
            )
    if not course.settings.url:
        yield "They work only on this machine, because course_config.py sets no `url`."


def revoked(ids: Sequence[str]) -> Iterator[str]:
    yield f"Ended every link and session of {some(ids) or 'nobody'}. `invite` makes new ones."
