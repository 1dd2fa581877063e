"""The course's rule for late work: its own policy, or else nbgrader's late plugin."""

from collections.abc import Callable
from datetime import timedelta

from autograder.course.deadlines import share_lost
from autograder.course.folder import Course

Penalty = Callable[[str, float, timedelta], float]  # student, a notebook's score, lateness


def has_penalty(course: Course) -> bool:
    if course.native:
        return bool(course.settings.late.per_day) or course.settings.late.cutoff_days is not None
    method = course.option("LateSubmissionPlugin", "penalty_method", "none")
    return method == "zero" or _has_plugin(course)


def penalty_rule(course: Course) -> Penalty:
    """Return a function that gives the points to take off."""
    if not has_penalty(course):
        return lambda student, score, late: 0
    if course.native:
        return lambda student, score, late: score * share_lost(course.settings.late, late)
    if _has_plugin(course):
        from autograder.course.nbgrader.late import plugin_penalty

        return plugin_penalty(course)
    return lambda student, score, late: score


def _has_plugin(course: Course) -> bool:
    return bool(course.option("AssignLatePenalties", "plugin_class", None))
