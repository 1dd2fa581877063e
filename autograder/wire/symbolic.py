"""sympy's expressions and matrices, as trees of constructors from a fixed list.

A node is `[name, *arguments]`. Nothing is parsed, and nothing is evaluated while it is built. A
tree that is not allowed here stays in the notebook, behind a handle.
"""

import builtins
import re
import sys
from collections.abc import Callable
from typing import Any

from autograder.wire.standard import Split, typed

MAX_NODES = 10**5
MAX_BITS = 2**16  # of a number that is written out
MAX_EXPONENT_BITS = 20
CONSTANTS = str.split(
    "Pi Exp1 ImaginaryUnit Infinity NegativeInfinity ComplexInfinity NaN EulerGamma GoldenRatio "
    "Catalan BooleanTrue BooleanFalse EmptySet Reals Integers Naturals Naturals0 Rationals "
    "Complexes UniversalSet"
)
GROWING = str.split(
    "exp sinh cosh gamma factorial factorial2 binomial fibonacci harmonic zeta erfi "
    "RisingFactorial FallingFactorial"
)
UNEVALUATED = GROWING + str.split(
    "Add Mul Pow log sin cos tan cot sec csc asin acos atan acot asec acsc atan2 tanh coth sech "
    "csch asinh acosh atanh acoth sinc Abs sign re im arg conjugate floor ceiling frac Mod Min "
    "Max erf erfc loggamma beta LambertW Si Ci Ei besselj bessely Heaviside DiracDelta "
    "KroneckerDelta Piecewise Equality Unequality LessThan StrictLessThan GreaterThan "
    "StrictGreaterThan And Or Not Xor Implies Equivalent FiniteSet Union Intersection Complement "
    "Derivative"
)
LAZY = str.split("Tuple ExprCondPair Integral Sum Product Lambda Subs Order Interval ImageSet")
MATRICES = str.split(
    "MutableDenseMatrix ImmutableDenseMatrix MutableSparseMatrix ImmutableSparseMatrix"
)
# `lambdify` writes names into code and runs it, so none may spell a call or name a tool.
SYMBOL = re.compile(r"(?!.*__)[\w\\{}^]{1,60}'{0,2}")
FUNCTION = re.compile(
    r"([^\W\d_]{1,2}|alpha|delta|eta|theta|rho|sigma|tau|phi|Phi|chi|psi|Psi|omega)(_?\d+|_\w)?"
)
HARMLESS = {"id", "min", "max", "sum", "len", "abs", "pow", "range", "round", "int", "float"}


def split(value: Any) -> Split:
    sympy = sys.modules.get("sympy")
    if sympy is None or not issubclass(type(value), (sympy.Basic, sympy.MatrixBase)):
        return None
    try:
        tree = _tree(sympy, value, [MAX_NODES])
        faithful = _expression(tree) == value
    except Exception:  # whatever the reason, it could not be built again
        return None
    return ("sympy", [tree]) if faithful else None


def _tree(sympy: Any, value: Any, room: list[int]) -> list[Any]:
    room[0] -= 1
    if room[0] < 0:
        raise ValueError("too many nodes")
    name = type(value).__name__
    if name in MATRICES:
        return [name, *map(int, value.shape), *(_tree(sympy, it, room) for it in value)]
    if value.is_Rational:
        return ["Rational", int(value.p), int(value.q)]
    if value.is_Float:
        sign, mantissa, exponent, _ = map(int, value._mpf_)
        return ["Float", -mantissa if sign else mantissa, exponent, value._prec]
    if name in ("Symbol", "Dummy"):
        facts = getattr(value, "_assumptions_orig", value.assumptions0)  # as they were written
        facts = {fact: bool(truth) for fact, truth in facts.items() if truth is not None}
        return [name, value.name, facts, *([value.dummy_index] if name == "Dummy" else [])]
    arguments = [_tree(sympy, it, room) for it in value.args]
    if isinstance(value, sympy.core.function.AppliedUndef):
        return ["Function", name, *arguments]
    return [name] if name in CONSTANTS else [name, *arguments]


def _expression(tree: list[Any]) -> Any:
    import sympy

    room = [MAX_NODES]
    if typed(typed(tree, list)[0], str) not in MATRICES:
        return _build(sympy, tree, room)[0]
    name, rows, columns, *entries = tree
    if not all(0 <= typed(side, int) <= MAX_NODES for side in (rows, columns)):
        raise ValueError("not a shape")
    built = [_build(sympy, entry, room)[0] for entry in entries]
    return getattr(sympy, name)(rows, columns, built)


def _build(sympy: Any, tree: list[Any], room: list[int]) -> tuple[Any, int | None]:
    """Return a node, and roughly how many bits its value has if it is a number."""
    room[0] -= 1
    if room[0] < 0:
        raise ValueError("too many nodes")
    name, *parts = typed(tree, list)
    if typed(name, str) in ("Rational", "Float"):
        return _number(sympy, name, [typed(part, int) for part in parts])
    if name in ("Symbol", "Dummy"):
        return _symbol(sympy, name, *parts), None
    if name in CONSTANTS:
        return getattr(sympy.S, {"BooleanTrue": "true", "BooleanFalse": "false"}.get(name, name)), 2
    if name == "Function":
        make = sympy.Function(_name(parts.pop(0), FUNCTION))
    elif name in UNEVALUATED or name in LAZY:
        make = getattr(sympy.functions.elementary.piecewise if "Pair" in name else sympy, name)
    else:
        raise ValueError("not a known constructor")
    built = [_build(sympy, part, room) for part in parts]
    bits = _bits(name, [size for _, size in built])
    options = {"evaluate": False} if name in UNEVALUATED else {}
    return make(*(node for node, _ in built), **options), bits


def _number(sympy: Any, name: str, parts: list[int]) -> tuple[Any, int]:
    if max(part.bit_length() for part in parts) > MAX_BITS:
        raise ValueError("too many digits")
    if name == "Rational":
        numerator, denominator = parts
        bits = numerator.bit_length() - denominator.bit_length() + 1
        return sympy.Rational(numerator, denominator), max(1, bits)
    mantissa, exponent, precision = parts
    if abs(exponent) > MAX_BITS or not 0 < precision <= MAX_BITS:
        raise ValueError("too many digits")
    number = sympy.Float(mantissa * sympy.Integer(2) ** exponent, precision=precision)
    return number, max(1, mantissa.bit_length() + exponent)


def _symbol(sympy: Any, kind: str, name: str, facts: dict[str, bool], *index: int) -> Any:
    options = {typed(fact, str): typed(truth, bool) for fact, truth in typed(facts, dict).items()}
    if kind == "Dummy":
        return sympy.Dummy(_name(name, SYMBOL), typed(index[0], int), **options)
    return sympy.Symbol(_name(name, SYMBOL), **options)


def _name(name: str, pattern: re.Pattern[str]) -> str:
    if not pattern.fullmatch(name) or (hasattr(builtins, name) and name not in HARMLESS):
        raise ValueError("not a safe name")
    return name


def _bits(name: str, sizes: list[int | None]) -> int | None:
    """Refuse a number such as 9**9**9, which the first use of the expression would work out."""
    exponents = sizes[1:] if name == "Pow" else sizes if name in GROWING else []
    exponent = max((size for size in exponents if size), default=0)
    if exponent > MAX_EXPONENT_BITS:
        raise ValueError("a vast number")
    known = [size for size in sizes if size]
    if len(known) < len(sizes):
        return None
    bits = (sum(known) if name == "Mul" else max(known, default=1) + 1) << exponent
    if bits > 16 << MAX_EXPONENT_BITS:
        raise ValueError("a vast number")
    return bits


BUILDERS: dict[str, Callable[..., Any]] = {"sympy": _expression}
IMPLIED: dict[str, Callable[..., int]] = {}
