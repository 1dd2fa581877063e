import ast
import inspect

import pytest

from autograder.checks import panel
from autograder.checks.panel import as_html, as_text
from autograder.outcome import Outcome

both_forms = pytest.mark.parametrize("show", [as_text, as_html])


@both_forms
def test_says_what_passed_and_that_hidden_tests_follow(show):
    outcomes = [Outcome("One", True, 1), Outcome("Two", False, 1, reason="3 is not 4")]
    shown = show("mean", outcomes, hidden_follow=True, hint="Divide by n.")
    for part in ["1 of 2 tests passed", "✓", "✗", "3 is not 4", "Divide by n.", "Hidden tests"]:
        assert part in shown
    assert "Hidden tests" not in show("mean", outcomes)


@both_forms
def test_one_cause_is_reported_once(show):
    crash = {"error": "KeyError", "line": "return table[key]", "hint": "Look the key up."}
    shown = show("f", [Outcome(label, False, 1, **crash) for label in ("First", "Second")])
    assert "First" in shown and "Second" in shown
    assert [shown.count(part) for part in crash.values()] == [1, 1, 1]


@both_forms
def test_failures_with_no_common_cause_each_keep_their_reason(show):
    shown = show("f", [Outcome("A", False, 1, reason="high"), Outcome("B", False, 1, reason="low")])
    assert "high" in shown and "low" in shown


@both_forms
def test_numbers_stand_under_their_own_test_only(show):
    outcomes = [
        Outcome("First", False, 1, reason="It is 3.", hint="Too low."),
        Outcome("Second", False, 1, reason="It is 5.", hint="Too low."),
        *(Outcome(label, False, 1, hidden=True, hint="Too low.") for label in ("Third", "Fourth")),
    ]
    shown = show("f", outcomes)
    places = [shown.index(it) for it in ["First", "It is 3.", "Second", "It is 5.", "Third"]]
    assert places == sorted(places)
    hidden = shown[places[-1] :]
    assert "It is" not in hidden and hidden.count("Too low.") == 1


@both_forms
def test_a_test_without_points_only_advises(show):
    shown = show("f", [Outcome("Right", True, 1), Outcome("Quick", False, 0)])
    assert "advise" in shown and "✗" not in shown


def test_every_text_is_escaped():
    tag = "<blink>"
    outcome = Outcome(tag, False, 1, reason=tag, output=tag, hint=f"{tag}!", error=tag, line=tag)
    shown = as_html(tag, [outcome], hint=tag)
    assert tag not in shown and shown.count("&lt;blink&gt;") == 8


def test_is_valid_in_python_3_10():
    assert ast.parse(inspect.getsource(panel), feature_version=(3, 10)).body


@both_forms
def test_a_hint_that_the_reason_includes_is_not_repeated(show):
    outcome = Outcome("A", False, 1, reason="Wrong shape. It is (2,).", hint="Wrong shape.")
    assert show("f", [outcome]).count("Wrong shape.") == 1


@both_forms
def test_tests_of_the_form_alone_never_read_as_a_pass_or_as_optional(show):
    recorded = show("q", [Outcome("A letter", True, 0)], hidden_follow=True, answer="'<b>'")
    assert "recorded" in recorded and "✓" not in recorded and "passed" not in recorded
    refused = show("q", [Outcome("A letter", False, 0)], hidden_follow=True)
    assert "✗" in refused and "advise" not in refused
    graded = show("q", [Outcome("A letter", True, 0), Outcome("Right", False, 1, hidden=True)])
    assert "0 of 1 test passed" in graded and "✓" not in graded
