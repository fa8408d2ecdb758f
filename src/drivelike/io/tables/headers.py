"""Telling which of a user's headers is which of our columns."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

_UNITS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), "seconds"),
    **dict.fromkeys(("min", "mins", "minute", "minutes"), "minutes"),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), "hours"),
}
_MEASURES = {
    **dict.fromkeys(("demand", "load"), ""),
    **dict.fromkeys(("quantity", "qty"), "quantity"),
    **dict.fromkeys(("weight", "mass"), "weight"),
    **dict.fromkeys(("volume", "vol"), "volume"),
    **dict.fromkeys(("pallets", "pallet"), "pallets"),
    **dict.fromkeys(("parcels", "packages"), "parcels"),
}
_LOAD_UNITS = {
    spelling: (measure, unit)
    for measure, units in {
        "weight": ("kg kgs kilos kilograms", "t tonnes", "lb lbs pounds", "g grams"),
        "volume": ("m3 cbm", "l litres liters", "ft3 cuft"),
    }.items()
    for unit, *others in map(str.split, units)
    for spelling in (unit, *others)
}
_LIMITS = frozenset(("capacity", "payload", "max", "maximum"))
_FILLERS = frozenset(("vehicle", "van", "order", "total", "gross", "in", "of", "number"))


@dataclass(frozen=True)
class Column:
    name: str
    aliases: tuple[str, ...] = ()
    """The likeliest first. Letter case, spacing, punctuation and a unit at the end do not count."""
    required: bool = False
    is_amount: bool = False
    """It stands for a column in each measure, such as weight and volume."""
    is_ours: bool = False
    """We wrote it, so its own name comes before the header that the user's tables have for it."""

    def goes_by(self, name: str) -> bool:
        return plain(name) in map(plain, (self.name, *self.aliases))


def match(
    headers: Sequence[str], columns: Sequence[Column], named: Mapping[str, str]
) -> dict[str, list[int]]:
    """For each column that is there, the headers that fit it best. Headers `named` by the user come first."""
    spellings, free = [_spellings(header) for header in headers], dict(enumerate(headers))
    found: dict[str, list[int]] = {}
    single = [column for column in columns if not column.is_amount]
    wishes = [(column.name, column.name) for column in single if column.is_ours]
    wishes += named_for(single, named).items()
    wishes += [(column.name, column.name) for column in single]
    wishes += [(column.name, alias) for column in single for alias in column.aliases]
    for name, wish in wishes:
        wanted = plain(wish)
        if name not in found and (fitting := [place for place in free if wanted in spellings[place]]):
            found[name] = [place for place in fitting if spellings[place][0] == wanted] or fitting
            free = {place: header for place, header in free.items() if place not in found[name]}
    return _amounts(free, [column.name for column in columns if column.is_amount], named) | found


def named_for(columns: Sequence[Column], named: Mapping[str, str]) -> dict[str, str]:
    """The user's headers for these columns, which they may have called by any of their names."""
    by_alias = {column.name: named[name] for column in columns for name in named if column.goes_by(name)}
    return by_alias | {column.name: named[column.name] for column in columns if column.name in named}


class AmountHeader(NamedTuple):
    kind: str
    """'demand' or 'capacity'."""
    measure: str
    """Such as 'weight'. Blank if the header does not say."""
    unit: str


def amount_in(header: str) -> AmountHeader | None:
    """'Payload (kg)' is a capacity in weight. None if the header names no load."""
    words, bracketed = _words(re.sub(r"[(\[].*", "", header)), re.search(r"[(\[](.*)", header)
    unit = plain(bracketed[1]) if bracketed else words.pop() if words and words[-1] in _LOAD_UNITS else ""
    is_capacity = not _LIMITS.isdisjoint(words)
    named = [word for word in words if word not in _LIMITS and word not in _FILLERS]
    by_unit, unit = _LOAD_UNITS.get(unit) or (_MEASURES.get(unit, ""), unit.removesuffix("s"))
    measures = {_MEASURES.get(word, word if "capacity" in words else None) for word in named} - {""}
    says_load = named or {"capacity", "payload"} & set(words) or (by_unit and (is_capacity or not words))
    if None in measures or len(measures) > 1 or not says_load:
        return None
    return AmountHeader(
        "capacity" if is_capacity else "demand", measures.pop() or "" if measures else by_unit, unit
    )


def _amounts(
    headers: Mapping[int, str], kinds: Collection[str], named: Mapping[str, str]
) -> dict[str, list[int]]:
    """The columns of loads, under names such as 'demand.weight', which the user may have given too."""
    names = {plain(header): name for name, header in named.items()}
    is_plan = "km" in map(plain, headers.values())  # Its loads are running sums.
    found: dict[bool, dict[str, list[int]]] = {False: {}, True: {}}
    for place, header in headers.items():
        amount = amount_in(names.get(plain(header), header))
        if amount and amount.kind in kinds and not (is_plan and header.startswith("load")):
            column = f"{amount.kind}.{amount.measure}".rstrip(".")
            found[plain(header) in names].setdefault(column, []).append(place)
    return found[False] | found[True]


def unit_in(header: str) -> str | None:
    """'Service (min)' gives 'minutes'."""
    words = _words(header)
    return _UNITS.get(words[-1]) if words else None


@lru_cache(4096)
def plain(text: str) -> str:
    """Without case, accents, spacing or punctuation."""
    return "".join(_words(text))


def _spellings(header: str) -> tuple[str, ...]:
    bare = re.sub(r"[(\[].*", "", header, flags=re.DOTALL)
    without_unit = "".join(_words(bare)[:-1]) if unit_in(bare) else plain(bare)
    return plain(header), plain(bare), without_unit


def _words(text: str) -> list[str]:
    letters = (letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", "".join(letters))
    return re.findall(r"[^\W_]+", spaced.casefold())
