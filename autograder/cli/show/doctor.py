"""What `doctor` found, one line for each protection."""

from autograder.grading.doctor import Protection


def line(protection: Protection) -> str:
    if protection.held:
        return f"{'ok':8}{protection.claim}"
    if protection.failed:
        return f"{'FAILED':8}{protection.claim}"
    return f"{'no':8}{protection.claim}: work that needs them is flagged for review"
