"""Encodings, cells that only look blank, and the limits of files that are read and written."""

import datetime
import io
import logging
from pathlib import Path
from zipfile import ZipFile

import openpyxl
import pandas as pd
import pytest
import xlsxwriter

from drivelike.errors import InputError
from drivelike.io.exports import gpx_bytes
from drivelike.io.tables.columns import Column
from drivelike.io.tables.numbers import numbers
from drivelike.io.tables.timestamps import timestamps
from drivelike.io.tables.writing import table_bytes
from drivelike.problem.day import RouteKey
from drivelike.problem.itinerary import Call, Itinerary

COLUMNS = [Column("stop", required=True), Column("value", required=True)]


def workbook(*values, change=lambda sheet: None):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in (("stop", "value", "remark"), *(("A", value) for value in values)):
        book.active.append(row)
    change(book.active)
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "encoding", "said"),
    [
        ("École Müller, Bäckerei Schröder, Hauptstraße", "cp1252", "1252"),
        ("Łódź, ulica Żółkiewskiego", "cp1250", "1250"),
        ("Москва, улица Ленина", "cp1251", "1251"),
        ("Łódź", "utf-16", "UTF-16"),
        ("Ã© ¤ \x01", "utf-8", None),
        ("Café", "utf-8-sig", None),
        ("+AGE-", "ascii", None),
    ],
)
def test_text_opens_and_says_its_encoding(read, caplog, name, encoding, said):
    caplog.set_level(logging.INFO, "drivelike")
    assert read(f"stop\tvalue\r\n{name}\t1\r\n".encode(encoding)).text("stop") == [name]
    assert said in caplog.text if said else not caplog.text


def test_utf_8_is_seen_however_late_it_shows(read):
    assert read("stop,value\n" + "a,1\n" * 100_000 + "é,1\n").text("stop")[-1] == "é"


def test_the_setting_overrides_the_encoding(read):
    content = "stop,value\nCafé,1\n".encode("cp850")
    assert read(content, encoding="cp850").text("stop") == ["Café"]
    with pytest.raises(InputError, match=r"not text in utf-8.*tables\.encoding"):
        read(content, encoding="utf-8")


@pytest.mark.parametrize("error", ["#REF!", "#N/A", "#DIV/0!"])
@pytest.mark.parametrize("parse", [numbers, timestamps])
def test_an_error_is_no_blank(read, error, parse):
    for table in (read(workbook(error), "a.xlsx"), read(f"stop,value\nA,{error}\n")):
        with pytest.raises(InputError, match=f"row 2, column 'value': '{error}' is not a"):
            parse(table, "value")


def test_uncomputed_formulas_are_named_where_they_would_be_read(read):
    with pytest.raises(InputError, match="formulas in B3, B4 have never been computed"):
        read(workbook(1, "=B2+1", "=2*5"), "a.xlsx")
    table = read(workbook(1, change=lambda sheet: sheet.cell(2, 5, '=B2&"x"')), "a.xlsx")
    assert table.frame.iloc[0, -1] == '=B2&"x"'


def test_computed_formulas_are_their_values_but_a_writer_s_zeros_are_not(read):
    def written(*values):
        with xlsxwriter.Workbook(file := io.BytesIO()) as book:
            sheet = book.add_worksheet()
            sheet.write_column(0, 0, ["stop", *"AB"])
            sheet.write(0, 1, "value")
            for row, value in enumerate(values, 1):
                sheet.write_formula(row, 1, "=C1", None, value)
        return file.getvalue()

    assert numbers(read(written(0, 5), "a.xlsx"), "value").tolist() == [0, 5]
    with pytest.raises(InputError, match="B2, B3 have never been computed"):
        read(written(0, 0), "a.xlsx")


def test_a_formula_that_gave_no_text_is_blank(read):
    source, file = ZipFile(io.BytesIO(workbook('=""'))), io.BytesIO()
    with ZipFile(file, "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(b'<c r="B2"', b'<c r="B2" t="str"'))
    assert read(file.getvalue(), "a.xlsx").text("value") == [""]


def test_a_workbook_s_midnights_are_times(read):
    def as_time(sheet):
        sheet["B2"].number_format = "h:mm"

    assert timestamps(read(workbook(1, change=as_time), "a.xlsx"), "value").clock == [86_400]
    stamps = datetime.datetime(2025, 3, 17, 22), datetime.datetime(2025, 3, 18)
    assert timestamps(read(workbook(*stamps), "a.xlsx"), "value").clock.tolist() == [22 * 3600, 0]


@pytest.mark.parametrize("cell", ["XFD5000", "C1048576", "ZZ9000"])
def test_a_stray_cell_is_refused_by_name_but_a_stray_format_is_not(read, cell):
    with pytest.raises(InputError, match=f"as far as {cell}. The limits"):
        read(workbook(1, change=lambda sheet: setattr(sheet[cell], "value", "x")), "a.xlsx")
    assert (
        len(read(workbook(1, change=lambda sheet: setattr(sheet[cell], "number_format", "0")), "a.xlsx")) == 1
    )


def test_a_stray_cell_in_an_open_document_is_refused(read):
    row = '<table:table-row table:number-rows-repeated="{}">{}</table:table-row>'.format
    cells = (
        '<table:table-cell table:number-columns-repeated="25"/><table:table-cell office:value-type="float"/>'
    )
    with ZipFile(file := io.BytesIO(), "w") as book:
        book.writestr(
            "content.xml", f'<table:table table:name="S">{row(999_999, "")}{row(1, cells)}</table:table>'
        )
    with pytest.raises(InputError, match=r"sheet 'S'.*Z1000000"):
        read(file.getvalue(), "a.ods")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("stop,value\nA," + "1" * 30_000, "row 2, column 'value'.*limit of 1,000"),
        ("stop,value,note\nA,1," + "1" * 200_000, "limit of 100,000"),
        ("stop,value,note\n" + "A,1,\n" * 99 + "A,1," + "1" * 200_000, "row 101.*limit of 100,000"),
        ("stop,value," + "x" * 30_000 + "\nA,1,2", "header over the limit"),
        ("stop,value" + ",x" * 16_000 + "\nA,1", "16,002 columns, over the limit of 1,000"),
    ],
    ids=range(5),
)
def test_what_is_over_a_limit_is_refused(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize("text", ["\n=1+1", "a\n=1+1", "a\r\n @A1", "\t=1", "a\r-1+1"])
def test_no_line_of_a_text_starts_a_formula(read, text):
    content = table_bytes(pd.DataFrame({"stop": [text], "value": 1}), Path("a.csv"))
    assert not any(line.lstrip('" ').startswith(tuple("=+-@\t")) for line in content.decode().splitlines())
    assert read(content).text("stop") == [text.strip()]


def test_a_text_that_a_workbook_cannot_hold_gets_a_notice(caplog):
    table_bytes(pd.DataFrame({"note": ["short", "x" * 40_000]}), Path("a.xlsx"))
    assert "32,767 characters" in caplog.text
    assert "row 3, column 'note'" in caplog.text


@pytest.mark.parametrize("longitude", [180, 179.9999999])
def test_gpx_has_no_longitude_180(longitude):
    calls = [Call(1, "A", (-17, longitude))]
    assert b'lon="-180.000000"' in gpx_bytes([Itinerary(RouteKey("", None, "1"), calls)])
