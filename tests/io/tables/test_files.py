"""Finding a table in a file, and writing one."""

import csv
import io
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from drivelike.errors import InputError
from drivelike.io.tables.columns import Column
from drivelike.io.tables.writing import TABLE_SUFFIXES, table_bytes

COLUMNS = [
    Column("stop_id", ("stop", "name"), required=True),
    Column("lat", required=True),
    Column("lng", required=True),
]
FORMULAS = ["=1+1", "+A1", "-A1+1", "@SUM(A1)", '=HYPERLINK("a";"b")', " =1"]


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def test_rows_keep_the_numbers_that_a_spreadsheet_shows(read):
    table = read('Monday\n\nstop;lat;lng\n"two\nlines";1;2\n;;\nstop;lat;lng\nNA;3;4\n')
    assert table.rows.tolist() == [4, 7]
    assert table.text("stop_id").tolist() == ["two\nlines", "NA"]


def test_our_own_name_beats_an_alias_and_the_settings_beat_both(read):
    content = "Name,Stop ID,Kunde,lat,lng\na,b,c,1,2\n"
    assert read(content).text("stop_id") == ["b"]
    assert read(content, columns={"stop_id": "kunde"}).unused == ["Name", "Stop ID"]


def test_an_ignored_header_is_carried_through_unread(read):
    table = read("Stop ID,Name,lat,lng,Weight (kg)\na,b,1,2,3\n", ignore=("stop_id", "weight", "absent"))
    assert table.text("stop_id") == ["b"]
    assert table.unused == table.ignored == ["Stop ID", "Weight (kg)"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("stop,lat,lng\n", "no rows"),
        ("stop,north,lng\na,1,2\n", "no column for lat.*'north'.*tables.columns.lat"),
        ("stop,lat,LAT,lng\na,1,2,3\n", "both 'lat' and 'LAT'"),
        ("stop,lat,lng\na,1,2\nb, c,1,2\n", "row 3: it has more cells"),
        ("Title\nstop,lat,lng\na,1,2\nb,52,1,4,2\n", "row 4: it has more cells"),
        ('stop,lat,lng\n"a,1,2\nb,1,2\n', "quote"),
    ],
)
def test_what_is_no_table_is_refused_by_name(read, content, message):
    with pytest.raises(InputError, match=f"stops.csv.*{message}"):
        read(content)


@pytest.mark.parametrize("name", ["stops.xlsx", "stops.parquet"])
def test_a_cut_off_file_is_refused(read, name):
    whole = table_bytes(pd.DataFrame({"stop": ["a"], "lat": [1], "lng": [2]}), Path(name))
    with pytest.raises(InputError, match=name):
        read(whole[: len(whole) // 2], name)


def test_the_one_sheet_that_holds_the_table_is_found_and_two_are_asked_about(read):
    monday, tuesday = ([["Title"], [], [None, "stop", "lat", "lng"], [None, stop, 1, 2]] for stop in (7, 8))
    table = read(workbook(notes=[["about this file"]], monday=monday), "stops.xlsx")
    assert (table.text("stop_id"), table.rows, table.unused) == (["7"], [4], [])
    with pytest.raises(InputError, match=r"'monday', 'tuesday'.*tables.sheet"):
        read(workbook(monday=monday, tuesday=tuesday), "stops.xlsx")
    assert read(workbook(monday=monday, tuesday=tuesday), "stops.xlsx", sheet="tuesday").text("stop_id") == [
        "8"
    ]


def test_a_merged_cell_holds_for_all_its_rows(read):
    book, file = (
        openpyxl.load_workbook(io.BytesIO(workbook(a=[["stop", "lat", "lng"], ["a", 1, 2], [None, 3, 4]]))),
        io.BytesIO(),
    )
    book["a"].merge_cells("A2:A3")
    book.save(file)
    assert read(file.getvalue(), "stops.xlsx").text("stop_id").tolist() == ["a", "a"]


@pytest.mark.parametrize("suffix", TABLE_SUFFIXES)
def test_ids_come_back_as_they_were_written(read, suffix):
    ids = [*FORMULAS[:-1], "007", "NA", "1e3", "12345678901234567890", 'Łódź; a, "b"', "two\nlines"]
    content = table_bytes(pd.DataFrame({"stop": ids, "lat": -1.5, "lng": 2}), Path(f"a{suffix}"))
    assert read(content, f"a{suffix}").text("stop_id").tolist() == ids


def test_no_text_is_a_formula_in_a_csv_file():
    frame = pd.DataFrame({"=header": FORMULAS, "lng": "-73.9"})
    rows = list(csv.reader(io.StringIO(table_bytes(frame, Path("a.csv")).decode())))
    assert rows == [["'=header", "lng"], *([f"'{text}", "-73.9"] for text in FORMULAS)]


def test_no_text_is_a_formula_in_a_workbook():
    content = table_bytes(pd.DataFrame({"=header": [*FORMULAS, "{=A1}"]}), Path("a.xlsx"))
    cells = openpyxl.load_workbook(io.BytesIO(content)).active["A"]
    assert [(cell.value, cell.data_type) for cell in cells] == [
        (text, "s") for text in ("=header", *FORMULAS, "{=A1}")
    ]
