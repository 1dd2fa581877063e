"""Dates with the names of months and days in another language, rewritten in English."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cache

from autograder.lms.people import words

LANGUAGES = (
    "pt pt_PT es es_MX fr fr_CA de de_AT it nl ca gl eu ro da nb nn sv fi is et lv lt pl cs sk sl "
    "hr bs sr sr_Latn mk bg ru uk be kk el hu sq tr az ka hy he ar fa ur hi bn ta th vi id ms fil "
    "zh zh_Hant ja ko af sw cy ga"
)
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_AROUND_A_CLOCK = "a as la las les alle ore um uhr om uur kl klo o v в о godz h hs hrs pukul saat"
_YEAR_FIRST = re.compile(r"(\d{4})\s*[年년]\s*(\d\d?)\s*[月월]\s*(\d\d?)\s*[日일]")
_NUMERIC = re.compile(r"(?<!\d)\d{1,4}([./-])\d\d?\1\d{1,4}(?!\d)")
_ZONE = re.compile(r"(?<![^\s\d])(?:[A-Z]{3,5}|[+-]\d\d:?\d\d)$")
_CLOCK = re.compile(r"(?<!\d)(\d\d?)(?::| ?h ?)(\d\d)(:\d\d)?(?!\d)")
_DOTTED_CLOCK = re.compile(r"(?<![\d.])(\d\d?)\.(\d\d)(\.\d\d)?(?!\d)")


@dataclass(frozen=True)
class _Vocabulary:
    """One language's words for dates, as `words` leaves them."""

    months: dict[str, str]  # with the English for each
    periods: dict[str, str]  # likewise, for AM and PM
    others: set[str]  # days of the week, and small words
    pattern: re.Pattern[str]  # any of them


def in_english(text: str) -> str:
    """Return the date in English. Raises ValueError unless all languages that fit it agree."""
    rest = re.sub(r"\d", lambda digit: str(int(digit[0])), unicodedata.normalize("NFKC", text))
    rest = _YEAR_FIRST.sub(r" \1-\2-\3 ", rest)
    numeric, rest = _take(_NUMERIC, rest)
    zone, rest = _take(_ZONE, rest.strip())
    clock, rest = _take(_CLOCK if _CLOCK.search(rest) else _DOTTED_CLOCK, rest)
    if not clock:
        raise ValueError(text)
    rest = " ".join(words(rest))
    readings = set()
    for language in LANGUAGES.split():
        if reading := _reading(_vocabulary(language), rest, numeric[0] if numeric else ""):
            readings.add(reading)
    if len(readings) != 1:
        raise ValueError(text)
    date, period = readings.pop()
    if int(clock[1]) > 12 and period == "PM":
        period = ""
    seconds = clock[3][1:] if clock[3] else "00"
    return f"{date} {clock[1]}:{clock[2]}:{seconds} {period} {zone[0] if zone else ''}"


def _take(pattern: re.Pattern[str], text: str) -> tuple[re.Match[str] | None, str]:
    """Return the first match, and the text without it."""
    return pattern.search(text), pattern.sub(" ", text, count=1)


def _reading(vocabulary: _Vocabulary, text: str, numeric: str) -> tuple[str, str] | None:
    """Return the date and its AM or PM, if the language accounts for every word of `text`."""
    found = vocabulary.pattern.findall(text)
    numbers = sorted(vocabulary.pattern.sub(" ", text).split(), key=len)
    periods = [vocabulary.periods[word] for word in found if word in vocabulary.periods]
    months = [word for word in found if word in vocabulary.months]
    if len(periods) > 1:
        return None
    period = periods.pop() if periods else ""
    if numeric:
        fits = not numbers and vocabulary.others.issuperset(months)
        return (numeric, period) if fits else None
    # Spanish `mar` is Tuesday as well as March.
    if len(months) > 1:
        months = [word for word in months if word not in vocabulary.others] or months[1:]
    # A year of another calendar, such as the Thai 2570, must not pass for one of ours.
    date = re.fullmatch(r"(\d\d?) (20\d\d)", " ".join(numbers))
    if len(months) != 1 or not date:
        return None
    return f"{date[1]} {vocabulary.months[months[0]]} {date[2]}", period


@cache
def _vocabulary(language: str) -> _Vocabulary:
    from babel import Locale  # only a date that is not English needs it

    def plain(name: str) -> str:
        return " ".join(words(name))

    months, periods, others = {}, {}, set(words(_AROUND_A_CLOCK))
    # A server that lacks a language's names puts English ones into that language's format.
    for locale in (Locale.parse("en"), Locale.parse(language)):
        for context in ("format", "stand-alone"):
            for width in ("wide", "abbreviated"):
                for number, name in locale.months[context][width].items():
                    months[plain(name)] = _MONTHS[number - 1]
                for name in locale.days[context][width].values():
                    others |= {plain(name), plain(name.removesuffix("-feira"))}
                for period, name in locale.day_periods[context][width].items():
                    if period in ("am", "pm"):
                        periods[plain(name)] = period.upper()
        for quoted in re.findall(r"'([^']+)'", locale.date_formats["long"].pattern):
            others.update(words(quoted))
    periods |= {"a m": "AM", "p m": "PM"}
    longest_first = sorted({*months, *periods, *others}, key=len, reverse=True)
    pattern = re.compile(rf"(?<!\S)(?:{'|'.join(map(re.escape, longest_first))})(?!\S)")
    return _Vocabulary(months, periods, others, pattern)
