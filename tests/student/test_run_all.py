"""What a student sees in a real kernel, on work that is unfinished or wrong."""

import subprocess
import sys

import pytest
from authoring import cell, check
from handout import CHECK_DOUBLE, STUB, TEXTS, cells, errors, hand_out, run_all, shown

from autograder.cli.show import student as show
from autograder.student import check as command

RIGHT = "def double(x):\n    return 2 * x"


def test_a_blank_notebook_runs_to_its_end_without_a_traceback(tmp_path):
    ran = run_all(hand_out(tmp_path, cells()))
    assert errors(ran) == []
    assert shown(ran["check_double"]).startswith("✗ double: 0 of 1 test passed")
    assert "waits for `double`" in shown(ran["figure"])
    assert "stopped while `double` was unfinished" in shown(ran["caption"])
    assert shown(ran["letter"]) == "This cell holds no answer yet."
    assert shown(ran["check_letter"]).startswith("✗ letter: not ready to hand in")
    assert shown(ran["use"]) == "This cell needs your answer `letter`."
    assert shown(ran["end"]) == "the end"


def test_a_failed_check_says_that_it_used_an_answer_whose_check_fails(tmp_path):
    checking = "%%check four\ndef test_one(student):\n    assert student.four(1) == 4"
    work = [
        cell("def twice(x):\n    return double(x)\ndef four(x):\n    return twice(twice(x))"),
        check("on_it", 1, checking),
        cell("def four(double):\n    return 3 * double"),
        check("on_its_own", 1, checking),
    ]
    ran = run_all(hand_out(tmp_path, cells(double="def double(x):\n    return 3 * x") + work))
    assert "This uses your `double`, whose own check has not passed." in shown(ran["on_it"])
    assert "This uses" not in shown(ran["on_its_own"]) + shown(ran["check_double"])


def test_a_stub_in_a_class_is_named_as_the_student_sees_it(tmp_path):
    work = [
        cell("class Money:\n    raise NotImplementedError()", id="body"),
        cell("class Purse:\n    def __init__(self):\n        raise NotImplementedError()"),
        cell("Purse()", id="method"),
    ]
    ran = run_all(hand_out(tmp_path, cells() + work))
    assert shown(ran["body"]).startswith("This cell stops at `raise NotImplementedError()`.")
    assert "waits for `Purse.__init__`, which" in shown(ran["method"])


def test_a_functions_own_name_error_is_shown_though_a_stopped_cell_sets_that_name(tmp_path):
    again = [
        cell("def double(x):\n    return 2 * row"),
        cell("double(np.eye(2))", id="again"),
        cell("1", id="last"),
    ]
    ran = run_all(hand_out(tmp_path, cells() + again))
    assert errors(ran) == ["NameError"] and "return" in shown(ran["again"])
    assert "unfinished" not in shown(ran["again"]) and "last" in ran


def test_an_answer_whose_cell_stopped_is_never_checked_by_its_earlier_value(tmp_path):
    edits = [
        cell("def double(x)\n    return 3 * x"),
        check("broken", 1, CHECK_DOUBLE),
        cell("%%time\n" + RIGHT),
        check("mended", 1, CHECK_DOUBLE),
    ]
    ran = run_all(hand_out(tmp_path, cells(double=RIGHT, letter="letter = 'a'") + edits))
    assert errors(ran) == ["SyntaxError"]
    assert shown(ran["check_double"]).startswith("✓")
    assert "the cell that sets `double` stopped with SyntaxError" in shown(ran["broken"])
    assert shown(ran["mended"]).startswith("✓")


def test_an_error_that_no_exercise_explains_stops_run_all(tmp_path):
    ran = run_all(hand_out(tmp_path, cells(double=RIGHT, caption="1 / 0")))
    assert errors(ran) == ["ZeroDivisionError"] and list(ran)[-1] == "caption"


def test_run_all_goes_on_past_an_answer_that_passes_its_check_and_breaks_a_figure(tmp_path):
    ran = run_all(hand_out(tmp_path, cells(double="def double(x):\n    return 2 * int(x)")))
    assert shown(ran["check_double"]).startswith("✓")
    assert errors(ran) == ["TypeError"] and "end" in ran


def test_a_choice_is_recorded_or_refused_and_never_passed(tmp_path):
    letter = cells()[6]["source"]
    answers = {
        "one": "letter = 'b'",
        "all": "letter = 'abcd'",
        "empty": "letter = ''",
        "above": f"letter = 'c'\n{STUB}",
        "below": f"{STUB}\nletter = 'd'",
    }
    work = [cells()[0]]
    for name, text in answers.items():
        work += [cell(text, id=name), check(f"check_{name}", 1, letter)]
    ran = {name: shown(it) for name, it in run_all(hand_out(tmp_path, work)).items()}
    assert ran["check_one"].startswith("• letter: answer `'b'` recorded")
    assert "✓" not in ran["check_one"] and "passed" not in ran["check_one"]
    assert ran["check_all"].startswith("✗") and "exactly one option" in ran["check_all"]
    assert ran["check_empty"].startswith("✗") and "advise" not in ran["check_empty"]
    assert "no answer" not in ran["above"] and "delete that line" in ran["above"]
    assert "`'c'` recorded" in ran["check_above"]
    assert ran["check_below"].startswith("✗") and "NotImplementedError" in ran["check_below"]


def test_an_interrupted_check_says_one_line_and_stops_run_all(tmp_path):
    slow = (
        "import os, signal, time\ndef double(x):\n"
        "    os.kill(os.getpid(), signal.SIGINT)\n    time.sleep(5)"
    )
    ran = run_all(hand_out(tmp_path, cells(double=slow)))
    assert list(ran)[-1] == "check_double"
    [line] = shown(ran["check_double"]).splitlines()
    assert line.startswith("You interrupted this check.")


def test_so_does_one_that_is_interrupted_before_its_first_test(tmp_path):
    early = check("early", 1, f"{CHECK_DOUBLE}\nraise KeyboardInterrupt")
    ran = run_all(hand_out(tmp_path, [cells()[0], early]))
    [line] = shown(ran["early"]).splitlines()
    assert line.startswith("You interrupted this check.")


@pytest.fixture
def wrong(tmp_path):
    plain = check("plain", 1, "np.isclose(triple(1), 3) or 1 / 0")
    stub = cell("def triple(x):\n    raise NotImplementedError()")
    work = cells(double="def double(x):\n    return x + 1", letter="letter = 'a'")
    return hand_out(tmp_path, [*work, stub, plain])


def test_validate_fails_a_failed_check_and_says_why(wrong):
    validate = [sys.executable, "-m", "nbgrader", "validate", wrong.name]
    said = subprocess.run(validate, cwd=wrong.parent, capture_output=True, text=True).stdout
    assert "VALIDATION FAILED ON 2 CELL(S)" in said
    _, double, plain = said.split("The error was:")
    assert "✗ Twice two" in double and "should be 4" in double
    assert "This cell waits for `triple`" in plain


def test_nbgrader_gives_a_failed_check_nothing_without_its_environment_variables(wrong):
    from nbgrader.utils import determine_grade

    ran = run_all(wrong)
    assert determine_grade(ran["check_double"]) == (0, 1)
    assert determine_grade(ran["check_letter"]) == (1, 1)


def test_the_check_command_counts_a_choice_apart(wrong):
    said = []
    result = command.check(wrong, 60, lambda run: said.extend(show.cell_run(run)))
    assert not result.all_well
    assert said[-1].startswith("✗ plain: This cell waits for `triple`")
    assert "0 of 2 checks passed. Recorded, and judged later: 1." in next(show.checked(result))


def test_a_check_follows_an_edited_file_and_never_tests_its_old_code(tmp_path):
    def edit(text):
        return cell(f"open('mine.py', 'w').write({text!r});")

    work = [
        cell("%load_ext autograder\nfrom mine import double"),
        cell("double(1)", id="stub"),
        edit(RIGHT),
        check("right", 1, CHECK_DOUBLE),
        edit("def double(x:"),
        check("broken", 1, CHECK_DOUBLE),
    ]
    ran = run_all(hand_out(tmp_path, work, {"mine.py": TEXTS["double"].encode()}))
    assert "waits for `double` in mine.py, which" in shown(ran["stub"])
    assert "✓ double" in shown(ran["right"])
    assert "✗ double: not checked, because mine.py cannot be loaded" in shown(ran["broken"])
