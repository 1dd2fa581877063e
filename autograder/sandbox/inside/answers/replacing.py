"""Finds an answer by its name, and puts something else in its place."""

import os
from collections.abc import Collection
from typing import Any

from autograder.sandbox.inside.answers.ownership import OwnCode


def home(own: OwnCode, file: str) -> dict[str, Any]:
    """Return the names of the module that was loaded from `file`; failing that, the notebook's."""
    path = os.path.join(own.folder, file)
    return next((it for it in own.namespaces() if it.get("__file__") == path), own.namespace)


def replace(own: OwnCode, name: str, file: str, value: Any, spared: Collection[str]) -> None:
    """Replace an answer, also where it was imported. The `spared` names keep what they have."""
    names = home(own, file)
    old, names[name] = names.get(name), value
    # Equal numbers may be one object by chance, so only code is known under another name.
    is_code = callable(old) and getattr(old, "__module__", None) == names.get("__name__")
    for space in own.namespaces() if old is not None else ():
        for key, held in list(space.items()):
            if held is old and (is_code or key == name) and key not in spared:
                space[key] = value
