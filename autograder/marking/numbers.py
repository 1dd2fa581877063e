"""Points as people type them."""

import math
import re

from autograder.errors import UserError

NUMBER = re.compile(r"[+-]?([0-9]+([.,][0-9]*)?|[.,][0-9]+)([Ee][+-]?[0-9]+)?")


def as_number(typed: str) -> float | None:
    """Return None for anything else. `2/3` could mean two points of three, or two thirds of one."""
    text = re.sub(r"^([+-]) ", r"\1", typed.strip().replace("−", "-"))
    number = float(text.replace(",", ".")) if NUMBER.fullmatch(text) else math.nan
    return number + 0.0 if math.isfinite(number) else None


def read_number(typed: str, field: str) -> float:
    number = as_number(typed)
    if number is None:
        raise UserError(f"{field}: {typed[:40]!r} is not a number. Write one like 2.5.")
    return number


def read_within(typed: str, field: str, least: float, most: float) -> float | None:
    """Return None if nothing is typed."""
    if not typed.strip():
        return None
    number = read_number(typed, field)
    if not least - 1e-6 <= number <= most + 1e-6:
        raise UserError(f"{field}: {number:g} is not between {least + 0:g} and {most:g}.")
    return number
