"""Finding the table in a file: its sheet, delimiter, header and rows."""

import csv
import io
import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from itertools import islice
from operator import length_hint
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from drivelike.arrays import Ints
from drivelike.errors import EmptyTableError, InputError, needs_extra
from drivelike.io.tables.columns import (
    FLEET_LAYOUT,
    HISTORY,
    MATRIX,
    VEHICLE_RULES,
    Column,
    amount_in,
    has_fleet_layout,
    match,
    named_for,
    plain,
    with_plan_spellings,
)
from drivelike.io.tables.table import Table, as_text, factorized, ignored_places
from drivelike.io.tables.workbooks import MAX_COLUMNS, WORKBOOKS, cell_name, read_sheets
from drivelike.settings import TableSettings

log = logging.getLogger(__name__)

type TableSource = str | PathLike[str] | pd.DataFrame | Table

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 30
_HEADER_BYTES = 500_000
_MAX_READ_CELL = 1_000
_MAX_CELL = 100_000
_PLAIN_TEXT = bytes(range(32, 127)) + b"\t\r\n"
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{page}" for page in (*range(1250, 1258), 874, 932, 949)),
    *("gb18030", "big5"),
)
"""What spreadsheets save. Among all encodings, a few accents too often fit a rare one."""


def read_table(
    source: TableSource,
    columns: Sequence[Column],
    settings: TableSettings,
    name: str = "the DataFrame",
    holds_stops: bool = True,
) -> Table:
    """Read a table, whose header is the row that names most of `columns`.

    `name` is what messages call a DataFrame. The setting `sheet` is only for a table that `holds_stops`.
    """
    if isinstance(source, pd.DataFrame):
        table = _Reader(name, columns, settings).frame(source, first_row=0)
    elif isinstance(source, Table):  # It has been read for other columns.
        table = _Reader(source.name, columns, settings).frame(source.frame, first_row=0)
        table = replace(table, rows=source.rows, delimiter=source.delimiter)
    elif isinstance(source, str | PathLike):
        table = _Reader(str(Path(source)), columns, settings).file(Path(source), holds_stops)
    else:
        raise InputError(f"a table is a file's name or a DataFrame, and not a {type(source).__name__}")
    _check_named_columns(table, columns)
    return table


def missing_column(table: str, headers: Sequence[str], missing: Sequence[str]) -> InputError:
    return InputError(
        f"{table} has no column for {' or '.join(missing)}. Its headers are "
        f"{', '.join(repr(header[:40]) for header in headers[:30] if header)}; rename one, "
        f"or say which it is with --column {missing[0]}=HEADER (tables.columns.{missing[0]})"
    )


class _Header(NamedTuple):
    known: int
    """How many of our columns it names."""
    alike: int
    """How many rows near it have as many cells."""
    width: int
    row: int
    cells: list[str]

    def fit(self) -> tuple[int, int, int]:
        return self.known, self.alike, self.width


@dataclass(frozen=True)
class _Reader:
    name: str
    columns: Sequence[Column]
    settings: TableSettings

    def file(self, path: Path, holds_stops: bool) -> Table:
        try:
            content = path.read_bytes()
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from error
        if (suffix := path.suffix.lower()) in WORKBOOKS:
            return self.workbook(content, path, holds_stops)
        return self.parquet(content) if suffix == ".parquet" else self.text(content)

    def frame(self, frame: pd.DataFrame, first_row: int) -> Table:
        indexed = [level for level in frame.index.names if level is not None and level not in frame.columns]
        body = frame.reset_index(indexed) if indexed else frame
        if len(body) and any(map(_may_nest, (cells for _, cells in body.items()))):
            body = body.apply(_without_lists)
        return self._table(list(map(as_text, body.columns)), body, first_row)

    def parquet(self, content: bytes) -> Table:
        with needs_extra("parquet", f"Reading {self.name}"):
            from pyarrow import ArrowException
        try:
            return self.frame(pd.read_parquet(io.BytesIO(content)), first_row=1)
        except (ArrowException, OSError) as error:
            raise InputError(f"{self.name} is not a whole Parquet file; export it again") from error

    def workbook(self, content: bytes, path: Path, holds_stops: bool) -> Table:
        chosen = self.settings.sheet if holds_stops else None
        if not (sheets := read_sheets(content, path, chosen)):
            raise InputError(f"{self.name} is empty")
        headers = {name: self._header(iter(sheet.rows)) for name, sheet in sheets.items()}
        name = self._sheet(headers, chosen, holds_stops)
        header = headers[name]
        found = self._find(header.cells)
        if cells := [
            own for own in sheets[name].uncomputed if own[1] in found.values() and own[0] > header.row
        ]:
            named = ", ".join(cell_name(*cell) for cell in cells[:8])
            others = f" and {len(cells) - 8:,} more" if cells[8:] else ""
            raise InputError(
                f"{self.name}, sheet {name!r}: the formulas in {named}{others} have never been computed; "
                "open the file in a spreadsheet, recalculate it and save it"
            )
        amounts = [place for own, place in found.items() if own.startswith("demand")]
        rows = sheets[name].below(header.row, amounts)
        body = pd.DataFrame(rows, columns=range(len(header.cells)), dtype=object)
        return self._table(header.cells, body, header.row + 2)

    def _sheet(self, headers: dict[str, _Header], chosen: str | None, holds_stops: bool) -> str:
        complete = [name for name, header in headers.items() if self._is_complete(header)]
        if len(headers) == 1 or (len(complete) == 1 and not chosen):
            return (complete or list(headers))[0]
        if holds_stops and not (complete or chosen):  # What it lacks is best told by the likeliest.
            return max(headers, key=lambda name: headers[name].fit())
        listed = ", ".join(map(repr, complete if len(complete) > 1 else headers))
        remedy = "choose one with --sheet (tables.sheet)" if holds_stops else "save the one meant on its own"
        raise InputError(f"{self.name} has the sheets {listed}; {remedy}")

    def text(self, content: bytes) -> Table:
        content = self._in_utf8(content)
        lines = io.StringIO(content[:_HEADER_BYTES].decode(errors="ignore"), newline="").readlines()
        try:
            headers = {mark: self._header(csv.reader(lines, delimiter=mark)) for mark in _DELIMITERS}
            delimiter, header = max(headers.items(), key=lambda option: option[1].fit())
            self._find(header.cells)  # A wrong file is best told by its header.
            below = _below(content, lines, delimiter, header)
            body = _read_rows(below, delimiter, len(header.cells))
        except (csv.Error, pd.errors.ParserError) as error:
            cause = re.sub(r"^.*C error: ", "", str(error)).strip()
            cause = re.sub("field larger.*", f"a cell is over the limit of {_MAX_CELL:,} characters", cause)
            raise InputError(f"{self.name} is not a whole table ({cause}); check its quotes") from error
        if (overflow := (body.iloc[:, -1] != "").to_numpy()).any():
            raise InputError(
                f"{self.name}, row {header.row + 2 + overflow.argmax()}: it has more cells than the header; "
                f"put quotes around any value that holds {delimiter!r}"
            )
        return self._table(header.cells, body.iloc[:, :-1], header.row + 2, delimiter, _is_short(below))

    def _in_utf8(self, content: bytes) -> bytes:
        if not (self.settings.encoding or content.translate(None, _PLAIN_TEXT)):
            return content
        import chardet  # With its languages, it takes longer to load than a day takes to read.

        encoding = self.settings.encoding or str(
            chardet.detect(content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS)["encoding"]
        )
        try:
            recoded = content.decode(encoding).encode()
        except (UnicodeError, LookupError) as error:
            raise InputError(
                f"{self.name} is not text in {self.settings.encoding or 'a known encoding'}; save it as "
                """'CSV UTF-8' or .xlsx, or set tables.encoding, such as to "cp1252" or "utf-16\""""
            ) from error
        if not (self.settings.encoding or encoding.lower().startswith(("utf-8", "ascii"))):
            log.info("%s: read as %s. If letters look wrong, set tables.encoding.", self.name, encoding)
        return recoded

    def _header(self, rows: Iterator[Sequence[object]]) -> _Header:
        options = [_Header(0, 0, 0, 0, [])]
        top = [list(map(as_text, row)) for row in islice(rows, _HEADER_WITHIN)]
        for number, cells in enumerate(top):
            width = max((place + 1 for place, cell in enumerate(cells) if cell), default=0)
            known = len(self._match(cells[:200])) if width else 0
            alike = sum(len(row) == len(cells) for row in top) if width > 1 else 0
            options.append(_Header(known if known > 1 else 0, alike, width, number, cells))
        return max(options, key=_Header.fit)

    def _match(self, headers: list[str]) -> dict[str, list[int]]:
        headers = [header[:_MAX_READ_CELL] for header in headers[:MAX_COLUMNS]]
        ignored = ignored_places(headers, self.settings)
        heeded = ["" if place in ignored else header for place, header in enumerate(headers)]
        return match(heeded, self.columns, self.settings.columns)

    def _is_complete(self, header: _Header) -> bool:
        found = self._match(header.cells)
        required = {column.name for column in self.columns if column.required}
        return bool(required) and required <= found.keys()

    def _find(self, headers: list[str]) -> dict[str, int]:
        if not any(headers):
            raise InputError(f"{self.name} is empty")
        if len(headers) > MAX_COLUMNS:
            limit = f"over the limit of {MAX_COLUMNS:,}; delete those that are not needed"
            raise InputError(f"{self.name} has {len(headers):,} columns, {limit}")
        if max(map(len, headers)) > _MAX_READ_CELL:
            limit = f"over the limit of {_MAX_READ_CELL:,} characters; check its quotes"
            raise InputError(f"{self.name} has a header {limit}")
        found = self._match(with_plan_spellings(headers))
        if missing := [own.name for own in self.columns if own.required and own.name not in found]:
            raise missing_column(self.name, headers, missing)
        for column, places in found.items():
            if len(places) > 1:
                rivals = " and ".join(repr(headers[place]) for place in places)
                raise InputError(
                    f"{self.name}: both {rivals} could be the {column.replace('.', ' in ')} column; "
                    f"rename one, or say which with --column {column.replace('.', '_')}=HEADER"
                )
        return {column: places[0] for column, places in found.items()}

    def _table(
        self,
        headers: list[str],
        body: pd.DataFrame,
        first_row: int,
        delimiter: str | None = None,
        is_short: bool = False,
    ) -> Table:
        found, labels = self._find(headers), _unique(with_plan_spellings(headers))
        body = body.set_axis(labels, axis="columns").reset_index(drop=True)
        filled = _filled(body, headers)
        if empty := [label for label, given in zip(labels, headers, strict=True) if not given]:
            body = body.drop(columns=[label for label in empty if not any(map(as_text, body[label]))])
        if not len(filled):
            raise (EmptyTableError if len(found) > 1 else InputError)(
                f"{self.name} has no rows below its header"
            )
        if len(filled) < len(body):
            body = body.iloc[filled].reset_index(drop=True)
        named = {column: labels[place] for column, place in found.items()}
        table = Table(self.name, body, first_row + filled, named, self.settings, delimiter)
        if not is_short:
            _check_lengths(table)
        return table


def _check_lengths(table: Table) -> None:
    for header, cells in table.frame.select_dtypes(["object", "string"]).items():
        limit = _MAX_READ_CELL if header in table.headers.values() else _MAX_CELL
        if max(lengths := list(map(length_hint, cells.tolist()))) > limit:
            row = table.rows[np.argmax(lengths)]
            raise InputError(
                f"{table.name}, row {row}, column '{header}': a cell of {max(lengths):,} characters is over "
                f"the limit of {limit:,}; shorten it, or check for a quote that is not closed"
            )


def _is_short(rows: bytes) -> bool:
    """A quick way to know that no cell is over a limit. Only a quoted one can run over several lines."""
    half = _MAX_READ_CELL // 2
    starts = range(0, len(rows) - half, half)
    return b'"' not in rows and all(rows.find(b"\n", start, start + half) >= 0 for start in starts)


def _may_nest(cells: pd.Series[Any]) -> bool:
    return pd.api.types.infer_dtype(cells).startswith(("mixed", "unknown"))


def _without_lists(cells: pd.Series[Any]) -> pd.Series[Any]:
    """Parquet files and DataFrames can nest values. No other table can, so they become text."""
    if not _may_nest(cells):
        return cells
    plain_cells = [cell.tolist() if isinstance(cell, np.ndarray) else cell for cell in cells]
    texts = [cell if pd.api.types.is_scalar(cell) else str(cell) for cell in plain_cells]
    return pd.Series(texts, cells.index, dtype=object)


def _below(content: bytes, top_lines: list[str], delimiter: str, header: _Header) -> bytes:
    """The rows, after a blank one with a cell more than the header, from which pandas takes the width.

    That row also keeps it from reading any column as numbers. Asking it for texts is three times slower.
    """
    records = csv.reader(top_lines, delimiter=delimiter)
    next(islice(records, header.row, None), None)  # A record may take several lines.
    above = "".join(top_lines[: records.line_num]).encode()
    return content.replace(above, f"{delimiter * len(header.cells)}\n".encode(), 1)


def _read_rows(rows: bytes, delimiter: str, width: int) -> pd.DataFrame:
    """With one column more than the header has, to catch rows that run over."""
    return pd.read_csv(
        io.BytesIO(rows),
        sep=delimiter,
        header=None,
        usecols=range(width + 1),
        low_memory=False,
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=True,
    ).iloc[1:]


def _filled(body: pd.DataFrame, headers: list[str]) -> Ints:
    """The rows that are neither blank nor the header again, as in files that were pasted together."""
    suspects = np.arange(len(body))
    for place, header in enumerate(headers):
        codes, cells = factorized(body.iloc[suspects, place])
        suspects = suspects[np.array([as_text(cell) in ("", header) for cell in cells], bool)[codes]]
        if not len(suspects):
            break
    return np.delete(np.arange(len(body)), suspects)


def _unique(headers: list[str]) -> list[str]:
    labels: dict[str, None] = {}
    for place, header in enumerate(headers, 1):
        label = header or f"column {place}"
        labels[f"{label} ({place})" if label in labels else label] = None
    return list(labels)


def _check_named_columns(table: Table, columns: Sequence[Column]) -> None:
    """A slip in `tables.columns` would let another header stand in unseen.

    One setting serves all of a run's tables, so a table may well lack a header that it names.
    """
    named = table.settings.columns
    unused = {plain(header): header for header in table.unused}
    for name in named:
        if not (
            amount_in(name) or any(column.goes_by(name) for column in (*HISTORY, *VEHICLE_RULES, *MATRIX))
        ):
            known = ", ".join(column.name for column in columns)
            raise InputError(f"--column (tables.columns) names {name!r}; the columns are {known}")
    ours = FLEET_LAYOUT if has_fleet_layout(table.frame.columns) else ()  # A plan renames the user's.
    for name, header in named_for(columns, named).items():
        if table.headers.get(name) in ours or match(list(table.frame.columns), [Column(header)], {}):
            continue
        if alike := get_close_matches(plain(header), unused, cutoff=0.8):
            meant = unused[alike[0]]
            raise InputError(f"{table.name} has no header {header!r} for {name}; is {meant!r} meant?")
        if used := table.headers.get(name):
            log.warning("%s has no header %r, so %r is its %s.", table.name, header, used, name)
