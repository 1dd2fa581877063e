"""Whose code is whose: the author's, the student's or a library's."""

import os
import traceback
import types
from typing import Any

# Where the solution has one of these in a tool's place, a student may have anything.
OWN, DATA = "the student's", "data"


class Origins:
    def __init__(self) -> None:
        # The names under which the cells' code is compiled.
        self.own_cells: set[str] = set()
        self.given_cells: set[str] = set()
        self.given_code: set[types.CodeType] = set()
        self.work = ""  # the working folder
        self.given_files: set[str] = set()  # relative to it

    def is_own(self, file: str) -> bool:
        return file in self.own_cells or (self._is_local(file) and not self.is_given(file))

    def is_given(self, file: str) -> bool:
        if file in self.given_cells:
            return True
        return self._is_local(file) and os.path.relpath(file, self.work) in self.given_files

    def is_own_function(self, value: Any) -> bool:
        function = value.__func__ if type(value) is types.MethodType else value
        if type(function) is not types.FunctionType:
            return False
        code = function.__code__
        return self.is_own(code.co_filename) and code not in self.given_code

    def broke_own_file(self, error: BaseException) -> bool:
        """Return whether the error came from loading a file of the student's."""
        codes = [frame.f_code for frame, _ in traceback.walk_tb(error.__traceback__)]
        files = [code.co_filename for code in codes if code.co_name == "<module>"]
        files += [str(getattr(error, name, "")) for name in ("filename", "path")]
        return any(it.endswith(".py") and self._is_local(it) and self.is_own(it) for it in files)

    def note_given(self, code: types.CodeType) -> None:
        """Remember the author's functions one by one, since a student may edit their cell."""
        for inner in code.co_consts:
            if isinstance(inner, types.CodeType):
                self.given_code.add(inner)
                self.note_given(inner)

    def _is_local(self, file: str) -> bool:
        return file.startswith(f"{self.work}/")
