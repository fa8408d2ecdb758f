"""Times that are bare numbers. 600 may be 06:00 or 10:00, so all of a table's are weighed together."""

import re
from collections.abc import Collection, Sequence
from math import inf

import numpy as np

from drivelike.io.tables.columns import plain, unit_in
from drivelike.io.tables.numbers import SECONDS_IN
from drivelike.io.tables.stamps import EXCEL_EPOCH
from drivelike.problem.day import DAY

BARE_NUMBER = re.compile(r"\d{1,6}([.,]\d+)?|[.,]\d+")
WORDED = {
    "hhmm": "hours and minutes",
    "days": "fractions of a day",
    **{unit: f"{unit} since midnight" for unit in SECONDS_IN},
}
_SERIALS = (36_526, 62_000)  # A spreadsheet's dates from 2000 to 2069.
_ENOUGH = 8
"""So many counts seldom all happen to end in a possible minute."""


def day_and_clock(text: str, unit: str) -> tuple[float, float]:
    """Days since 1970, or NaN, and seconds since midnight, which are infinite if it is no time."""
    number = float(text := text.replace(",", "."))
    if unit == "days" and _SERIALS[0] <= number < _SERIALS[1]:
        days, clock = divmod(round(number * DAY), DAY)
        return days + EXCEL_EPOCH, clock
    seconds = _by_digits(text) if unit == "hhmm" else round(number * SECONDS_IN.get(unit, DAY))
    return np.nan, seconds if seconds < 2 * DAY else inf


def _by_digits(text: str) -> float:
    """8, 830, 8.3, 8.30 and 83000. A spreadsheet drops the zeros at either end."""
    whole, _, decimals = text.partition(".")
    if decimals.strip("0"):
        text = whole.zfill(2) + decimals.ljust(2, "0") if max(len(whole), len(decimals)) <= 2 else "99"
    else:
        text = whole.zfill(len(whole) + len(whole) % 2)
    hour, minute, second = (int(text[place : place + 2] or 0) for place in (0, 2, 4))
    return hour * 3600 + minute * 60 + second if max(minute, second) < 60 else inf


def unit_named(header: str, headers: Collection[str]) -> str | None:
    """The unit that a header names. Beside `window_max`, `window_min` names no minutes."""
    if "hhmm" in (name := plain(header)):
        return "hhmm"
    if name.endswith("min") and name.removesuffix("min") + "max" in map(plain, headers):
        return None
    return unit_in(header)


def possible_units(texts: Sequence[str]) -> list[str]:
    """The units that these numbers may be in: one if they make it plain, and none if none reads them all."""
    numbers = np.array([float(text.replace(",", ".")) for text in texts])
    largest, are_whole = numbers.max(), bool((numbers % 1 == 0).all())
    if any(re.fullmatch(r"0\d+([.,]\d\d)?", text) for text in texts) or (are_whole and largest < 48):
        return ["hhmm"]
    # Nobody counts in a unit that would put every time in the first hour or two of the night.
    least = {"hhmm": 0, "days": 0, "hours": 2, "minutes": 48, "seconds": 2880}
    read = {unit: np.array([day_and_clock(text, unit)[1] for text in texts]) for unit in least}
    fitting = [unit for unit in least if largest >= least[unit] and np.isfinite(read[unit]).all()]
    if "days" in fitting and largest > 2 and not are_whole:
        return ["days"]
    quarters = {unit: np.count_nonzero(own[np.isfinite(own)] % 900 == 0) for unit, own in read.items()}
    rivals = [unit for unit in fitting if unit != "hhmm"]
    if "hhmm" not in fitting:  # One slip in a column of clock times does not turn it into minutes.
        is_rounder = any(quarters["hhmm"] > quarters[unit] for unit in rivals)
        return ["hhmm", *rivals] if is_rounder else rivals
    if rivals == ["days"] and quarters["days"] > quarters["hhmm"]:
        return rivals

    def is_beaten(unit: str) -> bool:
        by_chance = len(texts) >= _ENOUGH and quarters[unit] < len(texts) / 2
        return bool(by_chance or quarters[unit] < quarters["hhmm"] + (read[unit].max() > DAY))

    return ["hhmm", *(unit for unit in rivals if not is_beaten(unit))]
