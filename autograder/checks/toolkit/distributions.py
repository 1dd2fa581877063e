"""`assert_distribution`: judge a random answer by many of its draws."""

import math
from collections import Counter
from collections.abc import Callable, Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from autograder.checks.failure import Failure
from autograder.checks.remote.handles import about
from autograder.checks.toolkit import bands, features
from autograder.checks.toolkit.repeating import Draws
from autograder.checks.toolkit.values import (
    MAX_NESTING,
    Array,
    as_array,
    as_floats,
    as_real,
    fault,
    holds_only_numbers,
    is_column,
    is_missing,
    is_pandas,
    plain,
    require_finite,
    require_shape,
    wrong_type,
)

RISK = 1e-10  # of failing a right answer; so 10,000 comparisons stay within one in a million
FEWEST = 500  # draws; far fewer could not tell a fair coin from a constant
MAX_ENTRIES = 200  # of one draw
CONSTANT = "is the same in every draw. It should be random: is a seed set each time?"
OTHER = "does not have the right distribution."
TOO_OFTEN = "takes some values too often, and others too seldom."
IMPOSSIBLE = "takes a value that it never should."


def assert_distribution(
    actual: object, expected: Any, *, name: str = "the result", draws: int | None = None
) -> None:
    """Fail unless the independent draws in `actual` could come from the expected distribution.

    `expected` is more draws, a dict of chances, a distribution of `scipy.stats`, or a distribution
    function. A draw is a number, a category, or an array of either.

    `draws` is how many there must be. It is needed only for a stated distribution, where `actual`
    is not from `repeated`: an answer must not pass by giving few.
    """
    is_stated = isinstance(expected, Mapping) or (
        not about(expected) and (hasattr(expected, "cdf") or callable(expected))
    )
    others = [] if is_stated else _listed(expected, "the expected draws")
    if draws is None and isinstance(actual, Draws):
        draws = len(actual)
    elif draws is None and is_stated:
        raise Failure("Tell `assert_distribution` how many draws there must be, as in draws=2000.")
    draws = len(others) if draws is None else draws
    if draws < FEWEST or (not is_stated and len(others) < FEWEST):
        raise Failure(f"`assert_distribution` needs at least {FEWEST} draws of each kind.")
    own = _listed(actual, name)
    if len(own) != draws:
        detail = f"It has {len(own)}, and should have {draws}."
        raise fault(name, "has the wrong number of draws.", detail)
    with np.errstate(all="ignore"):
        if isinstance(expected, Mapping):
            _compare_with_chances(own, expected, name)
        elif is_stated:
            _compare_with_law(own, expected, name)
        elif holds_only_numbers(others):
            _compare_numbers(own, others, name)
        else:
            _compare_categories(own, others, name)


def _listed(draws: Any, name: str) -> Any:
    """Return a list or an array with an item for each draw."""
    draws = plain(draws)
    if isinstance(draws, list) and set(map(type, draws)) in ({float}, {np.float64}, {np.int64}):
        return np.array(draws)  # which is far quicker to read
    if is_pandas(draws) or is_column(draws):
        draws = draws.to_numpy()
    if about(draws) or not isinstance(draws, list | tuple | np.ndarray):
        raise wrong_type(draws, "a list or an array of draws", name)
    return draws


def _numbers(draws: Any, shape: tuple[int, ...], name: str) -> Array:
    """Return a table with a row for each draw. The first says what is wrong with the form."""
    wanted = "an array of numbers" if shape else "a number"
    require_shape(as_array(draws[0], name, wanted), shape, name)
    if not _is_table(draws):
        draws = [as_array(draw, name, wanted) for draw in draws]
        for draw in draws:
            require_shape(draw, shape, name)
    table = as_floats(np.asarray(draws)).reshape(len(draws), -1)
    return as_real(table, features.RTOL * np.abs(table), name)


def _is_table(draws: Any) -> bool:
    return type(draws) is np.ndarray and draws.dtype.kind in "biufc"


def _compare_numbers(own: Any, others: Any, name: str) -> None:
    shape = np.shape(plain(others[0]))
    is_ragged = not _is_table(others) and any(np.shape(plain(it)) != shape for it in others)
    if is_ragged or not 0 < math.prod(shape) <= MAX_ENTRIES:
        raise _too_complex()
    expected, actual = _numbers(others, shape, "the expected draws"), _numbers(own, shape, name)
    try:
        _compare_tables(features.finite(actual), features.finite(expected), name)
    except Failure:
        if np.isfinite(expected).all():  # by itself, a NaN may be a rare and right result
            require_finite(actual, name)
        raise


def _compare_tables(actual: Array, expected: Array, name: str, are_codes: bool = False) -> None:
    entries = expected.shape[1]
    risk = RISK if entries == 1 else RISK / features.count(entries)
    for it in features.of_vectors(actual, expected, are_codes):
        gap = bands.between_samples(it.actual, it.expected, it.slack, risk / it.choices)
        if gap is None:
            continue
        problem = it.problem or (TOO_OFTEN if are_codes else _slip(it.actual, it.expected))
        if _is_constant(actual) and not _is_constant(expected):
            problem = CONSTANT
        subject = "it" if entries == 1 else it.name
        if are_codes:
            raise fault(name, problem, f"It shows in {subject}.")
        raise fault(name, problem, _in_words(f"{subject} is at most {gap.value:.4g}", gap))


def _compare_with_law(own: Any, law: Any, name: str) -> None:
    actual = _numbers(own, (), name)[:, 0]
    require_finite(actual, name)
    slack = features.rounding(actual)
    if hasattr(law, "support"):
        low, high = law.support()
        if (outside := (actual + slack < low) | (actual - slack > high)).any():
            raise fault(name, IMPOSSIBLE, f"One draw is {actual[outside][0]:.4g}.")
    if gap := bands.from_law(actual, _on_arrays(getattr(law, "cdf", law)), slack, RISK):
        problem = OTHER
        if _is_constant(actual):
            problem = CONSTANT
        elif hasattr(law, "ppf"):
            problem = _slip(actual, law.ppf(np.linspace(0.0005, 0.9995, 1000)))
        raise fault(name, problem, _in_words(f"it is at most {gap.value:.4g}", gap))


def _on_arrays(cdf: Callable[[Any], Any]) -> Callable[[Array], Array]:
    """An author's own function, or `statistics.NormalDist.cdf`, may take only one number."""

    def chances(values: Array) -> Array:
        try:
            found = np.asarray(cdf(values), float)
        except (TypeError, ValueError):
            found = np.array([cdf(it) for it in values.tolist()], float)
        if found.shape != values.shape or np.isnan(found).any():
            raise Failure("The expected distribution must give one chance for each number.", OTHER)
        return found

    return chances


def _is_constant(draws: Array) -> bool:
    return np.allclose(draws, draws[0], rtol=1e-12, atol=0)


def _slip(actual: Array, expected: Array) -> str:
    """Say how two samples differ. They are known to, so this is no part of the verdict."""
    low, middle, high = np.quantile(actual, [0.1, 0.5, 0.9])
    low_expected, middle_expected, high_expected = np.quantile(expected, [0.1, 0.5, 0.9])
    width, width_expected = high - low, high_expected - low_expected
    shift = middle - middle_expected
    if abs(shift) > max(abs(width - width_expected) / 2, width_expected / 20):
        return f"tends to be too {'large' if shift > 0 else 'small'}."
    if abs(width - width_expected) > width_expected / 10:
        return f"varies too {'much' if width > width_expected else 'little'} from draw to draw."
    return OTHER


def _compare_with_chances(own: Any, stated: Mapping[Any, float], name: str) -> None:
    chances = {_category(key, "a key"): float(chance) for key, chance in stated.items()}
    total = sum(chances.values())
    if not math.isclose(total, 1) or min(chances.values()) < 0:
        raise Failure(f"The expected chances must add up to 1, and none be negative: {total:g}.")
    numbers = [key for key in chances if type(key) in (int, float)]
    scale = max(map(abs, numbers), default=0)
    counts: Counter[Any] = Counter()
    for draw, count in Counter(_categories(own, name)).items():
        if draw not in chances and type(draw) is float and numbers:  # it may be a rounded key
            nearest = min(numbers, key=lambda key: abs(key - draw))
            draw = nearest if abs(nearest - draw) <= features.RTOL * scale else draw
        if not chances.get(draw):
            if own[0] is None:
                raise wrong_type(None, "", name)
            raise fault(name, IMPOSSIBLE, f"One draw is {_short(draw)}.")
        counts[draw] += count
    shares = {key: chance / total for key, chance in chances.items()}
    _report_share(bands.from_chances(counts, shares, RISK), counts, name)


def _compare_categories(own: Any, others: Any, name: str) -> None:
    expected, actual = _categories(others, "the expected draws"), _categories(own, name)
    lengths = {len(it) if type(it) is tuple else None for it in expected}
    if lengths == {None}:
        counts = Counter(actual)
        return _report_share(bands.between_counts(counts, Counter(expected), RISK), counts, name)
    [length, *more] = lengths
    if more or not length or length > MAX_ENTRIES:
        raise _too_complex()
    if any(type(it) is not tuple or len(it) != length for it in actual):
        raise fault(name, "has the wrong shape.", f"Each draw should have {length} items.")
    known = sorted({item for draw in (*actual, *expected) for item in draw}, key=repr)
    codes = {item: float(code) for code, item in enumerate(known)}
    tables = [np.array([[codes[it] for it in draw] for draw in one]) for one in (actual, expected)]
    return _compare_tables(tables[0], tables[1], name, are_codes=True)


def _categories(draws: Any, name: str) -> list[Any]:
    return [_category(it, name) for it in (draws.tolist() if _is_table(draws) else draws)]


def _category(draw: Any, name: str, depth: int = 0) -> Any:
    """Return a draw as a value that can be counted. Lists, arrays and tuples count alike."""
    if type(draw) in (str, int, bool):
        return draw
    draw = plain(draw)
    if is_missing(draw):
        return None
    if is_pandas(draw) or is_column(draw):
        draw = draw.to_numpy()
    if isinstance(draw, np.ndarray | np.generic):
        draw = draw.tolist()
    if about(draw) or depth > MAX_NESTING:
        raise wrong_type(draw, "a plain value", name)
    if isinstance(draw, list | tuple):
        return tuple(_category(it, name, depth + 1) for it in draw)
    if isinstance(draw, set | frozenset):
        return tuple(sorted((_category(it, name, depth + 1) for it in draw), key=repr))
    if type(draw).__hash__ is None:
        raise wrong_type(draw, "a number, a string, or a list of them", name)
    return float(draw) if isinstance(draw, Decimal | Fraction) else draw


def _report_share(gap: bands.Gap | None, counts: Mapping[Any, int], name: str) -> None:
    if gap is None:
        return
    if list(counts) == [None]:
        raise wrong_type(None, "", name)
    problem = CONSTANT if len(counts) == 1 else TOO_OFTEN
    raise fault(name, problem, _in_words(f"it is {_short(gap.value)}", gap))


def _in_words(event: str, gap: bands.Gap) -> str:
    return f"In {gap.seen:.1%} of the draws {event}, and that should be about {gap.expected:.1%}."


def _short(value: Any) -> str:
    return "a vast number" if type(value) is int and value.bit_length() > 200 else repr(value)[:60]


def _too_complex() -> Failure:
    return Failure(
        f"The expected draws must have one shape, with 1 to {MAX_ENTRIES} entries. Compare "
        "something that the test makes of each draw, such as its length or its mean."
    )
