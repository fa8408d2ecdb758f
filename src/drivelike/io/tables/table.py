"""A user's table, and how to point at a cell in it."""

import datetime
import logging
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from drivelike.arrays import Bools, Ints, Texts
from drivelike.errors import InputError
from drivelike.io.tables.columns import Column, match, plain
from drivelike.notices import ROUTINE
from drivelike.settings import TableSettings

log = logging.getLogger(__name__)

type Faults = dict[int, str]
"""What is wrong with some rows, by their position in the table."""

NOTHING = frozenset(
    ("", "-", "--", "–", "—", "?", "na", "n/a", "n.a.", "#n/a", "nan", "nat", "null", "none", "\\n")
)
"""How exports say that there is no value, in lower case. An id is never read this way."""

BLANK = NOTHING - {"#n/a"}
"""The same for a number or a time, where a lookup that failed may have lost a constraint."""

_INVISIBLE = re.compile("[\u200b-\u200f\u2060\ufeff]")
_GUARD = re.compile(r"(?<![^\r\n])'(?=\s*[=+@\t\r-])")
_MAY_BE_GUARDED = re.compile(r"(?<![^\r\n])['=]")
_EXCEL_TEXT = re.compile(r'="([^"]*)"')


@dataclass(frozen=True, eq=False)
class Table:
    """A user's cells, and what their headers mean.

    Methods take our name for a column. One that the table lacks reads as blank.
    """

    name: str
    frame: pd.DataFrame
    """The cells as they came, under the user's headers, without blank rows."""
    rows: Ints
    """The number that a spreadsheet shows beside each row; for a DataFrame, its position."""
    headers: Mapping[str, str]
    """The user's header for each of our columns that is there."""
    settings: TableSettings
    delimiter: str | None = None
    """Only a text file has one."""
    _distinct: dict[str, tuple[Ints, list[str]]] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.frame)

    def __contains__(self, column: str) -> bool:
        return column in self.headers

    @property
    def unused(self) -> list[str]:
        return [header for header in self.frame.columns if header not in self.headers.values()]

    @property
    def ignored(self) -> list[str]:
        """Those of the `unused` headers that `tables.ignore` names."""
        unused = self.unused
        return [unused[place] for place in sorted(ignored_places(unused, self.settings))]

    def with_headers(self, **headers: str) -> Table:
        """The table with these of our columns read from these headers."""
        return replace(self, headers={**self.headers, **headers})

    def without(self, columns: Collection[str]) -> Table:
        """The table with these of our columns unread."""
        if self.headers.keys().isdisjoint(columns):
            return self
        return replace(self, headers={name: own for name, own in self.headers.items() if name not in columns})

    def amounts(self, kind: str) -> dict[str, str]:
        """The column of each measure of 'demand' or of 'capacity' that it has."""
        parts = {column: column.partition(".") for column in self.headers}
        return {measure: column for column, (own, _, measure) in parts.items() if own == kind}

    def amount_headers(self, kind: str) -> dict[str, str]:
        return {measure: self.headers[column] for measure, column in self.amounts(kind).items()}

    def log_unused(self) -> None:
        """Name the headers that are not used, and those taken for another word, so no guess is silent."""
        guesses = [
            f"{header!r} as {column.partition('.')[0]}"
            for column, header in self.headers.items()
            if not plain(header).startswith(re.split("[_.]", column)[0])
        ]
        if guesses:
            log.info("%s: read %s.", self.name, ", ".join(guesses))
        ignored = self.ignored
        if unused := [header for header in self.unused if header not in ignored]:
            log.warning("%s: columns not used: %s.", self.name, ", ".join(map(repr, unused)), extra=ROUTINE)

    def text(self, column: str) -> Texts:
        codes, texts = self.distinct(column)
        return np.array(texts, object)[codes]

    def parsed(self, column: str, parse: Callable[[str], object], dtype: type = float) -> NDArray[Any]:
        """What `parse` makes of each row's text. It sees each different text once."""
        codes, texts = self.distinct(column)
        return np.array(list(map(parse, texts)), dtype)[codes]

    def distinct(self, column: str) -> tuple[Ints, list[str]]:
        """The column's different texts, and which one each row has."""
        if column not in self:
            return np.zeros(len(self), dtype=np.int64), [""]
        if column not in self._distinct:
            codes, texts = factorized(self.frame[self.headers[column]])
            if not _are_clean(texts):
                merged, distinct = pd.factorize(np.array(list(map(as_text, texts)), dtype=object))
                codes, texts = merged[codes], distinct.tolist()
            self._distinct[column] = codes, texts
        return self._distinct[column]

    @property
    def route_column(self) -> str:
        """The one that names its routes; blank if its stops have none yet."""
        return next((column for column in ("route_id", "vehicle", "driver") if column in self), "")

    def error(self, position: int, column: str, problem: str) -> InputError:
        """The error for one cell. `problem` goes on from its value, as in "is not a number; correct it"."""
        return InputError(f"{self.name}, {self.describe(position, column, problem)}")

    def describe(self, position: int, column: str, problem: str) -> str:
        header = self.headers.get(column, column)
        value = as_text(self.frame[header].iloc[position]) if column in self else ""
        return f"row {self.rows[position]}, column '{header}': {value[:60]!r} {problem}"

    def reject(self, bad: Bools, column: str, problem: str, faults: Faults | None = None) -> None:
        """Raise for the first bad row, or note them all in `faults`, unless most of the column is bad."""
        if not bad.any():
            return
        count = int(bad.sum())
        if faults is None or count > max(2, np.count_nonzero(bad | (self.text(column) != "")) / 2):
            others = f" ({count:,} rows are like this)" if count > 1 else ""
            raise self.error(int(bad.argmax()), column, problem + others)
        for position in np.flatnonzero(bad).tolist():
            faults.setdefault(position, self.describe(position, column, problem))


def ignored_places(headers: Sequence[str], settings: TableSettings) -> set[int]:
    found = (match(headers, [Column("ignored")], {"ignored": header}) for header in settings.ignore)
    return {place for own in found for place in own.get("ignored", ())}


def factorized(cells: pd.Series[Any]) -> tuple[Ints, list[Any]]:
    """Which of the different cells each one is. Missing ones come last, as None."""
    codes, distinct = pd.factorize(cells.array if cells.dtype != object else cells.to_numpy())
    if not (missing := codes < 0).any():
        return codes, distinct.tolist()
    return np.where(missing, len(distinct), codes), [*distinct.tolist(), None]


def as_series(texts: Texts) -> pd.Series[str]:
    """A series of objects, which saves pandas converting each text to a string type of its own."""
    return pd.Series(texts, dtype=object)


def as_frame(columns: Mapping[str, NDArray[Any]]) -> pd.DataFrame:
    """Likewise, and without a copy of the arrays."""
    cells = {name: pd.Series(own, dtype=own.dtype, copy=False) for name, own in columns.items()}
    return pd.DataFrame(cells, copy=False)


def as_text(cell: object) -> str:
    """A cell of any type, as a clean CSV file would hold it."""
    if isinstance(cell, str):
        text = cell.strip() if cell.isascii() else normalize("NFC", _INVISIBLE.sub("", cell)).strip()
        return _unguarded(text) if "'" in text or text.startswith("=") else text
    if cell is None or cell is pd.NA or cell != cell:
        return ""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, datetime.timedelta):
        return as_clock(cell.total_seconds())
    return str(cell)


def as_clock(seconds: float) -> str:
    """A time such as 07:30:00. Past midnight the hours run on, as in timetables."""
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"


def _are_clean(cells: list[Any]) -> bool:
    """Whether `as_text` would leave them all as they are, found without calling it on each."""
    if set(map(type, cells)) != {str}:
        return False
    joined = "\n".join(cells)
    may_be_guarded = ("'" in joined or "=" in joined) and _MAY_BE_GUARDED.search(joined)
    return joined.isascii() and not may_be_guarded and cells == list(map(str.strip, cells))


def _unguarded(text: str) -> str:
    """Undo the two ways in which CSV files keep a spreadsheet from computing with a text."""
    if quoted := _EXCEL_TEXT.fullmatch(text):
        return quoted[1]
    return _GUARD.sub("", text).strip()
