"""What the coordinator asks a judge to probe, and the reply."""

from autograder.records import Graded, Record, Submission


class Probe(Record, frozen=True, tag=True):
    """Compare a submission's answers, or `code` run in the solved notebook, with the solution."""

    questions: tuple[tuple[str, str], ...]  # the notebook and grade id of each check cell
    submission: Submission | None = None
    code: str = ""
    bold: bool = False  # if need be, try inputs that the exercise may not allow, and say so


class Finding(Record, frozen=True):
    """What came of probing one answer. Without a test or a reason, no difference was found."""

    notebook: str
    grade_id: str
    inputs: int = 0  # how many there were to try
    untried: str = ""  # why the answer could not be tried
    shapes_only: bool = False  # the values of some of its results could not be compared
    test: str = ""  # that the solution passes and the answer fails, to paste into the question
    call: str = ""  # the input of that test, as code
    difference: str = ""  # may quote what the answer returned
    doubts: tuple[str, ...] = ()  # why the test may ask for more than the exercise does
    builds_on: tuple[str, ...] = ()  # earlier answers of the student's, where the fault may lie


class Probed(Graded, frozen=True):
    """A reply has no findings if the judge failed. Its result then gives the reason."""

    findings: tuple[Finding, ...] = ()


def findings(job: Probe, reply: Graded) -> tuple[Finding, ...]:
    """Return a finding for each of the job's questions."""
    if isinstance(reply, Probed) and reply.findings:
        return reply.findings
    return tuple(Finding(*it, untried=reply.result.reason) for it in job.questions)
