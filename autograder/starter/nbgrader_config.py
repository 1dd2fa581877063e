"""nbgrader's settings follow course_config.py, and its grading goes through autograder."""

from autograder.course.nbgrader import configure

c = get_config()  # noqa: F821
configure(c, __file__)
