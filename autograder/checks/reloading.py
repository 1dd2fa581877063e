"""Keeps a notebook's names in step with the `.py` files beside it.

Python imports a file once, so a check that is run after an edit would try the old code.
"""

import importlib.util
import linecache
import os
import re
import sys
import traceback
from typing import Any

RUN = re.compile(r"^%run +(?:-i +)?([^\s-]\S*) *$", re.MULTILINE)  # with arguments, it is a program


def redefine(notebook: dict[str, Any], path: str, code: str, afresh: bool = False) -> None:
    """Run `code` in the module of the file at `path`, and renew the names imported from it.

    With `afresh`, what the code no longer defines is gone. The judge sends this function's text
    to the reference's process, so it imports what it needs itself.
    """
    import os
    import sys

    path, folder = os.path.realpath(path), os.path.join(os.getcwd(), "")
    files = [
        (str(space.get("__file__") or ""), space)
        for space in (getattr(it, "__dict__", {}) for it in list(sys.modules.values()))
    ]
    same_name = [(file, it) for file, it in files if file.endswith(os.path.basename(path))]
    homes = [it for file, it in same_name if os.path.realpath(file) == path]
    compiled = compile(code, path, "exec")
    if not homes:  # `%run` leaves a file's names in the notebook
        exec(compiled, notebook)
    for home in homes:
        before = dict(home)
        # Importing `package.part` puts `part` among the package's names, and does so only once.
        own = {
            name: old
            for name, old in before.items()
            if not name.startswith("__") and not isinstance(old, type(sys))
        }
        for name in own if afresh else ():
            del home[name]
        try:
            exec(compiled, home)
        except BaseException:
            home.update(before)
            raise
        # A function or class of the file is known under any name. Other values may be one object
        # by chance, as equal numbers are, so they must have the same name too.
        defined = {
            id(old): name
            for name, old in own.items()
            if callable(old) and getattr(old, "__module__", None) == home["__name__"]
        }
        near = [it for file, it in files if file.startswith(folder) and "-packages" not in file]
        for space in (it for it in [notebook, *near] if it is not home):
            for name, value in list(space.items()):
                is_same = name in own and own[name] is value
                origin = name if is_same else defined.get(id(value))
                if origin in home:
                    space[name] = home[origin]
                elif id(value) in defined:
                    del space[name]


class Reloader:
    """Before each cell, loads again the files in the notebook's folder that have been edited."""

    def __init__(self, shell: Any) -> None:
        self.namespace, self.folder = shell.user_ns, os.path.join(os.getcwd(), "")
        self.loaded: dict[str, bytes] = {}  # what each file held when it was last loaded
        self.problem = ""  # why an edited file could not be loaded, so that its old code remains
        shell.events.register("pre_run_cell", self.refresh)
        shell.events.register("post_run_cell", self.remember)

    def remember(self, result: Any = None) -> None:
        for name in RUN.findall(result.info.raw_cell) if result and result.success else ():
            path = os.path.abspath(name if name.endswith(".py") else f"{name}.py")
            if os.path.isfile(path):
                self.loaded[path] = _read(path)
        for name, module in list(sys.modules.items()):
            path = str(getattr(module, "__dict__", {}).get("__file__"))
            # This leaves out the libraries of an environment that is kept in the same folder.
            stem = os.path.join(self.folder, *name.split("."))
            is_local = path in (f"{stem}.py", os.path.join(stem, "__init__.py"))
            if is_local and path not in self.loaded and name.partition(".")[0] != "autograder":
                self.loaded[path] = _read(path)

    def refresh(self, info: Any = None) -> None:
        self.problem = ""
        for path, before in self.loaded.items():
            content, name = _read(path), os.path.relpath(path, self.folder)
            if content == before:
                continue
            linecache.cache.pop(path, None)
            try:
                redefine(self.namespace, path, importlib.util.decode_source(content), afresh=True)
            except Exception as error:
                self.problem = f"{name} cannot be loaded{_describe(error, path)}"
                print(f"{self.problem}\nUntil you mend it, its earlier code is still in use.")
            else:
                self.loaded[path] = content
                print(f"{name} has changed, and was loaded again.")


def _read(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError:
        return b"raise FileNotFoundError('The file is gone.')"


def _describe(error: Exception, path: str) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    lines = [it.lineno for it in frames if it.filename == os.path.realpath(path)]
    message = str(error)
    if isinstance(error, SyntaxError) and not lines:
        lines, message = [error.lineno], error.msg
    where = f", because of line {lines[-1]}" if lines else ""
    return f"{where}: {type(error).__name__}: {message}"
