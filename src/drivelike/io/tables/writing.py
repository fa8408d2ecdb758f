"""Tables as files in which no text can act as a formula."""

import datetime
import io
import logging
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from drivelike.errors import InputError, OutputError, needs_extra
from drivelike.io.tables.numbers import decimal_mark
from drivelike.io.tables.table import Table, as_text, factorized

log = logging.getLogger(__name__)

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet")
_EXCEL_ROWS = 1_048_575
_EXCEL_CHARACTERS = 32_767
# On any line, since a spreadsheet that expects another delimiter starts a row at each line break.
_FORMULA_START = re.compile(r"\A(?=[\t\r])|(?<![^\r\n])(?=[^\S\r\n]*[=+@-])")
_MAY_BE_FORMULA = re.compile(r"[\t\r=+@-]")
_SIGNED_NUMBER = re.compile(r"[+-][\d.,]*(\d[eE][+-]?\d+)?")


def check_outputs(
    outputs: Iterable[Path], inputs: Iterable[object], suffixes: tuple[str, ...] = TABLE_SUFFIXES
) -> None:
    """Refuse outputs of an unknown kind, or that are also inputs. Call it first, so no work is wasted."""
    files = [Path(given) for given in inputs if isinstance(given, str | Path) and Path(given).exists()]
    for path in outputs:
        if path.suffix.lower() not in suffixes:
            raise InputError(f"cannot tell what to write to {path}; end its name in {', '.join(suffixes)}")
        if path.exists() and any(map(path.samefile, files)):
            raise InputError(f"{path} is also an input, and would be overwritten; choose another name")
        if path.suffix.lower() == ".parquet":
            with needs_extra("parquet", f"Writing {path}"):
                import pyarrow  # noqa: F401


def table_bytes(frame: pd.DataFrame, path: Path, like: Table | None = None) -> bytes:
    """The content for `path`, to hand to `files.publish`. A CSV file follows `like` in its punctuation."""
    check_outputs([path], ())
    match path.suffix.lower():
        case ".xlsx":
            return _workbook(frame, path)
        case ".parquet":
            return frame.apply(_of_one_type).to_parquet(index=False)
        case suffix:
            delimiter = "\t" if suffix == ".tsv" else (like and like.delimiter) or ","
            return _text(frame, delimiter, (like and like.delimiter and decimal_mark(like)) or ".")


def _text(frame: pd.DataFrame, delimiter: str, decimal: str) -> bytes:
    headers = _csv_cells(frame.columns.to_series(), delimiter, ".")
    columns = [_csv_cells(cells, delimiter, decimal) for _, cells in frame.items()]
    text = "\n".join(map(delimiter.join, (headers, *zip(*columns, strict=True)))) + "\n"
    # Excel needs the byte-order mark to read accents, and scripts are better off without it.
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def _csv_cells(cells: pd.Series[Any], delimiter: str, decimal: str) -> list[str]:
    needs_quotes = re.compile(f'["\r\n{delimiter}]').search

    def written(cell: object) -> str:
        text = cell if isinstance(cell, str) else as_text(cell)
        if isinstance(cell, float):
            text = text.replace(".", decimal)
        elif _MAY_BE_FORMULA.search(text) and not _SIGNED_NUMBER.fullmatch(text.strip(" ")):
            text = _FORMULA_START.sub("'", text)
        return '"' + text.replace('"', '""') + '"' if needs_quotes(text) else text

    codes, distinct = factorized(cells)
    return np.array(list(map(written, distinct)), dtype=object)[codes].tolist()


def _workbook(frame: pd.DataFrame, path: Path) -> bytes:
    from xlsxwriter import Workbook

    if len(frame) > _EXCEL_ROWS:
        raise OutputError(f"cannot write {path}: {len(frame):,} rows are more than a sheet holds; use .csv")
    file, cut = io.BytesIO(), []
    with Workbook(file, {"in_memory": True, "remove_timezone": True}) as book:
        sheet = book.add_worksheet(" ".join(re.findall(r"\w+", path.stem))[:31] or None)
        patterns = {
            datetime.datetime: "yyyy-mm-dd hh:mm:ss",
            datetime.date: "yyyy-mm-dd",
            datetime.time: "hh:mm:ss",
            datetime.timedelta: "[h]:mm:ss",
        }
        styles = {kind: book.add_format({"num_format": pattern}) for kind, pattern in patterns.items()}
        bold = book.add_format({"bold": True})
        for column, (header, cells) in enumerate(frame.items()):
            sheet.write_string(0, column, str(header), bold)
            widest = max(len(str(cell)) for cell in (header, *cells.head(200)))
            sheet.set_column(column, column, min(widest + 3, 50))
            for row, cell in enumerate(cells.tolist(), 1):
                if not (text := cell if isinstance(cell, str) else as_text(cell)):
                    continue
                if isinstance(cell, bool):
                    sheet.write_boolean(row, column, cell)
                elif isinstance(cell, int | float) and abs(cell) < 1e15:  # Excel would round a longer id.
                    sheet.write_number(row, column, cell)
                elif isinstance(cell, tuple(styles)):
                    style = next(style for kind, style in styles.items() if isinstance(cell, kind))
                    sheet.write_datetime(row, column, cell, style)
                else:
                    sheet.write_string(row, column, text[:_EXCEL_CHARACTERS])
                    if len(text) > _EXCEL_CHARACTERS:
                        cut.append(f"row {row + 1}, column '{header}'")
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, len(frame), len(frame.columns) - 1)
    if cut:
        notice = "%s: texts cut to the %s characters that a cell holds: %d, such as in %s. A .csv keeps them."
        log.warning(notice, path, f"{_EXCEL_CHARACTERS:,}", len(cut), cut[0])
    return file.getvalue()


def _of_one_type(cells: pd.Series[Any]) -> pd.Series[Any]:
    """Parquet cannot hold a spreadsheet's mix of numbers and words in one column."""
    if not pd.api.types.is_string_dtype(cells.dtype):
        return cells
    filled = cells.where(cells != "")
    return cells.map(as_text) if len(set(map(type, filled.dropna()))) > 1 else filled.convert_dtypes()
