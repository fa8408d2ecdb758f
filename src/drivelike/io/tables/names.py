"""When two cells name the same thing, and when a cell names nothing."""

import logging
import re

import numpy as np
import pandas as pd

from drivelike.arrays import Floats, Ints, Texts
from drivelike.geography import SAME_PLACE_METRES, metres_apart
from drivelike.io.tables.columns import plain, words_in
from drivelike.io.tables.table import NOTHING, Table, as_text, factorized
from drivelike.problem.history import name_key

log = logging.getLogger(__name__)

_PLACEHOLDERS = (NOTHING | {"tba", "tbc", "tbd", "unknown", "(blank)", "---", "??", "???", "."}) - {"na"}
"""`NA` is a code like any other."""
_ADDRESS = re.compile(r"add?ress?e?|addr$|street|strasse|straat|anschrift|direccion|indirizzo")
_NOT_THE_DOOR = frozenset(("email", "mail", "ip", "billing", "invoice", "depot", "sender", "type", "status"))


def names_in(table: Table, column: str) -> Texts:
    """A column's names, each in its commonest spelling, so a slip splits nothing. A placeholder is blank."""
    codes, texts = table.distinct(column)
    if _are_plain(texts):
        return table.text(column)
    names = np.array(["" if text.lower() in _PLACEHOLDERS else text for text in texts], object)
    keys, distinct = pd.factorize(np.array(list(map(name_key, names)), object))
    if len(distinct) < len(names):
        counts = np.bincount(codes, minlength=len(names))
        usual = np.empty(len(distinct), object)
        for _, name, key in sorted(zip(counts.tolist(), names, keys.tolist(), strict=True)):
            usual[key] = name
        if len(slips := np.flatnonzero(usual[keys] != names)) and column != "stop_id":
            _log_slips(table, column, names[slips], usual[keys][slips])
        names = usual[keys]
    return names[codes]


def _are_plain(texts: list[str]) -> bool:
    """Whether none is a placeholder or another's spelling, found without a call for each of many ids."""
    joined = "\0".join(texts)
    if not (joined.isascii() and joined.replace("\0", "").isprintable()):
        return False
    if joined == joined.upper() and " " not in joined and "." not in joined:  # Each has but one spelling.
        return {own.upper() for own in _PLACEHOLDERS}.isdisjoint(texts)
    keys = joined.lower().replace(" ", "").replace(".", "").split("\0")
    distinct = set(keys)
    has_no_placeholder = distinct.isdisjoint(own.replace(".", "") for own in _PLACEHOLDERS)
    return has_no_placeholder and len(distinct) == len(keys) == len(texts)


def stop_names(table: Table, places: Floats, routes: Ints) -> Texts:
    """As `names_in`, but `aB` and `Ab` stay apart where their places do, as generated ids may."""
    written = table.text("stop_id")
    if _are_plain(table.distinct("stop_id")[1]):
        return written
    names = names_in(table, "stop_id")
    if (blank := (names == "") & (written != "")).any():
        # A route's only `null` may well be an id, which a matrix then goes by.
        cells = pd.DataFrame({"route": routes[blank], "id": written[blank]})
        is_word = cells["id"].str.isalpha() & ~cells.duplicated(keep=False)
        names[blank] = cells["id"].where(is_word, "")
    if (respelled := (names != written) & (names != "")).any():
        alike = np.flatnonzero(pd.Series(names).isin(set(names[respelled])))
        by_name = pd.DataFrame(places[alike]).groupby(names[alike])
        spread = metres_apart(by_name.transform("min").to_numpy(), by_name.transform("max").to_numpy())
        apart = alike[spread > SAME_PLACE_METRES]
        names[apart], respelled[apart] = written[apart], False
    if respelled.any():
        _log_slips(table, "stop_id", written[respelled], names[respelled])
    return names


def _log_slips(table: Table, column: str, written: Texts, usual: Texts) -> None:
    notice = "%s: in column %r, names that differ only in case or spacing are one, such as %r and %r."
    log.info(notice, table.name, table.headers[column], written[0], usual[0])


def addresses(table: Table) -> Ints:
    """A number for each different address, from the columns beside the id that give one; -1 for none."""
    numbers, ignored = np.full(len(table), -1), table.ignored
    for header in table.unused:
        words = words_in(header)
        if any(map(_ADDRESS.match, words)) and _NOT_THE_DOOR.isdisjoint(words) and header not in ignored:
            codes, cells = factorized(table.frame[header])
            keys = [None if text.lower() in NOTHING else _key(text) for text in map(as_text, cells)]
            own = pd.factorize(np.array(keys, object))[0][codes]
            both = (numbers + 1) * (len(cells) + 1) + own + 1
            numbers = np.where(both > 0, pd.factorize(both)[0], -1)
    return numbers


def _key(address: str) -> str:
    return "".join(address.casefold().replace(".", "").replace(",", "").split())


def names_orders(table: Table) -> bool:
    """Whether the ids are those of orders or parcels, of which one door may have many."""
    header = plain(table.headers.get("stop_id", ""))
    return re.search("order|parcel|package|tracking|shipment|consignment|barcode|invoice", header) is not None


def names_customers(table: Table) -> bool:
    """Whether the ids are those of customers, each of whom takes their own time, even under one roof."""
    return re.search("customer|client|account", plain(table.headers.get("stop_id", ""))) is not None
