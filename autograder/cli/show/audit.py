"""What `audit` found, as a table and a list of things to put right."""

from collections.abc import Iterator

from autograder.authoring.audit import Audit, AuditedAnswer
from autograder.judge.probing.jobs import Finding


def report(audit: Audit) -> Iterator[str]:
    width = max((len(it.grade_id) for it in audit.answers), default=8)
    yield f"{audit.assignment}, on {audit.seeds} seeds"
    yield f"  {'exercise':{width}}  mistakes  alternatives  mutants  equivalent  survive"
    for it in audit.answers:
        yield (
            f"  {it.grade_id:{width}}  {it.mistakes:8}  {it.alternatives:12}  {it.mutants:7}  "
            f"{it.equivalent:10}  {len(it.survivors):7}"
        )
    for it in audit.answers:
        yield from _survivors(it)
    for problem in (*audit.problems, *audit.remarks):
        yield f"\n{problem}"
    if audit.sound:
        yield "Each mistake loses points and gets its hint; each alternative earns full marks."
    if audit.sound and audit.chains:
        yield f"Right answers keep their points on top of earlier mistakes ({audit.chains} tried)."


def _survivors(answer: AuditedAnswer) -> Iterator[str]:
    shown: set[str] = set()
    for mutant in answer.survivors:
        yield f"\nA mutant of {answer.grade_id} earns full marks:"
        yield f"  - {mutant.before}"
        if mutant.after:
            yield f"  + {mutant.after}"
        if finding := answer.offers.get(mutant):
            yield from _offer(finding, is_shown=finding.test in shown)
            shown.add(finding.test)
        if answer.has_check:
            yield f'  Add a test, or: equivalent({mutant.name!r}, "why")'


def _offer(finding: Finding, is_shown: bool) -> Iterator[str]:
    if finding.untried:
        yield f"  No other inputs were tried. {finding.untried}"
    elif not finding.test:
        yield "  It agrees with the solution on every other input that was tried."
    elif is_shown:
        yield "  A test above catches this one too."
    else:
        yield f"  This test catches it. Paste it into the hidden tests of {finding.grade_id}."
        if finding.doubts:
            yield "  First make sure that the question asks for this:"
            yield from (f"    {doubt}" for doubt in finding.doubts)
        yield f"\n{finding.test}\n"  # at the margin, so that it can be copied as it is
