"""A spreadsheet's rows of sums, which would pass for a very large stop, a route or a vehicle."""

import logging
import re
from dataclasses import replace
from functools import partial
from math import isclose

import numpy as np
import pandas as pd

from drivelike.arrays import Bools
from drivelike.io.tables.table import Table

log = logging.getLogger(__name__)

_WORD = (
    r"(grand|sub|end|zwischen|gesamt)?[ -]?"
    r"(tota+l(s|e|es|en)?|totaux|sum|summe|summa|suma|somme|som|gesamt|razem|celkem|итого|合计|合計)"
)
_LABEL = re.compile(rf"\W*{_WORD}( general| général)?[\W\d]*", re.IGNORECASE)
_IN_LABEL = re.compile(rf"\b{_WORD}\b", re.IGNORECASE)
_NAMES = ("route_id", "vehicle", "depot", "date", "type")


def without_totals(table: Table, name_column: str) -> Table:
    """The table without its rows of sums.

    A row with a place is never one. Any other needs two signs, since Total also runs petrol stations.
    """
    place = [table.headers[own] for own in ("lat", "lng", "coordinates") if own in table]
    unplaced = _is_blank(table.frame[place]) if place else np.ones(len(table), np.bool_)
    if place and any(_IN_LABEL.search(str(cell)) for cell in table.frame.iloc[-1]):
        latitudes = table.parsed("lat", partial(_figure, ignored="-"))  # Even these may have been added up.
        unplaced[-1] |= latitudes[-1] > 90 or (
            len(table) > 2 and latitudes[-1] > 0 and isclose(2 * latitudes[-1], latitudes.sum(), rel_tol=1e-4)
        )
    if not unplaced.any() or len(table) < 2:
        return table
    own = _select(table, unplaced).with_headers(first=table.frame.columns[0])
    columns = [column for column in ("first", name_column, *_NAMES) if column in own]
    is_label, mentions = np.zeros((2, len(table)), np.bool_)
    for column in columns:
        is_label[unplaced] |= own.parsed(column, lambda text: bool(_LABEL.fullmatch(text)), bool)
        mentions[unplaced] |= own.parsed(column, lambda text: bool(_IN_LABEL.search(text)), bool)
    is_last = unplaced & (np.arange(len(table)) == len(table) - 1)
    names, nameless = own.text(name_column), np.zeros(len(table), np.bool_)
    nameless[unplaced] = names == ""
    counted = nameless.copy()  # Under the ids there may be their count.
    counted[mentions] |= np.array([name.isdigit() for name in names[mentions[unplaced]]], bool) & bool(place)
    adds_up = _adds_up(table, mentions | is_last, mentions)
    is_sum = is_label & (bool(place) | is_last)
    is_sum |= mentions & (counted | adds_up)
    is_sum |= is_last & adds_up & (nameless | _lacks_what_all_have(table))
    if is_sum.all():
        return table
    if is_sum.any():
        numbers = ", ".join(map(str, table.rows[is_sum][:10]))
        log.warning("%s: rows of totals are left out: %s.", table.name, numbers)
    elif name_column != "stop_id" and adds_up[-1] and len(table) > 2:
        doubt = "carries as much as all others together; remove it if it is a row of totals"
        log.warning("%s, %s.", table.name, table.describe(len(table) - 1, name_column, doubt))
    return _select(table, ~is_sum) if is_sum.any() else table


def _adds_up(table: Table, suspects: Bools, labelled: Bools) -> Bools:
    """Whether some amount of a suspect's is the sum of the other rows, or of those since the last label."""
    found = np.zeros(len(table), np.bool_)
    for column in (*table.amounts("demand").values(), *table.amounts("capacity").values(), "service_time"):
        # Either mark may be the decimal one or set thousands apart, and the sum shows which.
        for ignored in ",." if column in table else "":
            values = table.parsed(column, partial(_figure, ignored=ignored))
            above = pd.Series(values * ~labelled).groupby(np.cumsum(labelled) - labelled).transform("sum")
            for others in (values.sum(), (values * ~labelled).sum() + values * labelled):
                found |= np.isclose(values, others - values) & (values > 0)
            found |= labelled & np.isclose(values, above) & (values > 0)
    return found & suspects


def _figure(text: str, ignored: str) -> float:
    text = "".join(text.replace(ignored, "").replace(",", ".").split())
    return float(text) if re.fullmatch(r"\d{1,15}(\.\d*)?", text) else 0.0


def _lacks_what_all_have(table: Table) -> bool:
    """Whether the last row is the only one without a date, a route, a type or a shift."""
    blanks = (table.text(own) == "" for own in ("date", "route_id", "type", "shift_start") if own in table)
    return any(blank[-1] and not blank[:-1].any() for blank in blanks)


def _is_blank(cells: pd.DataFrame) -> Bools:
    return (cells.isna() | cells.isin(("", "-"))).any(axis="columns").to_numpy(copy=True)


def _select(table: Table, which: Bools) -> Table:
    return replace(table, frame=table.frame[which].reset_index(drop=True), rows=table.rows[which])
