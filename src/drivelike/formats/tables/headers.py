"""Telling which of a user's headers is which of our columns."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

_UNITS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), "seconds"),
    **dict.fromkeys(("min", "mins", "minute", "minutes"), "minutes"),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), "hours"),
}


@dataclass(frozen=True)
class Column:
    name: str
    aliases: tuple[str, ...] = ()
    """The likeliest first. Letter case, spacing, punctuation and a unit at the end do not count."""
    required: bool = False
    is_amount: bool = False
    """Its cells add up, and its aliases are different measures, of which none is likelier than another."""
    is_ours: bool = False
    """We wrote it, so its own name comes before the header that the user's tables have for it."""

    def goes_by(self, name: str) -> bool:
        return plain(name) in map(plain, (self.name, *self.aliases))


LAT = Column("lat", ("latitude", "stop_lat", "gps_lat"), required=True)
LNG = Column("lng", ("lon", "longitude", "long", "stop_lng", "stop_lon", "gps_lng", "gps_lon"), required=True)


def match(
    headers: Sequence[str], columns: Sequence[Column], named: Mapping[str, str]
) -> dict[str, list[int]]:
    """For each column that is there, the headers that fit it best. Headers `named` by the user come first."""
    spellings = [_spellings(header) for header in headers]
    found: dict[str, list[int]] = {}

    def claim(name: str, wish: str, beside_others: bool = False) -> None:
        taken, wanted = {place for places in found.values() for place in places}, plain(wish)
        free = [place for place, forms in enumerate(spellings) if wanted in forms and place not in taken]
        if free and name not in found:
            found[name] = [place for place in free if spellings[place][0] == wanted] or free
        elif free and beside_others:
            found[name] += free

    wishes = [(column.name, column.name) for column in columns if column.is_ours]
    wishes += named_for(columns, named).items()
    wishes += [(column.name, column.name) for column in columns]
    for name, wish in wishes:
        claim(name, wish)
    for column in [column for column in columns if column.name not in found]:
        for alias in column.aliases:
            claim(column.name, alias, beside_others=column.is_amount)
    return found


def named_for(columns: Sequence[Column], named: Mapping[str, str]) -> dict[str, str]:
    """The user's headers for these columns, which they may have called by any of their names."""
    by_alias = {column.name: named[name] for column in columns for name in named if column.goes_by(name)}
    return by_alias | {column.name: named[column.name] for column in columns if column.name in named}


def measure_in(header: str) -> str:
    """'Weight (kg)' gives 'kg'. Blank if it names none."""
    bracketed = re.search(r"[(\[](.*)", header)
    return plain(bracketed[1]).removesuffix("s") if bracketed else ""


def unit_in(header: str) -> str | None:
    """'Service (min)' gives 'minutes'."""
    words = _words(header)
    return _UNITS.get(words[-1]) if words else None


@lru_cache(4096)
def plain(text: str) -> str:
    """Without case, accents, spacing or punctuation."""
    return "".join(_words(text))


def name_key(name: str) -> str:
    """The same for 'North', 'NORTH' and 'north.', but not for '1.1' and '11'."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().rstrip(".").split())


def _spellings(header: str) -> tuple[str, ...]:
    bare = re.sub(r"[(\[].*", "", header, flags=re.DOTALL)
    without_unit = "".join(_words(bare)[:-1]) if unit_in(bare) else plain(bare)
    return plain(header), plain(bare), without_unit


def _words(text: str) -> list[str]:
    letters = (letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", "".join(letters))
    return re.findall(r"[^\W_]+", spaced.casefold())
