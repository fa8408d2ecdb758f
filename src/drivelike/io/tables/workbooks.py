"""The sheets of an Excel or OpenDocument file."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook

from drivelike.errors import InputError

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


@dataclass(frozen=True)
class Sheet:
    rows: list[list[Any]]
    merged: Sequence[tuple[tuple[int, int], tuple[int, int]]]
    """The row and column of each range's first and last cell."""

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
        book = CalamineWorkbook.from_filelike(BytesIO(content))
        for name in [chosen] if chosen in book.sheet_names else book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=can_merge)
            if rows := sheet.to_python(skip_empty_area=False):
                sheets[name] = Sheet(rows, (can_merge and sheet.merged_cell_ranges) or ())
    except CalamineError as error:
        raise InputError(f"{path} does not open as a workbook ({error}); save it again") from error
    return sheets
