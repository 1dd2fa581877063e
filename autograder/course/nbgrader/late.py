"""A course's own late plugin for nbgrader."""

import sys
from collections.abc import Callable
from datetime import timedelta

from nbgrader.preprocessors import AssignLatePenalties

from autograder.course.folder import NBGRADER_FILE, Course
from autograder.errors import UserError


def plugin_penalty(course: Course) -> Callable[[str, float, timedelta], float]:
    sys.path.append(str(course.home))  # where nbgrader's manual tells courses to put the plugin
    try:
        step = AssignLatePenalties(config=course.config)
        step.init_plugin()
    except Exception as error:
        raise _failed(course, error) from error
    finally:
        sys.path.pop()

    def penalty(student: str, score: float, late: timedelta) -> float:
        try:
            taken = step.plugin_inst.late_submission_penalty(student, score, late.total_seconds())
            return float(taken or 0)
        except Exception as error:
            raise _failed(course, error) from error

    return penalty


def _failed(course: Course, error: Exception) -> UserError:
    return UserError(
        f"{course.home / NBGRADER_FILE}: AssignLatePenalties.plugin_class failed with "
        f"{type(error).__name__}: {error}. Mend the plugin, or remove the setting."
    )
