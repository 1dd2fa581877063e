"""What a check cell shows in the notebook, as text and as HTML.

It ships in each release, so it needs only the standard library of Python 3.9. The HTML has inline
styles alone, and only those that JupyterLab keeps in an untrusted notebook. Text inherits its
colour and backgrounds are translucent, so that one panel suits light and dark themes.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from textwrap import indent
from typing import Literal

from autograder.outcome import Outcome

Verdict = Literal["passed", "failed", "advice", "recorded"]
SIGNS: dict[Verdict, str] = {"passed": "✓", "failed": "✗", "advice": "!", "recorded": "•"}
_COLOURS: dict[Verdict, str] = {
    "passed": "38, 150, 84",
    "failed": "226, 76, 64",
    "advice": "190, 130, 10",
    "recorded": "110, 125, 150",
}
_CODE = (
    "margin: 4px 0; padding: 4px 8px; white-space: pre-wrap; font-size: 90%; line-height: 1.4; "
    "border-width: 0; border-radius: 4px; background-color: rgba(128, 128, 128, 0.13)"
)


@dataclass(frozen=True)
class Finding:
    """Tests that failed in the same words, or one test that passed."""

    verdict: Verdict
    labels: tuple[str, ...]
    outcome: Outcome  # the first; the others say the same

    @property
    def raised(self) -> str:
        """Which exception the student's code raised, as a sentence that `outcome.line` ends."""
        error, line = self.outcome.error, self.outcome.line
        if line:
            return f"Your code raised {error or 'an error'} at this line:"
        return f"Your code raised {error}." if error else ""

    def hint(self, given: str) -> str:
        """Return the test's hint, unless its reason or the `given` hint says as much."""
        hint = self.outcome.hint
        return "" if hint == given or hint in self.outcome.reason else hint


def findings(outcomes: Sequence[Outcome], hidden_follow: bool = False) -> list[Finding]:
    """Return the outcomes in order, with failures that say the same gathered at the first.

    A shared hint is not enough: one test's numbers would then stand under another's label.
    """
    form_only = _is_form_only(outcomes, hidden_follow)
    groups: dict[object, list[Outcome]] = {}
    for position, outcome in enumerate(outcomes):
        said = (outcome.reason, outcome.hint, outcome.error, outcome.line, outcome.output)
        key = (_verdict(outcome, form_only), said) if any(said) and not outcome.passed else position
        groups.setdefault(key, []).append(outcome)
    return [
        Finding(
            _verdict(group[0], form_only),
            tuple(f"{it.label} (hidden)" if it.hidden else it.label for it in group),
            group[0],
        )
        for group in groups.values()
    ]


def as_text(
    name: str,
    outcomes: Sequence[Outcome],
    *,
    hidden_follow: bool = False,
    hint: str = "",
    answer: str = "",
    warning: str = "",
    remark: str = "",
) -> str:
    """`answer` quotes a short answer. A `warning` says why no test ran.

    A `remark` is about the earlier answers that this one builds on.
    """
    verdict, summary = _summary(outcomes, hidden_follow, answer, warning)
    lines = [f"{SIGNS[verdict]} {name}: {summary}"]
    if remark:
        lines.append(indent(remark, "  "))
    if hint:
        lines.append(indent(f"Likely cause: {hint}", "  "))
    for finding in findings(outcomes, hidden_follow):
        lines += [f"  {SIGNS[finding.verdict]} {label}" for label in finding.labels]
        if finding.outcome.passed:
            continue
        outcome = finding.outcome
        details = [
            outcome.reason,
            finding.raised,
            indent(outcome.line, "  "),
            finding.hint(hint) and f"Hint: {outcome.hint}",
            outcome.output and f"Your code printed:\n{indent(outcome.output.rstrip(), '  ')}",
        ]
        lines += [indent(detail, " " * 6) for detail in details if detail]
    if hidden_follow:
        lines.append(f"  {_follow(verdict)}")
    return "\n".join(lines)


def as_html(
    name: str,
    outcomes: Sequence[Outcome],
    *,
    hidden_follow: bool = False,
    hint: str = "",
    answer: str = "",
    warning: str = "",
    remark: str = "",
) -> str:
    verdict, summary = _summary(outcomes, hidden_follow, answer, warning)
    parts = [_row(verdict, f"<b>{escape(name)}</b>: {with_code(summary)}", "margin-bottom: 4px")]
    if remark:
        parts.append(_aside(f"<b>{with_code(remark)}</b>", "margin-bottom: 4px"))
    if hint:
        parts.append(_aside(f"<b>Likely cause:</b> {with_code(hint)}", "margin-bottom: 4px"))
    for finding in findings(outcomes, hidden_follow):
        parts += [_row(finding.verdict, with_code(label)) for label in finding.labels]
        if not finding.outcome.passed:
            parts.append(_aside(_details(finding, hint)))
    if hidden_follow:
        parts.append(_aside(_follow(verdict), "margin-top: 4px; font-size: 90%; opacity: 0.8"))
    colour = _COLOURS[verdict]
    # The classes keep MathJax from reading two dollar signs in a message as a formula.
    return (
        '<div class="tex2jax_ignore mathjax_ignore" style="max-width: 760px; margin: 2px 0; '
        "padding: 8px 12px; line-height: 1.5; border-radius: 4px; border-left-width: 4px; "
        f"border-left-style: solid; border-left-color: rgb({colour}); "
        f'background-color: rgba({colour}, 0.08)">{"".join(parts)}</div>'
    )


def with_code(text: str) -> str:
    """Return plain text as HTML, where `backticks` set code apart, as they do in hints."""
    return re.sub(r"`([^`\n]+)`", r"<code>\1</code>", escape(text))


def listed(names: Sequence[str]) -> str:
    """Return names as a sentence lists them, each in backticks."""
    *others, last = (f"`{name}`" for name in names)
    return f"{', '.join(others)} and {last}" if others else last


def _is_form_only(outcomes: Sequence[Outcome], hidden_follow: bool) -> bool:
    """Return whether hidden tests have all the points, so that the visible ones prove nothing."""
    scored = [outcome for outcome in outcomes if outcome.points]
    return all(outcome.hidden for outcome in scored) and (hidden_follow or bool(scored))


def _verdict(outcome: Outcome, form_only: bool) -> Verdict:
    if form_only and not outcome.hidden:
        return "recorded" if outcome.passed else "failed"
    return "passed" if outcome.passed else "failed" if outcome.points else "advice"


def _summary(
    outcomes: Sequence[Outcome], hidden_follow: bool, answer: str, warning: str
) -> tuple[Verdict, str]:
    if warning:
        return "failed", warning
    if not outcomes:
        return "recorded", "no test runs here, so nothing was checked"
    form_only = _is_form_only(outcomes, hidden_follow)
    verdicts = [_verdict(outcome, form_only) for outcome in outcomes]
    if form_only and hidden_follow:
        if "failed" in verdicts:
            return "failed", "not ready to hand in"
        return "recorded", f"answer `{answer}` recorded" if answer else "answer recorded"
    verdicts = [verdict for verdict in verdicts if verdict != "recorded"]
    tests = "test" if len(verdicts) == 1 else "tests"
    count = f"{verdicts.count('passed')} of {len(verdicts)} {tests} passed"
    if "failed" in verdicts:
        return "failed", count
    if "advice" in verdicts:
        return "advice", f"{count}. Tests marked ! advise and carry no points"
    return "passed", count


def _follow(verdict: Verdict) -> str:
    if verdict == "recorded":
        return "This does not say that it is right. Hidden tests decide that when you hand in."
    if verdict == "passed":
        return "Hidden tests follow when you hand in, so try other inputs too."
    return "Hidden tests follow when you hand in."


def _row(verdict: Verdict, html: str, style: str = "") -> str:
    sign = (
        f'<b title="{verdict}" style="display: inline-block; width: 20px; text-indent: 0; '
        f'color: rgb({_COLOURS[verdict]})">{SIGNS[verdict]}</b>'
    )
    return f'<div style="padding-left: 20px; text-indent: -20px; {style}">{sign}{html}</div>'


def _aside(html: str, style: str = "") -> str:
    return f'<div style="padding-left: 20px; {style}">{html}</div>'


def _details(finding: Finding, given_hint: str) -> str:
    outcome = finding.outcome
    parts = [
        outcome.reason and _code(outcome.reason),
        finding.raised and f"<div>{escape(finding.raised)}</div>",
        outcome.line and _code(outcome.line),
    ]
    if finding.hint(given_hint):
        parts.append(f"<div><b>Hint:</b> {with_code(outcome.hint)}</div>")
    if outcome.output:
        printed = _code(outcome.output.rstrip())
        parts.append(f"<details><summary>What your code printed</summary>{printed}</details>")
    return "".join(parts)


def _code(text: str) -> str:
    return f'<pre style="{_CODE}">{escape(text)}</pre>'
