"""Text that a spreadsheet would run as a formula stays text, behind an apostrophe."""

import re

FORMULA = r"(?=\s*[=+@-])"


def as_text(cell: str) -> str:
    return re.sub(f"^{FORMULA}", "'", cell)


def as_typed(cell: str) -> str:
    """Undo `as_text`."""
    return re.sub(f"^'{FORMULA}", "", cell)
