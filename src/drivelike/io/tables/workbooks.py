"""The cells of a workbook's sheets, with the errors and the formulas that would pass for blanks."""

import datetime
import io
import re
import zlib
from collections.abc import Collection, Iterator
from html import unescape
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import ParseError, fromstring
from zipfile import BadZipFile, ZipFile

from python_calamine import CalamineError, CalamineWorkbook, CellError

from drivelike.errors import InputError

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
MAX_COLUMNS = 1_000
_MAX_UNPACKED = 10**9
_ANY_SHEET_CELLS = 2_000_000
_CELLS_PER_VALUE = 20

_CELL = rb"<(?:\w+:)?c\s(?:[^<>]*?\s)??r=[\"']([A-Z]{1,3})(\d{1,9})[\"'][^<>]*(?<!/)>"
_FILLED = re.compile(_CELL + rb"(?!</)")
_FORMULA = re.compile(
    _CELL + rb"\s*<(?:\w+:)?f\b[^<>]*>([^<]*)(?:</[^<>]*f>)?\s*(?:<(?:\w+:)?v\b[^<>]*>([^<]*))?"
)
_ODS_TAG = re.compile(rb"<table:(table|table-row|(?:covered-)?table-cell)(\s[^<>]*|/)?>")


class Sheet(NamedTuple):
    rows: list[list[Any]]
    merged: Collection[tuple[tuple[int, int], tuple[int, int]]]
    """The row and column of each range's first and last cell."""
    uncomputed: Collection[tuple[int, int]]
    """The row and column of each formula whose value the file lacks. The cell holds its text."""

    def below(self, header: int, amounts: Collection[int]) -> list[list[Any]]:
        """A cell that is merged down, such as a route's id, holds for each row. An amount counts once."""
        for (top, left), (bottom, _) in self.merged:
            repeated = [0] if left in amounts and top > header else None
            for row in self.rows[top + 1 : bottom + 1]:
                row[left : left + 1] = repeated or self.rows[top][left : left + 1]
        return self.rows[header + 1 :]


def read_sheets(content: bytes, path: Path, chosen: str | None) -> dict[str, Sheet]:
    """Those that are not empty: the `chosen` one alone, if the workbook has it."""
    sheets, can_merge = {}, path.suffix.lower() != ".ods"
    try:
        formulas = _survey(content, path, chosen) if content.startswith(b"PK") else {}
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for name in [chosen] if chosen in book.sheet_names else book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=can_merge)
            uncomputed = formulas.get(name, {})
            rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            if rows:
                _restore(rows, uncomputed)
                sheets[name] = Sheet(rows, (can_merge and sheet.merged_cell_ranges) or (), uncomputed)
    except (CalamineError, BadZipFile, ParseError, zlib.error, EOFError, KeyError, RuntimeError) as error:
        raise InputError(f"{path} does not open as a workbook ({error}); save it again") from error
    return sheets


def cell_name(row: int, column: int) -> str:
    """(2, 9) is J3."""
    from xlsxwriter.utility import xl_rowcol_to_cell

    return xl_rowcol_to_cell(row, column)


def _restore(rows: list[list[Any]], uncomputed: dict[tuple[int, int], str]) -> None:
    """Put back what calamine leaves out, or hands over in a form that a CSV file would not have."""
    for place, cells in enumerate(zip(*rows, strict=True)):
        kinds = set(map(type, cells))
        has_midnights = {datetime.date, datetime.datetime} <= kinds  # A stamp at 00:00 comes as a date.
        for row, cell in zip(rows, cells, strict=True) if has_midnights or CellError in kinds else ():
            if isinstance(cell, CellError):
                row[place] = cell.value
            elif has_midnights and type(cell) is datetime.date and cell.year > 1900:
                row[place] = datetime.datetime.combine(cell, datetime.time())
    for (number, place), formula in uncomputed.items():
        rows += [[""] * len(rows[0]) for _ in range(len(rows), number + 1)]
        for row in rows if place >= len(rows[0]) else ():
            row += [""] * (place + 1 - len(row))
        rows[number][place] = formula


def _survey(content: bytes, path: Path, chosen: str | None) -> dict[str, dict[tuple[int, int], str]]:
    """Each sheet's uncomputed formulas. Checks extents first, as calamine takes memory for every blank."""
    archive, formulas = ZipFile(io.BytesIO(content)), {}
    if sum(part.file_size for part in archive.infolist() if part.filename.endswith("xml")) > _MAX_UNPACKED:
        raise InputError(f"{path} unpacks to over the limit of 1 GB; save its table as CSV")
    if "content.xml" in archive.namelist():
        for name, *extent in _ods_extents(archive.read("content.xml")):
            _check_extent(f"{path}, sheet {name!r}", *extent)
    if "xl/workbook.xml" not in archive.namelist():
        return {}
    book = archive.read("xl/workbook.xml")
    links = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    sheets = {sheet.get("name", ""): sheet.attrib for sheet in fromstring(book).findall(".//{*}sheet")}
    for name in [chosen] if chosen in sheets else sheets:
        target = next((targets[link] for key, link in sheets[name].items() if key.endswith("}id")), "")
        if (part := "xl/" + target.removeprefix("/").removeprefix("xl/")) in archive.namelist():
            xml = archive.read(part)
            _check_extent(f"{path}, sheet {name!r}", *_extent(xml))
            formulas[name] = _uncomputed(xml, b"fullCalcOnLoad" in book)
    return formulas


def _check_extent(sheet: str, rows: int, columns: int, values: int) -> None:
    if columns > MAX_COLUMNS or rows * columns > max(_ANY_SHEET_CELLS, _CELLS_PER_VALUE * values):
        raise InputError(
            f"{sheet}: its {values:,} values reach as far as {cell_name(rows - 1, columns - 1)}. "
            f"The limits are {MAX_COLUMNS:,} columns, and {_ANY_SHEET_CELLS:,} cells unless one in "
            f"{_CELLS_PER_VALUE} is filled; delete the stray rows and columns, or choose another --sheet"
        )


def _extent(xml: bytes) -> tuple[int, int, int]:
    """Rows, columns and values. The sheet's own `dimension` also counts cells that only have a format."""
    rows, columns, values, step = 0, set[bytes](), 0, 2**24
    for start in range(0, len(xml), step):  # In pieces, so that the list of cells stays small.
        if cells := _FILLED.findall(xml, start, start + step + 200):
            letters, numbers = zip(*cells, strict=True)
            rows, values = max(rows, *map(int, set(numbers))), values + len(cells)
            columns.update(letters)
    return rows, max(map(_column_number, columns), default=0), values


def _ods_extents(xml: bytes) -> Iterator[tuple[str, int, int, int]]:
    """The same for each sheet, after its name."""
    for sheet in re.split(rb"(?=<table:table\s)", xml)[1:]:
        row = column = rows = columns = values = 0
        for kind, attributes in _ODS_TAG.findall(sheet):
            repeated = (
                re.search(rb'-repeated="(\d{1,12})"', attributes) if b"-repeated" in attributes else None
            )
            count = int(repeated[1]) if repeated else 1
            if kind == b"table-row":
                row, column = row + count, 0
            elif kind != b"table":
                column += count
            if b"value-type" in attributes:
                rows, columns, values = row, max(columns, column), values + 1
        name = re.search(rb'table:name="([^"]*)', sheet)
        yield unescape(name[1].decode(errors="replace")) if name else "", rows, columns, values


def _uncomputed(xml: bytes, is_stale: bool) -> dict[tuple[int, int], str]:
    """Programs that cannot compute leave the value out, or write 0 for all and ask for a recalculation."""
    formulas = list(_FORMULA.finditer(xml)) if re.search(rb"[<:]f[ >/]", xml) else []
    all_zero = is_stale and all(found[4] in (None, b"", b"0") for found in formulas)
    return {
        (int(found[2]) - 1, _column_number(found[1]) - 1): "="
        + unescape(found[3].decode(errors="replace").strip())
        for found in formulas
        # A formula that gave the empty text is marked as a string.
        if (all_zero and found[4]) or not (found[4] or (found[4] is not None and b't="str"' in found[0]))
    }


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
