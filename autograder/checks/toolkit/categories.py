"""Plots over categories or dates, where a value belongs to its label and not to its place.

Both plots are redrawn with each category at the same whole number on the x axis. They can then be
compared point by point, like any others.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from autograder.checks.toolkit.panels import Axis, Panel, Series
from autograder.checks.toolkit.values import Array
from autograder.checks.toolkit.wording import coded, is_worded, number, same_names

STRAY = -1  # the number of a category that the expected plot does not have
MAX_SERIES = 10  # that are tried alone, on an axis without labels
WEEK = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")

Slots = dict[float, str]  # the places that hold a value, in order, each with its label or ""


def over_categories(target: Panel) -> Panel | None:
    """Return the expected plot with its categories along x, or None if it has none."""
    for panel in (target, target.turned()):
        upright = [series for series in panel.series if not series.sideways]
        if any(map(is_categorical, upright)):
            return panel
    places = target.points[:, 1].round(9)
    if len(places) and all(it.sideways for it in target.series) and not (places % 1).any():
        # Sideways bars at whole numbers, such as years, are named by them.
        return named_by(target.turned(), {place: f"{place:.0f}" for place in places.tolist()})
    return None


def named_by(panel: Panel, slots: Slots) -> Panel:
    return replace(panel, series=tuple(replace(it, x=Axis(slots)) for it in panel.series))


def is_categorical(series: Series) -> bool:
    """A curve over numbers may have a few labelled ticks too, such as 0 and π."""
    if not series.x.names:
        return False
    places = np.unique(places_of(series))
    named = [place for place in places.tolist() if place in series.x.names]
    if len(named) == len(places):
        return bool(named)
    # pandas labels only every second or fifth category of a long line.
    thinned = len(named) > 1 and is_even(named) and np.array_equal(places, range(len(places)))
    return thinned and all(is_worded(series.x.names[place]) for place in named)


def is_even(places: Sequence[float]) -> bool:
    steps = np.diff(places)
    return bool(np.allclose(steps, steps[:1]))


def places_of(series: Series) -> Array:
    """Return the x of each point. The bars of a group stand beside their tick, and count at it."""
    xs, ticks = series.points[:, 0].round(9), np.array(sorted(series.x.names))
    if series.kind != "bars" or series.x.dated or not len(xs) or not len(ticks):
        return xs
    gap = np.diff(ticks).min() if len(ticks) > 1 else 1
    options = [(ticks[np.searchsorted((ticks[1:] + ticks[:-1]) / 2, xs)], 0.49 * gap)]
    if len(xs) == len(ticks):
        options.insert(0, (ticks[xs.argsort().argsort()], 0.9 * gap))
    for places, reach in options:
        if np.ptp(xs - places) < 1e-6 * gap and abs(xs[0] - places[0]) < reach:
            return np.asarray(places)
    return xs


def slots_of(all_series: Sequence[Series]) -> Slots:
    """A series that touches no label is a guide, and is left out."""
    slots: Slots = {}
    for series in all_series:
        own = {place: series.x.names.get(place, "") for place in places_of(series).tolist()}
        if any(own.values()):
            slots |= own
    return dict(sorted(slots.items()))


def totals(panel: Panel, slots: Slots) -> list[float]:
    """Return the sum of the values in each slot."""
    sums: defaultdict[float, float] = defaultdict(float)
    for series in panel.series:
        for place, y in zip(places_of(series).tolist(), series.points[:, 1].tolist(), strict=True):
            sums[place] += y
    return [sums[place] for place in slots]


def redrawn(panel: Panel, numbers: dict[float, int], categories: Sequence[str]) -> Panel:
    all_series = []
    for series in panel.series:
        xs = np.array([numbers.get(place, STRAY) for place in places_of(series).tolist()], float)
        points = np.column_stack([xs, series.points[:, 1]])
        all_series.append(replace(series, points=points, named_x=xs))
    return replace(panel, series=tuple(all_series), categories=tuple(categories))


def readings(panel: Panel, target: Panel) -> Iterator[tuple[Panel, Panel]]:
    """Yield the two plots over the same numbers, for each fair way to read the student's."""
    slots = slots_of(target.series)
    guides = {x for series in target.series for x in places_of(series).tolist()} - set(slots)
    labels = [*slots.values(), *[""] * len(guides)]
    first = {label: index for index, label in reversed(list(enumerate(labels))) if label}
    ranks = [first.get(label, index) for index, label in enumerate(labels)]
    numbers = dict(zip([*slots, *guides], ranks, strict=True))
    wanted = redrawn(target, numbers, labels)
    dated = any(series.x.dated for series in target.series)
    for view in views(panel, target):
        for named, own in namings(view, slots):
            for pairs in pairings(own, slots, dated, [totals(named, own), totals(target, slots)]):
                found = {place: numbers[place] for place in guides}
                found |= {x: ranks[pairs[i]] if i in pairs else STRAY for i, x in enumerate(own)}
                yield with_levels(redrawn(named, found, labels), target), wanted


def views(panel: Panel, target: Panel) -> list[Panel]:
    """Return the student's plot turned so that its categories may lie along x."""
    bars = [series for series in panel.series if series.kind == "bars"]
    if bars:
        return [panel.turned() if bars[0].sideways else panel]
    both = [panel.turned(), panel] if target.is_turned else [panel, panel.turned()]
    is_labelled = any(series.x.names and not series.x.dated for series in both[1].series)
    return both if is_labelled else both[:1]


def namings(panel: Panel, wanted: Slots) -> Iterator[tuple[Panel, Slots]]:
    """Yield the plot and its slots. Without tick labels, the legend or the numbers name them."""
    if slots := slots_of(panel.series):
        yield panel, slots
        return
    xs = panel.points[:, 0].round(9)
    colours = [colour for series in panel.series for colour in series.colours.tolist()]
    names = [panel.key.get(colour, "") for colour in colours]
    if len(set(names)) == len(set(xs)) == len(xs) and same_names(names, list(wanted.values())):
        yield panel, dict(sorted(zip(xs.tolist(), names, strict=True)))
        return
    choices = [xs, *(series.points[:, 0].round(9) for series in panel.series[:MAX_SERIES])]
    if sum(series.kind == "bars" for series in panel.series) > 1:
        choices += [xs.round(), np.array(list(wanted))]  # groups of bars stand around these
    for places in dict.fromkeys(tuple(np.unique(choice).tolist()) for choice in choices):
        slots = {place: repr(place) for place in places}
        yield named_by(panel, slots), slots


def pairings(
    found: Slots, wanted: Slots, dated: bool, heights: Sequence[list[float]]
) -> Iterator[dict[int, int]]:
    """Yield, by index, the wanted slot that each found slot may stand for."""
    ours, theirs = list(found.values()), list(wanted.values())
    pairs = same_names(ours, theirs)
    yield pairs
    if len(ours) != len(theirs) or dated:
        return
    values = [value for label in ours if (value := number(label)) is not None]
    if len(values) == len(ours):
        order = {int(i): rank for rank, i in enumerate(np.argsort(values))}
        values.sort()
        only_counts = values == list(wanted) or (values[0] in (0, 1) and is_even(values))
        agrees = all(order[i] == j or number(theirs[j]) is None for i, j in pairs.items())
        are_names = len(pairs) == len(ours) and values[0] != 0  # such as 1 for "PC1"
        if only_counts and agrees and not are_names:
            yield order
        return
    if not pairs and are_codes(theirs) and all(map(is_worded, ours)):
        by_code = sorted(
            range(len(theirs)), key=lambda j: [it for it in coded(theirs[j]) if it != "inf"]
        )
        for indices in word_orders(ours):
            yield dict(zip(indices, by_code, strict=True))
        return
    left = [i for i in range(len(ours)) if i not in pairs]
    free = sorted(set(range(len(theirs))) - set(pairs.values()))
    if len(left) != len(free):
        return
    if len(left) > 1 and any(i != j for i, j in pairs.items()):
        if any(ours[i] for i in left) and any(theirs[j] for j in free):
            return
        # The order is another, and one plot leaves these labels off. Only the values can pair them.
        left.sort(key=heights[0].__getitem__)
        free.sort(key=heights[1].__getitem__)
    rest = dict(zip(left, free, strict=True))
    if all(may_reword(ours[i], theirs[j], len(pairs) > len(rest)) for i, j in rest.items()):
        yield pairs | rest


def are_codes(labels: Sequence[str]) -> bool:
    """Return whether the labels are small whole numbers, truth values or ranges."""
    code = r"\d\d?|True|False|[(\[][-\d., inf]+[)\]]"
    return all(re.fullmatch(code, label) for label in labels)


def word_orders(labels: Sequence[str]) -> list[list[int]]:
    """Return the orders in which words may stand for rising codes."""
    indices, days = list(range(len(labels))), [label[:3].casefold() for label in labels]
    if not set(days) <= set(WEEK):
        return [indices]
    weeks = WEEK, WEEK[-1:] + WEEK[:-1]  # from Monday, and from Sunday
    return [np.argsort([week.index(day) for day in days]).tolist() for week in weeks]


def may_reword(found: str, wanted: str, most_are_known: bool) -> bool:
    """Return whether a label that we do not know may stand for the one that belongs there."""
    if not found or not wanted:
        return True
    both_worded = is_worded(found) and is_worded(wanted)
    return most_are_known and both_worded and digits(found) == digits(wanted)


def digits(label: str) -> str:
    return "".join(filter(str.isdigit, label))


def with_levels(panel: Panel, target: Panel) -> Panel:
    """Where the values are categories too, move each to the height that it has in `target`."""
    levels = {y: name for series in target.series for y, name in series.y.names.items()}
    heights, all_series = list(levels), []
    for series in panel.series:
        own = list(series.y.names)
        pairs = same_names(list(series.y.names.values()), list(levels.values()))
        if series.kind != "bars" and pairs and len(pairs) == len(own):
            moves = {own[i]: heights[j] for i, j in pairs.items()}
            points = [(x, moves.get(round(y, 9), y)) for x, y in series.points.tolist()]
            series = replace(series, points=np.reshape(points, (-1, 2)))
        all_series.append(series)
    return replace(panel, series=tuple(all_series))
