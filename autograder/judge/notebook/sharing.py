"""Whether set-up cells that ran once, beside the given files alone, hold for a submission too."""

import re
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath


def opens_alike(
    opening: Sequence[str], files: Mapping[str, bytes], given: Mapping[str, bytes]
) -> bool:
    """Return whether `files` adds only notebooks to `given`, and no set-up code speaks of one."""
    notebooks = {name for name in files.keys() - given.keys() if name.endswith(".ipynb")}
    if {name: it for name, it in files.items() if name not in notebooks} != given:
        return False
    modules = [it.decode(errors="replace") for name, it in given.items() if name.endswith(".py")]
    names = ["ipynb", *(PurePosixPath(name).stem for name in notebooks)]
    mention = re.compile(rf"(?<!\w)({'|'.join(map(re.escape, names))})(?!\w)")
    return not any(map(mention.search, [*opening, *modules]))
