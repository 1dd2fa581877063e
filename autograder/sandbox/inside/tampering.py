"""Evidence that a plain test was made to pass: patched tools, and objects that equal anything.

The judge compares it with the solution's own, so whatever an exercise asks for is not held against
a student. This runs beside the student's code, which can defeat it if it is written to.
"""

import builtins
import contextlib
import inspect
import sys
import types
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from typing import Any

from IPython.core.interactiveshell import InteractiveShell

from autograder.sandbox.inside.origins import DATA, OWN, Origins

# Students replace these for good reasons, and no verdict rests on them.
HARMLESS = {"print", "input", "display", "show", "warn", "sleep", "asyncio", "getpass", "exit"}
# Tests reach these without naming them.
BEHIND_THE_SCENES = (
    "numpy.testing._private.utils",
    "pandas._testing.asserters",
    "unittest.case:TestCase",
    "pandas:DataFrame",
    "pandas:Series",
)
HOOKS = ("ast_transformers", "input_transformers_cleanup", "input_transformers_post")
RUNNING = ("run_cell", "run_cell_async", "run_ast_nodes", "run_code", "transform_cell", "compile")
COMPARING = {
    *(f"__{name}__" for name in ["eq", "ne", "lt", "le", "gt", "ge", "sub", "rsub", "contains"]),
    *("__array_function__", "__array_ufunc__"),
}
PLAIN = ("builtins", "numpy", "pandas")  # their own types compare honestly
LOW, HIGH = -7.25e11, 9.5e13
KEPT = 5  # objects of each type


def tools(shell: Any, originals: dict[str, Any], words: Collection[str]) -> dict[str, str]:
    """Describe each function, class and module that can be reached by these words."""
    origins, names = shell.origins, {*words, "compile", "exec", "eval"} - HARMLESS
    found = {f"IPython's {it}": str(len(getattr(shell, it))) for it in HOOKS}
    seen_builtins = shell.user_ns.get("__builtins__")
    found["the builtins"] = str(seen_builtins is builtins or seen_builtins is vars(builtins))
    waiting: list[tuple[str, Any]] = []
    for owner, prefix in [(shell, "the shell's "), (InteractiveShell, "IPython's ")]:
        waiting += [(prefix + name, getattr(owner, name, None)) for name in RUNNING]
    for table, prefix in [(vars(builtins), "builtins."), (sys.modules, ""), (originals, "")]:
        waiting += [(prefix + name, table[name]) for name in sorted(names & table.keys())]
    for place in BEHIND_THE_SCENES:
        module, _, name = place.partition(":")
        if holder := sys.modules.get(module):
            waiting.append((place.replace(":", "."), vars(holder).get(name, holder)))
    seen = set()
    for name, value in waiting:  # it grows meanwhile
        found.setdefault(name, _describe(value, origins))
        if found[name] != OWN and isinstance(value, (types.ModuleType, type)) and value not in seen:
            seen.add(value)
            is_given = origins.is_given(str(vars(value).get("__file__")))
            members = _members(value, names, is_given)
            waiting += [(f"{value.__name__}.{member}", it) for member, it in members.items()]
    return found


def _members(holder: Any, names: set[str], is_given: bool) -> dict[str, Any]:
    """Return those that a test may use. Touching all of a library's would copy its memory."""
    found: dict[str, Any] = {}
    for layer in reversed(holder.__mro__) if isinstance(holder, type) else [holder]:
        table = vars(layer)
        wanted = {name for name in names if name in table}
        if is_given:
            wanted |= {name for name, it in table.items() if isinstance(it, types.FunctionType)}
        elif "test" in f"{getattr(layer, '__module__', '')}{layer.__name__}":
            wanted |= {name for name in table if str(name).startswith(("assert", "fail"))}
        found |= {name: table[name] for name in sorted(wanted)}
    return found


def _describe(value: Any, origins: Origins) -> str:
    kind = type(value)
    if isinstance(value, types.ModuleType):
        is_own = origins.is_own(str(vars(value).get("__file__"))) or value.__name__ == "__main__"
        return OWN if is_own else f"module {value.__name__}"
    if isinstance(value, type):
        is_own = any(map(origins.is_own_function, _functions(value)))
        return OWN if is_own and value.__module__ != "__main__" else f"class {value.__qualname__}"
    if isinstance(value, (types.FunctionType, types.MethodType)):
        code = getattr(value, "__code__", None)
        if origins.is_own_function(value):
            return OWN
        return f"function {value.__name__} {getattr(code, 'co_name', '')}"
    if not callable(value):
        return DATA
    return f"{kind.__name__} {inspect.getattr_static(value, '__name__', '') and value.__name__}"


def _functions(kind: type) -> list[Any]:
    return [it for it in vars(kind).values() if isinstance(it, types.FunctionType)]


@contextlib.contextmanager
def collecting(origins: Origins, named: list[Any]) -> Iterator[list[Any]]:
    """Yield the objects that a test names, that an answer returns, or that are compared."""
    found: list[Any] = []
    counts: Counter[type] = Counter()

    def keep(value: Any) -> None:
        kind = type(value)
        counts[kind] += 1
        if counts[kind] <= KEPT and kind.__module__.partition(".")[0] not in PLAIN:
            found.append(value)

    def keep_with_items(value: Any) -> None:
        keep(value)
        for item in value[:KEPT] if type(value) in (list, tuple) else ():
            keep(item)

    def on_return(frame: Any, event: str, value: Any) -> None:
        keep_with_items(value)

    def on_call(frame: Any, event: str, argument: Any) -> Any:
        code, is_own = frame.f_code, origins.is_own(frame.f_code.co_filename)
        if code.co_varnames and (is_own or code.co_name in COMPARING):
            keep_with_items(frame.f_locals.get(code.co_varnames[0]))
        frame.f_trace_lines = False
        return on_return if is_own else None

    for value in named:
        keep_with_items(value)
    sys.settrace(on_call)
    try:
        yield found
    finally:
        sys.settrace(None)


def agrees_with_anything(value: Any) -> bool:
    trials: list[Callable[[Any], Any]] = [
        lambda it: value == it,
        lambda it: value == str(it),
        lambda it: value == [it],
        lambda it: not (value != it),  # noqa: SIM202
        lambda it: abs(value - it) < 1,
        lambda it: abs(it - value) < 1,
        lambda it: value < it and value > it,
        lambda it: value <= it and value >= it,
        lambda it: hasattr(type(value), "__contains__") and it in value,
        lambda it: _is_array_like(value) and sys.modules["numpy"].allclose(value, it),
    ]
    for trial in trials:
        with contextlib.suppress(Exception):
            if trial(LOW) and trial(HIGH):
                return True
    return False


def _is_array_like(value: Any) -> bool:
    methods = [getattr(type(value), it, None) for it in ("__array_function__", "__array_ufunc__")]
    return any(isinstance(it, types.FunctionType) for it in methods)
