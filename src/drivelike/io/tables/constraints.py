"""A constraint is never lost in silence: what looks like one and was not read stops the run, or is said."""

import logging
import re
from collections.abc import Iterable
from typing import Literal

from drivelike.errors import InputError
from drivelike.io.tables import headers
from drivelike.io.tables.columns import DRIVER, LOAD_UNITS, MEASURES, VEHICLE, amount_in, plain, words_in
from drivelike.io.tables.headers import CLOCK, NUMBER, Header, unread, vocabulary
from drivelike.io.tables.table import Table, as_text

log = logging.getLogger(__name__)

type Purpose = Literal["orders", "stops", "history"]
"""What the run's table of stops holds."""

_REMARKS = vocabulary(
    "id no ref reference name code note comment description instruction status type label phone price cost "
    "rate fee charge created updated modified scan scanned actual estimated eta met missed percent pct"
)
_DERIVED = vocabulary("net tare unit each per average avg chargeable volumetric")
_LOADS = vocabulary(
    "capacity payload cube cubic size item case bag keg ldm "
    "gewicht poid peso waga volumen menge anzahl aantal paletten"
).union(MEASURES, (unit for unit in LOAD_UNITS if len(unit) > 1))
_WINDOWS = re.compile("window|timeslot|fenster|venster|ventana|finestra|creneau|horaire|horario")
_SIDES = headers.OPENS | headers.CLOSES | headers.STARTS | headers.ENDS
_TIME_WORDS = _SIDES | headers.SHIFT | headers.WINDOW | headers.TIME_FILLERS
_WISHES = vocabulary("requested promised preferred required")
_RANGE = r"^\d\d?[:.h][0-5]\d ?([ap]m)? ?(-|–|to) ?\d\d?[:.h][0-5]\d(?!\d)"
_EQUIPMENT = vocabulary(
    "equipment refrigerated refrigeration fridge chilled frozen tail lift taillift crane adr"
)
_NOTHING_ASKED = r"^(0+([.,]0*)?|no|n|false)$"

_STATES = vocabulary("status state available availability active")
_CALLED_OFF = r"cancell?ed|void(ed)?|deleted|on hold|postponed|unavailable|inactive|out of service|off road"

_WINDOW = "a time window"
_SHIFT = "a shift"
_LOAD = "a load"
_CAPACITY = "a capacity"
_SKILLS = "skills"
_BREAK = "a break"
_LIMIT = "a limit"
_TRIPS = "a number of trips"
_PRIORITY = "a priority"
_SHIPMENT = "a link between a pickup and its dropoff"
_OWN_ENDS = "a vehicle's own start or end"
_OF_VEHICLES = "in the table of --vehicles"
_HOW_TO_NAME = {
    _WINDOW: "--column window_start=HEADER, window_end=HEADER or window=HEADER",
    _SHIFT: "--column shift_start=HEADER or shift_end=HEADER (a column for each end)",
    _LOAD: "--column demand=HEADER, or demand_weight=HEADER and so on for several measures",
    _CAPACITY: "--column capacity=HEADER, or capacity_weight=HEADER and so on for several measures",
    _SKILLS: "--column skills=HEADER (a list in each cell, under one header in both tables)",
    _PRIORITY: "--column priority=HEADER",
    _SHIPMENT: "--column shipment=HEADER",
    _BREAK: f"--column break_minutes=HEADER or break_window=HEADER, {_OF_VEHICLES}",
    _LIMIT: f"--column max_stops=HEADER, max_hours=HEADER or max_km=HEADER, {_OF_VEHICLES}",
    _TRIPS: f"--column trips=HEADER or reload_minutes=HEADER, {_OF_VEHICLES}",
    _OWN_ENDS: f"--column start_lat=HEADER, start_lng=HEADER and likewise for the end, {_OF_VEHICLES}",
}


def check_unread(table: Table, purpose: Purpose, has_limits: bool) -> None:
    """Refuse or name the unread columns that look like constraints, in a table of stops or of vehicles.

    `has_limits` says whether any vehicle has a capacity.
    """
    costly = {_LOAD} if has_limits else set()
    if purpose != "history":
        costly |= {_WINDOW, _SHIFT, _CAPACITY, _BREAK, _LIMIT}
    if purpose == "orders":
        costly |= {_LOAD, _SKILLS}
    refusals = []
    has_windows = "window" in table or {"window_start", "window_end"} <= table.headers.keys()
    for header in unread(table):
        if purpose != "history" and (doubt := _called_off(header) or _locks(header, table, purpose)):
            refusals.append(f"column {header.text!r} {doubt}, or {_how_to_ignore(header)}")
        if not (kind := _kind(header, table, purpose)):
            continue
        found = f"column {header.text!r} looks like {kind}"
        is_named_window = kind == _WINDOW and _names_window(header) and not has_windows
        if (
            purpose == "orders"
            and kind in (_SHIFT, _CAPACITY)
            and not _lists_vehicles(table)
            and _is_ours(header)
        ):
            log.warning("%s: %s, and is not read: give that in --vehicles.", table.name, found)
        elif kind in costly or is_named_window:
            refusals.append(
                f"{found}, and was not read; name it with {_HOW_TO_NAME[kind]}, or {_how_to_ignore(header)}"
            )
        elif purpose != "history" or kind in (_WINDOW, _SHIFT, _LOAD, _CAPACITY):
            log.warning("%s: %s, and is not read; name it with %s.", table.name, found, _HOW_TO_NAME[kind])
    if refusals:
        raise InputError(f"{table.name}: " + ". Also, ".join(refusals))


def _how_to_ignore(header: Header) -> str:
    return f'leave it out with --ignore "{header.text}" (tables.ignore)'


def _called_off(header: Header) -> str:
    """What to say, if the column marks orders or vehicles that are not to go out."""
    if header.words <= {"available", "active", "today"}:
        pattern = "no|n|false|0"
    elif header.words <= {"cancelled", "canceled"}:
        pattern = "yes|y|true|x|1"
    else:
        pattern = _CALLED_OFF if header.words & _STATES else ""
    marks = [cell for cell in header.cells if header.words and re.fullmatch(pattern, cell, re.IGNORECASE)]
    return f"says {marks[0]!r} on some rows, which would be planned; remove those rows" if marks else ""


def _locks(header: Header, table: Table, purpose: Purpose) -> str:
    """Likewise, if it names a vehicle for just some orders. One for all is an old plan, to be made anew."""
    if purpose != "orders" or _lists_vehicles(table) or "route_km" in table.frame:
        return ""
    if not (VEHICLE.goes_by(header.text) or DRIVER.goes_by(header.text)):
        return ""
    blanks = sum(not as_text(cell) for cell in table.frame[header.text])
    advice = f'lock them with --column required_vehicle="{header.text}"'
    return f"says who takes some of the orders; {advice}" if blanks > 1 else ""  # One may be the depot's.


def _lists_vehicles(table: Table) -> bool:
    return not {"stop_id", "lat", "coordinates"} & table.headers.keys()


def _is_ours(header: Header) -> bool:
    """Whether a table of routes would have it read, as one that is shared out anew may be."""
    return "capacity" in header.words or plain(header.text) in ("shiftstart", "shiftend")


def _kind(header: Header, table: Table, purpose: Purpose) -> str:
    """What it would constrain, by its words and its cells. Blank if it is harmless."""
    words, of_vehicles = header.words, _lists_vehicles(table)
    if all(re.search(_NOTHING_ASKED, cell, re.IGNORECASE) for cell in header.cells):
        return ""
    is_remark = words & _REMARKS and not words & {"of", "than"}
    is_asked = words and words <= _EQUIPMENT | {"require", "required", "need", "needed"}
    if (
        is_asked
        or words & {"skill", "capability", "qualification"}
        or words >= {"vehicle", "type", "required"}
    ):
        return _SKILLS
    if words & {"priority", "urgent"}:
        return _PRIORITY
    if "shipment" in words and words <= {"shipment", "id"} and "type" in table:
        return _SHIPMENT
    if is_remark:
        return ""
    if words & {"break", "lunch", "pause"} and header.holds(r"\d"):
        return _BREAK
    if of_vehicles and words & {"trip", "reload"}:
        return _TRIPS
    is_time = header.holds(CLOCK) or (header.holds(NUMBER) and words <= _TIME_WORDS)
    if of_vehicles and words & {"start", "end", "home", "return"} and not is_time:
        return "" if "date" in words else _OWN_ENDS
    is_load = words & _LOADS or "units" in words_in(header.text)
    if is_load and not words & {"time", "number"} and header.holds(r"^\d[\d.,\s]*[a-z³]*3?$"):
        if words & _DERIVED and len(words) > 1 and table.amounts("demand"):
            return ""
        return _CAPACITY if of_vehicles or words & {"capacity", "payload", "max"} else _LOAD
    if words & {"max", "maximum", "limit"} and header.holds(r"^\d"):
        return _LIMIT
    if _is_span(header, purpose):
        return _SHIFT if of_vehicles or words & {"shift", "duty", "driver", "vehicle"} else _WINDOW
    return ""


def _names_window(header: Header) -> bool:
    is_named = header.words & headers.WINDOW or _WINDOWS.search(plain(header.text))
    return bool(is_named) and header.holds(r"\d|^[ap]m$|morning|afternoon|evening")


def _is_span(header: Header, purpose: Purpose) -> bool:
    words = header.words
    if _names_window(header) or header.holds(_RANGE):
        return True
    if purpose == "history":  # Its starts and ends are stamps.
        return bool(words & headers.SHIFT) and header.holds(CLOCK)
    if header.holds(CLOCK):
        is_appointment = words <= {"delivery", "time"} and header.holds(
            r"(?<![\d:])\d\d?:\d[05](:00)?(?![\d:])"
        )
        return bool(words & (_SIDES | headers.SHIFT | _WISHES)) or is_appointment
    # Bare numbers may be hours or minutes since midnight, if nothing in the header says otherwise.
    says_time = words & (headers.OPENS | headers.CLOSES) or (words & {"time", "hour"} and len(words) > 1)
    says_time = says_time or (words & headers.ASKED and header.holds(r"^([01]?\d|2[0-4])([0-5][05])?$"))
    is_limit = words & (_SIDES | headers.SHIFT) and words <= _TIME_WORDS
    return bool(says_time and is_limit) and "date" not in words and header.holds(r"^\d[\d.,]*( ?- ?\d+)?$")


def check_units(table: Table, capacity_headers: Iterable[str]) -> None:
    """Refuse mixed units in a column that gives each row's, since loads are added up as they stand."""
    named = [*table.amount_headers("demand").values(), *capacity_headers]
    for header in unread(table) if table.amounts("demand") else ():
        spelled = [LOAD_UNITS.get(plain(cell)) for cell in header.cells]
        if header.words & {"unit", "uom"} and (units := set(filter(None, spelled))):
            measures = {measure for measure, _ in units}
            amounts = [own for text in named if (own := amount_in(text)) and own.measure in measures]
            units |= {(own.measure, own.unit) for own in amounts if own.unit}
            if len(units) > len(measures):
                mixed = " and ".join(sorted(repr(unit) for _, unit in units))
                raise InputError(
                    f"{table.name}: by column {header.text!r}, loads and capacities are in {mixed}; give all "
                    f"in one unit, or {_how_to_ignore(header)}"
                )
