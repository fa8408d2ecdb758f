"""Reading the headers that are none of our names, by their words and by what their cells hold."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from drivelike.io.tables.columns import Column, is_from_plan, words_in
from drivelike.io.tables.table import NOTHING, Table, as_text, factorized


def vocabulary(words: str) -> frozenset[str]:
    return frozenset(words.split())


WINDOW = vocabulary("window timewindow slot timeslot timeframe tw appointment")
SHIFT = vocabulary("shift available availability work working duty")
OPENS = vocabulary("earliest after open opening ready later")
CLOSES = vocabulary("latest before close closing due deadline cutoff until till by earlier")
STARTS, ENDS = vocabulary("start begin from"), vocabulary("end finish to")
"""Unlike those above, these may also tell of what happened, or of what another planner foresaw."""
ASKED = vocabulary("delivery deliver requested promised preferred")
TIME_FILLERS = vocabulary(
    "time datetime date hour minute min second sec s h hh mm hhmm local delivery deliver customer stop visit "
    "service arrival arrive requested promised preferred business vehicle driver no not than of at 1"
)
_STAY = vocabulary("service duration dwell unload unloading")
_STAY_FILLERS = TIME_FILLERS - {"date", "vehicle", "driver"} | {"job", "task", "on", "site", "per", "in"}
_ELSEWHERE = vocabulary("depot warehouse start origin from pickup home")
_AXES = {"lat": {"lat", "latitude"}, "lng": {"lng", "lon", "long", "longitude"}}

CLOCK = r"(?<![\d:+])(?!00:00:00$)\d\d?[:h][0-5]\d|\d ?[ap]\.?m\b|^(0\d|1\d|2[0-4]|[5-9])\.[0-5][05]$"
NUMBER = r"^[+-]?\d[\d.,\s]*$"
_DEGREES = r"[NSEW]? ?[+-]?\d{1,3}([.,]\d{2,}|°[\d\s.,'\"\u2032″]*)°? ?[NSEW]?"
_PAIR = rf"^(point ?)?[(\[]? ?{_DEGREES}[\s,;/|]+{_DEGREES} ?[)\]]?$"
_YES_OR_NO = r"^(true|false|yes|no)$"
_SAMPLE = 200


class Header(NamedTuple):
    """A column of the user's, as far as is needed to tell what it is."""

    text: str
    words: frozenset[str]
    """In the singular."""
    cells: list[str]
    """The first different ones that say anything."""

    @classmethod
    def of(cls, table: Table, text: str) -> Header:
        cells = map(as_text, factorized(table.frame[text])[1][:_SAMPLE])
        words = (re.sub(r"(?<=\w[^su])s$", "", word) for word in words_in(text))
        return cls(text, frozenset(words), [cell for cell in cells if cell.lower() not in NOTHING])

    def holds(self, pattern: str) -> bool:
        """Whether half of its cells or more are like this."""
        alike = sum(re.search(pattern, cell, re.IGNORECASE) is not None for cell in self.cells)
        return alike > 0 and alike >= len(self.cells) / 2


def unread(table: Table) -> list[Header]:
    """The columns that hold something and are not used, but for our plans' and those left out on purpose."""
    ignored = [*table.ignored, table.settings.columns.get("arrival")]
    all_headers = list(table.frame.columns)
    texts = [own for own in table.unused if own not in ignored and not is_from_plan(own, all_headers)]
    return [header for text in texts if (header := Header.of(table, text)).cells]


def with_recognised(table: Table, columns: Sequence[Column], is_past: bool = False) -> Table:
    """A column that the table still lacks is taken from the one header that can only mean it."""
    wanted, table = {column.name for column in columns}, _with_depot_marks(table)
    candidates: dict[str, list[str]] = {}
    for header in unread(table):
        meaning = _time_limit(header, "stop_id" in wanted, is_past) or _service(header) or _place(header)
        candidates.setdefault(meaning, []).append(header.text)
    if "stop_id" in table and "lat" not in table and Header.of(table, table.headers["stop_id"]).holds(_PAIR):
        candidates.setdefault("coordinates", [table.headers["stop_id"]])
    found = {name: own[0] for name, own in candidates.items() if name in wanted and len(own) == 1}
    table = replace(table, headers=found | dict(table.headers))
    if "lat" in table and "lng" in table:
        table = table.without(["coordinates"])
    if {"window", "window_start", "window_end"} <= table.headers.keys():
        # The two ends count, so a range that does not merely repeat them would be lost.
        is_only = (table.text("window") != "") & (table.text("window_start") + table.text("window_end") == "")
        if is_only.any():
            table = table.without(["window"])
    if table.headers.get("stop_id") in (table.headers.get("lat"), table.headers.get("coordinates")):
        return table.without(["stop_id"])
    return table


def _with_depot_marks(table: Table) -> Table:
    """Read a `depot` of yes and no as `is_depot`."""
    headers = dict(table.headers)
    if "depot" in table and "stop_id" in table and Header.of(table, headers["depot"]).holds(_YES_OR_NO):
        headers.setdefault("is_depot", headers.pop("depot"))
    return replace(table, headers=headers)


def _time_limit(header: Header, of_stops: bool, is_past: bool) -> str:
    words = header.words
    side, is_named = _side(header), words & (WINDOW | SHIFT)
    if words - WINDOW - SHIFT - OPENS - CLOSES - STARTS - ENDS - TIME_FILLERS:
        return ""
    if not (header.holds(CLOCK) or (is_named and "date" not in words and header.holds(r"\d"))):
        return ""
    if not of_stops or words & (SHIFT - {"available", "availability"} | {"vehicle", "driver"}):
        return f"shift_{side}" if side and (is_named or not of_stops) else ""
    if not side or words == {"opening", "hour"}:
        return "window" if words & (WINDOW | {"hour"}) and header.holds(r"\d.*(-|–|to).*\d") else ""
    is_wish = not is_past and words & ASKED
    return f"window_{side}" if words & (WINDOW | OPENS | CLOSES) or is_wish else ""


def _side(header: Header) -> str:
    """'start' or 'end', if the header says which end of a span of time it is."""
    words = header.words
    starts, ends = words & OPENS, words & CLOSES
    if words & {"no", "not"}:
        starts, ends = ends, starts
    if not (starts or ends) or words & {"opening"}:  # As in 'latest start', and in 'opening hours to'.
        ends = ends | words & ENDS
        starts = (starts - {"opening"} if ends else starts) | words & STARTS
    if not (starts or ends):
        return "end" if words_in(header.text)[-1:] == ["stop"] else ""
    return "" if starts and ends else "start" if starts else "end"


def _service(header: Header) -> str:
    is_stay = header.words & _STAY or header.words >= {"time", "at", "stop"}
    is_length = header.holds(r"^\d[\d.,]* ?[a-z]*$|^00?:\d\d")
    return "service_time" if is_stay and is_length and header.words <= _STAY | _STAY_FILLERS else ""


def _place(header: Header) -> str:
    if header.words & _ELSEWHERE:
        return ""
    if header.holds(_PAIR):
        return "coordinates"
    return next((name for name, own in _AXES.items() if own & header.words and header.holds(_DEGREES)), "")
