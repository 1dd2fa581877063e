"""The exception for a fault of the author's, which must never become a student's zero."""


class BrokenCheck(Exception):
    """A check or test cell cannot judge this work, through no fault of the student's."""
