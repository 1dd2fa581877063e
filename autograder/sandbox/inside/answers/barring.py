"""Notices a call of what an exercise bars, and adds nothing to the time of any other code.

For the length of a call, a barred Python function has a trap in place of its code, so it is found
under any name. Compiled functions have no code to replace, so the names for them are replaced.
"""

import builtins
import contextlib
import dis
import functools
import importlib.util
import pkgutil
import sys
import threading
import types
from collections.abc import Callable, Iterator, MutableMapping, Sequence
from typing import Any

from autograder.sandbox.inside.answers.ownership import OwnCode

Swap = tuple[Callable[[Any, Any, Any], None], Any, Any, Any, Any]  # setter, owner, key, old, new
ABSENT = object()
WRAPPERS = ("__wrapped__", "__func__", "fget")


class BarredCall(BaseException):
    """Ends the call, whose test has failed whatever it would return."""


def resolve(name: str, namespace: dict[str, Any]) -> Any:
    """Return what a name bars: a callable, a package's name, or None if there is no such thing."""
    first = name.partition(".")[0]
    with contextlib.suppress(ImportError, AttributeError, ValueError):
        if hasattr(builtins, first):
            target = pkgutil.resolve_name(f"builtins:{name}")
        elif name == first and isinstance(namespace.get(name), (types.FunctionType, type)):
            target = namespace[name]
        elif name == first:
            return name if name in sys.modules or importlib.util.find_spec(name) else None
        else:
            target = pkgutil.resolve_name(name)
        if isinstance(target, types.ModuleType):
            return target.__name__
        return target if callable(target) else None
    return None


class Watcher:
    def __init__(self, names: Sequence[str], own: OwnCode) -> None:
        self.names, self.own = list(names), own
        self.targets = {name: resolve(name, own.namespace) for name in names}
        self.caught = ""
        self.armed = False
        self.modules = 0  # how many there were when the swaps were planned
        self.swaps: list[Swap] = []
        self.methods: dict[tuple[type, str], str] = {}  # compiled ones that own code mentions
        self.traps: dict[tuple[str, int], types.CodeType] = {}

    @contextlib.contextmanager
    def set(self, armed: bool) -> Iterator[None]:
        before = self.armed
        self._switch(armed)
        try:
            yield
        finally:
            self._switch(before)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> None:
        """Stand back during an import: it runs a package's code, but is not yet a use of it."""
        frames = [sys._getframe(1)]
        while frames[-1].f_back:
            frames.append(frames[-1].f_back)
        importing = [it for it in frames if it.f_code.co_filename.startswith("<frozen importlib")]
        if not importing:
            return

        def resume(frame: types.FrameType, event: str, argument: Any) -> None:
            if frame is importing[-1] and event == "return":
                sys.setprofile(None)
                self._switch(True)

        self._switch(False)
        sys.setprofile(resume)

    def _switch(self, armed: bool) -> None:
        if armed == self.armed:
            return
        if armed and self.modules != len(sys.modules):
            self._plan()
        self.armed = False
        for setter, owner, key, old, new in self.swaps:
            setter(owner, key, new if armed else old)
        # A new list, because an import may be going through the old one.
        others = [finder for finder in sys.meta_path if finder is not self]
        sys.meta_path = [self, *others] if armed else others
        if self.methods:
            threading.setprofile(self._watch_methods if armed else None)
            sys.setprofile(self._watch_methods if armed else None)
        self.armed = armed

    def _catch(self, name: str) -> None:
        self.caught = self.caught or name
        raise BarredCall(name)

    def _watch_methods(self, frame: types.FrameType, event: str, called: Any) -> None:
        if event == "c_call" and self.own.has(frame):
            for (kind, method), name in self.methods.items():
                if called.__name__ == method and isinstance(called.__self__, kind):
                    self.caught = self.caught or name

    def _plan(self) -> None:
        functions: dict[types.FunctionType, str] = {}
        compiled: dict[int, tuple[Any, str]] = {}
        homes = []
        for name, target in self.targets.items():
            if target is None:
                continue
            modules = _modules(target if isinstance(target, str) else _package(name))
            members = _members(target, modules) if isinstance(target, str) else [target]
            for member in members:
                found = list(_functions(member))
                functions.update(dict.fromkeys(found, name))
                if isinstance(member, types.MethodDescriptorType):
                    self._plan_method(member, name)
                elif not found and (member is target or _is_compiled(member)):
                    compiled[id(member)] = (member, name)
            homes += [vars(module) for module in modules]
        self.swaps = [
            (setattr, function, "__code__", function.__code__, self._trap(function, name))
            for function, name in functions.items()
        ]
        if compiled:
            self._plan_names(compiled, homes)
        self.modules = len(sys.modules)

    def _plan_method(self, method: Any, name: str) -> None:
        """Only a profiler sees these. It slows everything, so use it only if it may find one."""
        for code in self.own.code():
            steps = dis.get_instructions(code) if method.__name__ in code.co_names else ()
            named = any(it.argval == method.__name__ and "GLOBAL" not in it.opname for it in steps)
            if named or method.__name__ in code.co_consts:
                self.methods[method.__objclass__, method.__name__] = name

    def _plan_names(self, compiled: dict[int, tuple[Any, str]], homes: list[Any]) -> None:
        for setter, owner, key, value in self.own.references():
            if id(value) in compiled:
                self.swaps.append((setter, owner, key, value, Guard(self, *compiled[id(value)])))
        for home in homes:
            for key, value in list(home.items()):
                if id(value) not in compiled:
                    continue
                if home is vars(builtins):
                    guard = Guard(self, *compiled[id(value)])
                    free = [it for it in self.own.namespaces() if key not in it]
                    self.swaps += [(_set_item, it, key, ABSENT, guard) for it in free]
                # A library needs its classes to stay classes.
                if not isinstance(value, type) or home is not vars(builtins):
                    guard = Guard(self, *compiled[id(value)], shared=True)
                    self.swaps.append((_set_item, home, key, value, guard))

    def _trap(self, function: types.FunctionType, name: str) -> types.CodeType:
        """Return code that fits the function's closure, and reports the call."""
        size = len(function.__code__.co_freevars)
        if (name, size) not in self.traps:
            cells = "".join(f"v{number}, " for number in range(size))
            text = f"lambda {cells}: lambda *a, **k: 'catch'.__call__() or ({cells})"
            code = eval(text)(*[None] * size).__code__
            catch = functools.partial(self._catch, name)
            constants = tuple(catch if it == "catch" else it for it in code.co_consts)
            self.traps[name, size] = code.replace(co_consts=constants)
        return self.traps[name, size]


class Guard:
    """Takes the place of a compiled function or class. Libraries may still call a `shared` one."""

    def __init__(self, watcher: Watcher, target: Any, name: str, shared: bool = False) -> None:
        self._parts = watcher, target, name, shared

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        watcher, target, name, shared = self._parts
        if watcher.armed and (not shared or watcher.own.has(sys._getframe(1))):
            watcher._catch(name)
        return target(*args, **kwargs)

    def __getattr__(self, attribute: str) -> Any:
        watcher, target, name, shared = self._parts
        value = getattr(target, attribute)  # such as `numpy.add.reduce`
        is_method = callable(value) and not attribute.startswith("_")
        return Guard(watcher, value, name, shared) if is_method else value

    def __instancecheck__(self, value: object) -> bool:
        return isinstance(value, self._parts[1])

    def __getitem__(self, item: Any) -> Any:
        return self._parts[1][item]  # an annotation such as `set[int]`

    def __eq__(self, other: object) -> bool:
        return other is self or other is self._parts[1]

    def __hash__(self) -> int:
        return object.__hash__(self._parts[1])


def _set_item(owner: MutableMapping[Any, Any], key: Any, value: Any) -> None:
    if value is ABSENT:
        owner.pop(key, None)
    else:
        owner[key] = value


def _package(name: str) -> str:
    first = name.partition(".")[0]
    return "builtins" if hasattr(builtins, first) else first


def _modules(package: str) -> list[types.ModuleType]:
    inside = (it for name, it in list(sys.modules.items()) if f"{name}.".startswith(f"{package}."))
    return [module for module in inside if isinstance(module, types.ModuleType)]


def _members(package: str, modules: list[types.ModuleType]) -> list[Any]:
    """Return the callables that a package defines, in Python or in its compiled part."""
    homes = (f"{package}.", f"_{package}.")
    public = {id(it) for name, it in vars(modules[0]).items() if name[0] != "_"} if modules else ()
    values = {id(it): it for module in modules for it in vars(module).values() if callable(it)}
    return [
        it
        for it in values.values()
        if f"{getattr(it, '__module__', package)}.".startswith(homes)
        and (id(it) in public or not _is_compiled(it) and not isinstance(it, types.ModuleType))
    ]


def _is_compiled(member: Any) -> bool:
    """Return whether this is a compiled function, or one of the iterators of `itertools`."""
    if isinstance(member, type):
        return hasattr(member, "__next__") and not list(_functions(member))
    return not isinstance(member, types.FunctionType)


def _functions(target: Any) -> Iterator[types.FunctionType]:
    """Yield the Python function behind a callable, or those of a class."""
    for member in list(vars(target).values()) if isinstance(target, type) else [target]:
        innermost = None
        for _ in range(10):
            innermost = member if type(member) is types.FunctionType else innermost
            inner = (getattr(member, name, None) for name in WRAPPERS)
            if isinstance(member, type) or (member := next(filter(callable, inner), None)) is None:
                break
        if innermost:
            yield innermost
