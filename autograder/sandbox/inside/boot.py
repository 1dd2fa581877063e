"""Starts the fork server in an interpreter that need not have autograder installed.

Arguments: the file of each pure-Python package to bring along. Standard input is the channel.
"""

import importlib.util
import os
import sys
from typing import Any


class BroughtAlong:
    files = {
        os.path.basename(path.removesuffix("/__init__.py").removesuffix(".py")): path
        for path in sys.argv[1:]
    }

    @classmethod
    def find_spec(cls, name: str, path: Any = None, target: Any = None) -> Any:
        if name in cls.files:
            return importlib.util.spec_from_file_location(name, cls.files[name])
        return None


if __name__ == "__main__":
    sys.path[:] = [entry for entry in sys.path if entry != os.path.dirname(__file__)]
    sys.meta_path.insert(0, BroughtAlong)
    from autograder.sandbox.inside.server import main

    main()
