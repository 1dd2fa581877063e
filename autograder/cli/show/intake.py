"""What `roster`, `collect`, `match` and `prefer` say."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from autograder.cli.show.words import count, listed, some, untimed
from autograder.course.deadlines import duration
from autograder.intake.arrivals import Delivery
from autograder.intake.collect import Collected, Doubt, Undone
from autograder.intake.corrections import Matched, Preferred
from autograder.intake.ownership import Move, Unsettled
from autograder.intake.roster import Enrolment, Loaded
from autograder.intake.times import TimesRead


def loaded(done: Loaded) -> Iterator[str]:
    if done.enrolment:
        yield from _enrolment(done.enrolment)
    if done.has_unused_groups:
        yield "The file's groups were not used. To use them, add --groups ASSIGNMENT."
    for grouping in done.groupings:
        yield f"{grouping.assignment}: {count(grouping.groups, 'group')}."
        yield from listed("  In no group", grouping.alone, 10)
        heading = "  Members handed in different work, and the latest counts for all"
        yield from listed(heading, grouping.merged)
    yield from _moves(done.moves)
    for it in done.unsettled:
        yield from _unsettled(it)


def collected(done: Collected) -> Iterator[str]:
    name = done.assignment
    if done.delivery:
        yield from _delivery(done.delivery)
    if done.enrolment:
        yield from _enrolment(done.enrolment)
    for read in done.times:
        yield from _times(read)
    if done.allowed:
        yield from listed(
            "A later deadline in Moodle, which counts here too", done.allowed.extended
        )
        drafts = "A draft that was never submitted, and is graded like the rest"
        yield from listed(drafts, done.allowed.drafts, len(done.allowed.drafts))
    yield from _moves(done.moves)
    yield from _unsettled(done.unsettled)
    for doubt in done.doubts:
        yield f"{doubt.student}: {_doubt(name, doubt)}"
    yield from listed("Late", [f"{who} ({duration(it)})" for who, it in done.lateness.late.items()])
    yield from untimed(name, done.lateness)
    news = f"{done.new} new, {done.resubmitted} resubmitted"
    next_step = f" Next: autograder grade {name}" if done.new or done.resubmitted else ""
    yield f"Submissions to {name}: {done.students} ({news}).{next_step}"


def undone(done: Undone) -> Iterator[str]:
    what = f"The last `collect` of {done.assignment}, from {done.collection.why},"
    if done.already:
        yield f"{what} has been undone already. Only the last one can be."
    else:
        yield f"{what} is undone: {count(len(done.collection.attempts), 'attempt')} taken back."
        yield "To bring them back with their marks, collect the same download again."


def matched(done: Matched) -> Iterator[str]:
    yield from _moves(done.moves)
    owners = " and ".join(done.owners) or "nobody on the roster"
    yield f"The work now belongs to {owners}. Next: autograder grade {done.assignment}"


def preferred(done: Preferred) -> Iterator[str]:
    students = " and ".join(done.students)
    yield f"Attempt {done.number} counts for {students}. Next: autograder grade {done.assignment}"


def _enrolment(done: Enrolment) -> Iterator[str]:
    yield f"Students in {done.file.name}: {len(done.students)} ({done.new} new)."
    yield from done.skipped
    namesakes = [" and ".join(pair) for pair in done.namesakes]
    yield from listed("Same name but no id in common, so kept apart", namesakes, 10)
    if namesakes:
        yield "  If such a pair is one person, load a class list that has both of their ids."
    yield from listed("Matched by name alone", done.by_name, 10)
    yield from listed("Listed twice, and now one", [f"{a} is {b}" for a, b in done.joined], 10)
    yield from listed("Not in this file, and kept", done.absent, 10)


def _delivery(delivery: Delivery) -> Iterator[str]:
    yield f"Hand-ins in {delivery.source} ({delivery.system}): {len(delivery.arrivals)}."
    yield from delivery.remarks
    by_reason = defaultdict(list)
    for path, reason in delivery.left_out:
        by_reason[reason].append(path)
    for reason, paths in by_reason.items():
        yield f"Not collected ({reason}):"
        yield from (f"  {path}" for path in paths)


def _times(read: TimesRead) -> Iterator[str]:
    yield f"Times read from {read.file.name}: {read.students}."
    yield from (f"  {remark}" for remark in read.remarks)
    if unused := [f"line {line} ({who})" for line, who in read.unused]:
        yield f"  No one submission fits {some(unused, 50)}."
    yield from listed("  Marked LATE by the LMS, but this time is not late", read.early)
    yield from listed("  Not used, since the time is late and the LMS says on time", read.refused)
    if read.refused:
        yield "  Collect the latest download. To use such a time anyway, add a column `attempt`."


def _moves(moves: Sequence[Move]) -> Iterator[str]:
    by_assignment = defaultdict(list)
    for move in moves:
        before, after = " and ".join(move.before), " and ".join(move.after)
        by_assignment[move.assignment].append(f"{before} to {after}")
    for assignment, texts in by_assignment.items():
        yield f"{assignment}: moved {some(texts, 5)}."


def _unsettled(it: Unsettled) -> Iterator[str]:
    name = it.assignment
    yield from listed(f"{name}: matched by name alone", it.by_name, 10)
    if it.unmatched and (it.has_roster or any(it.unmatched.values())):
        yield f"{name}: not matched to the roster, and kept under these ids:"
        yield from (f"  {who}: {doubt or 'nobody fits'}" for who, doubt in it.unmatched.items())
        yield f"  Say whose each is: autograder match {name} ID STUDENT..."
    elif it.unmatched:
        yield "No roster is loaded. `autograder roster FILE` links one to this work."
    if it.wants_worksheet:
        yield (
            "Moodle's grading worksheet says who each participant is, and when they handed in: "
            f"autograder collect {name} --worksheet FILE"
        )


def _doubt(assignment: str, doubt: Doubt) -> str:
    student = doubt.student
    choose = f"To choose another: autograder prefer {assignment} {student} N"
    match doubt.kind:
        case "no notebook":
            return "the attempt that counts has no notebook."
        case "earlier has a notebook":
            return f"the attempt that counts has no notebook. An earlier attempt has one. {choose}"
        case "earlier counts":
            return f"an attempt that was collected before still counts. {choose}"
        case "replaces":
            return f"files put there by hand were replaced, and are kept as an attempt. {choose}"
        case "other name":
            return (
                f"handed in as {doubt.name!r}. If that is a group: "
                f"autograder match {assignment} {student} {student} OTHER..."
            )
