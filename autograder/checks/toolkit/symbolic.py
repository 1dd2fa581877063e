"""Compares sympy's expressions by what they mean, however they are written."""

import fractions
import random
from typing import Any

import numpy as np

from autograder.checks.toolkit.values import fault, is_sympy, wrong_type

POINTS = 12


def compare_symbolic(actual: Any, expected: Any, name: str, rtol: float) -> None:
    import sympy

    if type(actual) in (int, float, complex, fractions.Fraction) or isinstance(actual, np.number):
        actual = sympy.sympify(actual, strict=True)
    if type(actual) is bool:
        actual = sympy.true if actual else sympy.false
    if not is_sympy(actual) or is_sympy(actual, "MatrixBase"):
        raise wrong_type(actual, "a sympy expression", name)
    # The student's `x` is the test's `x`, whatever each assumes about it.
    by_name = {symbol.name: symbol for symbol in expected.free_symbols}
    actual = actual.xreplace({it: by_name.get(it.name, it) for it in actual.free_symbols})
    detail = f"It is {actual!s:.200}, and should be {expected!s:.200}."
    unworked = (sympy.Integral, sympy.Derivative, sympy.Sum, sympy.Product)
    if actual.has(*unworked) and not expected.has(*unworked):
        raise fault(name, "is not worked out.", detail)
    if not _equivalent(sympy, actual, expected, rtol):
        raise fault(name, "is wrong.", detail)


def _equivalent(sympy: Any, actual: Any, expected: Any, rtol: float) -> bool:
    if actual == expected:
        return True
    if isinstance(actual, sympy.Expr) and isinstance(expected, sympy.Expr):
        verdict = _agree_at_points(sympy, actual, expected, rtol)
        return bool(sympy.simplify(actual - expected) == 0) if verdict is None else verdict
    if isinstance(actual, sympy.Rel) and isinstance(expected, sympy.Rel):
        sides = [it for it in (actual, actual.reversed) if it.func is expected.func]
        gap = expected.lhs - expected.rhs
        return any(_equivalent(sympy, it.lhs - it.rhs, gap, rtol) for it in sides)
    if actual.func is not expected.func or len(actual.args) != len(expected.args):
        return False
    pairs = list(zip(actual.args, expected.args, strict=True))
    return bool(pairs) and all(_equivalent(sympy, *pair, rtol) for pair in pairs)


def _agree_at_points(sympy: Any, actual: Any, expected: Any, rtol: float) -> bool | None:
    """Return whether the values agree wherever the expected one is real; None if none has one."""
    draw, real, other = random.Random(0), list[bool](), list[bool]()
    symbols = sorted(actual.free_symbols | expected.free_symbols, key=str)
    for _ in range(POINTS if symbols else 1):
        point = {symbol: _value_for(sympy, symbol, draw) for symbol in symbols}
        try:
            wanted, found = (complex(it.subs(point).evalf(30)) for it in (expected, actual))
        except (TypeError, ValueError, OverflowError):  # such as a function with no definition
            continue
        if np.isfinite(wanted):
            close = abs(found - wanted) <= rtol * abs(wanted) + (0 if wanted else 1e-20)
            (other if wanted.imag else real).append(close)
    return all(real or other) if real or other else None


def _value_for(sympy: Any, symbol: Any, draw: random.Random) -> Any:
    value = sympy.Rational(draw.randint(1, 4000), 1009)
    if symbol.is_integer:
        value = sympy.Integer(draw.randint(1, 12))
        value = 2 * value + bool(symbol.is_odd) if symbol.is_odd or symbol.is_even else value
    may_be_negative = not (symbol.is_nonnegative or symbol.is_integer) and draw.random() < 0.4
    return -value if symbol.is_nonpositive or may_be_negative else value
