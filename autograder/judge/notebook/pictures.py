"""Pictures that are pasted into a cell's text as `data:` addresses, as Colab does it."""

import re

from autograder.records import digest

# Some editors wrap the long line.
PASTED = re.compile(
    r"data:[\w+./-]++(?:;[\w-]++=[\w.-]++)*+;base64,[\w+/=]++(?:\s++[\w+/=]{60,}+)*+", re.ASCII
)


def without_pictures(text: str) -> str:
    """Return the text with a short name for each pasted picture. Other pictures get other names."""
    return PASTED.sub(lambda found: f"pasted-picture-{digest(found[0])[:12]}", text)
