"""The columns of every table, and telling which of a user's headers is which."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain, filterfalse
from typing import NamedTuple

_UNITS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), "seconds"),
    **dict.fromkeys(("min", "mins", "minute", "minutes"), "minutes"),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), "hours"),
}
MEASURES = {
    **dict.fromkeys(("demand", "load"), ""),
    **dict.fromkeys(("quantity", "qty"), "quantity"),
    **dict.fromkeys(("weight", "mass", "wt", "wgt"), "weight"),
    **dict.fromkeys(("volume", "vol"), "volume"),
    **dict.fromkeys(("pallets", "pallet"), "pallets"),
    **dict.fromkeys(("parcels", "packages"), "parcels"),
    **dict.fromkeys(("pieces", "pcs"), "pieces"),
    **{count: count for count in ("boxes", "cartons", "crates", "totes", "cages", "colli")},
}
LOAD_UNITS = {
    spelling: (measure, unit)
    for measure, units in {
        "weight": ("kg kgs kilos kilograms", "t tonnes tonne tons", "lb lbs pounds", "g grams"),
        "volume": ("m3 cbm", "l litres liters", "ft3 cuft"),
    }.items()
    for unit, *others in map(str.split, units)
    for spelling in (unit, *others)
}
_WORD = re.compile(r"[^\W_]+")
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=\d)(?=[A-Z][a-z])|(?<=[a-zA-Z]{3})(?=\d)")
_LIMITS = frozenset(("capacity", "payload", "max", "maximum"))
_FILLERS = frozenset(
    "vehicle van truck order shipment total gross in of number num count value limit 1".split()  # noqa: SIM905
)


@dataclass(frozen=True)
class Column:
    """One of our columns, and the headers that it may go by."""

    name: str
    aliases: tuple[str, ...] = ()
    """The likeliest first. Letter case, spacing, punctuation and a unit at the end do not count."""
    required: bool = False
    is_amount: bool = False
    """It stands for a column in each measure, such as weight and volume."""
    is_ours: bool = False
    """We wrote it, so its own name comes before the header that the user's tables have for it."""

    def goes_by(self, name: str) -> bool:
        return plain(name) in map(plain, (self.name, *self.aliases))


def _column(names: str, required: bool = False) -> Column:
    name, *aliases = names.split()
    return Column(name, tuple(aliases), required)


ROUTE_ID = _column(
    "route_id route route_no route_number route_name route_code tour_id tour trip_id trip trip_no "
    "trip_number run_id run round"
)
VEHICLE = _column("vehicle vehicle_id vehicle_name van van_id truck truck_id")
DRIVER = _column("driver driver_id driver_name courier courier_id")
DEPOT = _column("depot depot_id depot_name depot_code station station_code warehouse hub")
DATE = _column("date route_date delivery_date service_date plan_date day")
_DEPARTURE = _column("departure departure_time depart route_start route_departure departs")
_EQUIPMENT = (
    DRIVER,
    Column("capacity", is_amount=True),
    _column("shift_start available_from"),
    _column("shift_end available_until available_to"),
)

ORDERS = (
    _column(
        "stop_id stop stop_name stop_code location_id customer_id customer_no customer_number customer "
        "location id order_id address name label order_no order_number",
        required=True,
    ),
    _column("lat latitude stop_lat gps_lat"),
    _column("lng lon longitude long stop_lng stop_lon gps_lng gps_lon"),
    _column("coordinates coords lat_lng lat_lon lat_long latitude_longitude gps"),
    _column("type stop_type location_type kind order_type task_type job_type"),
    _column("is_depot"),
    DEPOT,
    DATE,
    _column("zone zone_id zone_name zone_code"),
    _column(
        "window_start time_window_start tw_start window_from window_open window_opens time_from "
        "earliest earliest_time earliest_arrival ready_time not_before"
    ),
    _column(
        "window_end time_window_end tw_end window_to window_close window_closes time_to "
        "latest latest_time latest_arrival due_time deadline not_after"
    ),
    _column("window time_window delivery_window time_slot"),
    _column("service_time service service_duration stop_duration dwell_time dwell duration"),
    _column("pin pinned"),
    _column("required_vehicle required_van required_truck required_driver assigned_vehicle assigned_to"),
    _column("skills skill required_skills required_skill skills_required needs_skills"),
    _column("priority order_priority prio"),
    _column("shipment shipment_id"),
    Column("demand", is_amount=True),
)
"""Stops that have no vehicle yet."""

STOPS = (
    ROUTE_ID,
    VEHICLE,
    _column("route_trip trip trip_no trip_number"),
    *ORDERS,
    *_EQUIPMENT,
    _DEPARTURE,
    _column("sequence actual_sequence seq stop_sequence sequence_no sequence_number stop_order visit_order"),
)
HISTORY = (
    *STOPS,
    _column(
        "arrival arrival_time actual_arrival arrived arrived_at delivered_at delivery_time timestamp time"
    ),
    _column("planned_sequence planned_seq planned_order plan_sequence"),
    _column("rating route_score route_rating"),
)
PLAN = (
    *(replace(column, is_ours=column.name == "sequence") for column in STOPS),
    *(
        Column(name, is_ours=True)
        for name in ("arrival", "confidence", "flag", "note", "route_km", "break_at")
    ),
)
ROUTE_LAYOUT = ("sequence", "arrival", "lateness_minutes", "confidence", "flag")
_WHO_GOES_WHERE = ("date", "vehicle", "sequence", "stop", "lat", "lon")
FLEET_LAYOUT = (*_WHO_GOES_WHERE, "demand", "load", "km", "arrival", "note")
"""A plan's columns that always have their names: an input's column of the same name gives way.

Each layout also gets the other's columns, but those give way to an input's.
"""

OCCASIONAL = (
    "eta_from",
    "eta_to",
    "break_at",
    "break_minutes",
    "aboard",
    "done",
    "change",
    "as_of",
    "without",
    "still_aboard",
    "vehicle_rules",
    "planned_with",
)
"""A plan has these only if they say something, or if an input's column would otherwise pass for one."""
_FIGURES = "route_hours|back|eta_from|eta_to|reason|break_at|break_minutes|(load|aboard)(_\\w+)?"
_STATE = "vehicle_rules|planned_with|without|still_aboard|change|done|as_of"
_SET_APART = re.compile("(input_)+(load|demand|arrival)")
_ADDED = re.compile(rf"(plan_)*({_FIGURES}|{_STATE})|{_SET_APART.pattern}")
_GAINED = re.compile(
    rf"(plan_)*(?P<name>{_FIGURES}|{_STATE}|wait_minutes|lateness_minutes|km|route_km|confidence|flag|note"
    "|vehicle|driver|depot)"
)

VEHICLE_RULES = (
    _column("skills skill capabilities"),
    _column("start_lat start_latitude"),
    _column("start_lng start_lon start_long start_longitude"),
    _column("end_lat end_latitude"),
    _column("end_lng end_lon end_long end_longitude"),
    _column("open_end"),
    _column("trips max_trips"),
    _column("reload_minutes reload reload_time reload_duration"),
    _column("max_stops maximum_stops max_tasks max_drops"),
    _column("max_hours maximum_hours max_duration max_working_hours"),
    _column("max_km maximum_km max_kilometres max_kilometers max_distance_km range_km"),
    _column("break_window lunch_window"),
    _column("break_minutes break_duration break_length lunch_minutes"),
)
VEHICLES = (
    replace(VEHICLE, aliases=(*VEHICLE.aliases, "name", "id", "route_id", "route", "tour")),
    DATE,
    DEPOT,
    *_EQUIPMENT,
    _DEPARTURE,
    *VEHICLE_RULES,
)
MATRIX = (
    _column("from from_id from_stop from_stop_id origin origin_id source"),
    _column("to to_id to_stop to_stop_id destination destination_id target"),
    _column("travel_time seconds minutes hours drive_time duration time travel"),
    _column("km distance_km kilometres kilometers"),
    replace(ROUTE_ID, aliases=(*ROUTE_ID.aliases, "vehicle", *VEHICLE.aliases, "driver")),
    DEPOT,
    DATE,
)


def match(
    headers: Sequence[str], columns: Sequence[Column], named: Mapping[str, str]
) -> dict[str, list[int]]:
    """For each column that is there, the headers that fit it best. Headers `named` by the user come first."""
    spellings = [_spellings(header) for header in headers]
    free = dict(enumerate(headers))
    found: dict[str, list[int]] = {}
    single = [column for column in columns if not column.is_amount]
    wishes = [(column.name, column.name) for column in single if column.is_ours]
    wishes += (given := named_for(single, named)).items()
    wishes += [(column.name, column.name) for column in single]
    wishes += [(column.name, alias) for column in single for alias in column.aliases]
    spelled = set(chain(*spellings))
    for name, wanted in ((name, wanted) for name, wish in wishes if (wanted := plain(wish)) in spelled):
        if name == "lng" and "lat" in found and plain(given.get("lat", "")) == wanted:
            found.setdefault(name, found["lat"])  # One cell holds both.
        if name not in found and (fitting := [place for place in free if wanted in spellings[place]]):
            found[name] = [place for place in fitting if spellings[place][0] == wanted] or fitting
            free = {place: header for place, header in free.items() if place not in found[name]}
    if "stop_id" not in found and (placed := found.get("lat") or found.get("coordinates")):
        found["stop_id"] = placed[:1]  # Stops without ids go by their places.
    free = {place: header for place, header in free.items() if not is_from_plan(header, headers)}
    return _amounts(free, [column.name for column in columns if column.is_amount], named) | found


def is_from_plan(header: str, headers: Sequence[str]) -> bool:
    """Whether we added this column to a plan, where loads are running sums and hours are no limits."""
    is_users = header.startswith("load") and (f"plan_{header}" in headers or header[5:] in LOAD_UNITS)
    if is_users or not _ADDED.fullmatch(header):
        return False
    return "route_km" in headers or has_fleet_layout(headers)


def has_fleet_layout(headers: Iterable[str]) -> bool:
    return set(FLEET_LAYOUT).issubset(headers)


def plan_headers(headers: Sequence[str]) -> dict[str, str]:
    """The header of each column that we gave a plan. Some gave way to an input's, as `plan_km` to `km`."""
    is_fleet = has_fleet_layout(headers)
    layout = FLEET_LAYOUT if is_fleet else ROUTE_LAYOUT
    if not set(layout) <= set(headers):
        return {name: name for name in layout if name in headers}
    gained = {found["name"]: own for own in sorted(headers, key=len) if (found := _GAINED.fullmatch(own))}
    theirs = {
        name for name, own in gained.items() if name.startswith("load_") and not is_from_plan(own, headers)
    }
    theirs |= set() if is_fleet else {"driver", "depot"}
    # We add these two only where the input lacks them, and then among our last columns.
    first = headers.index(gained.get("wait_minutes", "note") if is_fleet else "flag")
    theirs |= {
        name for name in ("vehicle", "depot") if name in gained and headers.index(gained[name]) < first
    }
    return {name: own for name, own in gained.items() if name not in theirs} | {name: name for name in layout}


def with_plan_spellings(headers: list[str]) -> list[str]:
    """Give a plan's own columns their names again, if their case or spacing has been changed.

    An input's `Done` is not our `done`, so beyond the layout only the columns from `wait_minutes` on count.
    """
    if not any(plain(header).endswith("routekm") for header in headers):
        return headers
    names = ["_".join(words_in(header)) for header in headers]
    layout = next((own for own in (FLEET_LAYOUT, ROUTE_LAYOUT) if set(own) <= set(names)), None)
    gained = {found["name"]: names.index(own) for own in names if (found := _GAINED.fullmatch(own))}
    if not layout or "route_km" not in gained:
        return headers
    if {*layout, names[gained["route_km"]]} <= set(headers):
        return headers
    first = min(gained.get("wait_minutes", 0), gained["route_km"])
    ours = {*layout, *filter(_GAINED.fullmatch, names[first:]), *filter(_SET_APART.fullmatch, names)}
    restored = list(headers)
    for name in ours.difference(headers):
        restored[names.index(name)] = name
    return restored


def named_for(columns: Sequence[Column], named: Mapping[str, str]) -> dict[str, str]:
    """The user's headers for these columns, which they may have called by any of their names."""
    by_alias = {column.name: named[name] for column in columns for name in named if column.goes_by(name)}
    return by_alias | {column.name: named[column.name] for column in columns if column.name in named}


class AmountHeader(NamedTuple):
    kind: str
    """'demand' or 'capacity'."""
    measure: str
    """Such as 'weight'. Blank if the header does not say."""
    unit: str


@lru_cache(4096)
def amount_in(header: str) -> AmountHeader | None:
    """'Payload (kg)' is a capacity in weight. None if the header names no load."""
    words = words_in(re.sub(r"[(\[].*", "", header))
    bracketed = re.search(r"[(\[](.*)", header)
    unit = plain(bracketed[1]) if bracketed else words.pop() if words and words[-1] in LOAD_UNITS else ""
    kind = "demand" if _LIMITS.isdisjoint(words) else "capacity"
    named = [word for word in words if word not in _LIMITS and word not in _FILLERS]
    by_unit, unit = LOAD_UNITS.get(unit) or (MEASURES.get(unit, ""), unit.removesuffix("s"))
    is_open = "capacity" in words  # It may be in any measure, as in 'capacity_kegs'.
    is_numbered = not {"load", "demand"}.isdisjoint(words)
    own = {word: word for word in named if is_open or (is_numbered and word.isdigit())}
    measures = {(own | MEASURES).get(word) for word in named} - {""}
    says_load = named or {"capacity", "payload"} & set(words) or (by_unit and (kind != "demand" or not words))
    if None in measures or len(measures) > 1 or not says_load:
        return None
    return AmountHeader(kind, next(filter(None, measures), by_unit), unit)


def _amounts(
    headers: Mapping[int, str], kinds: Collection[str], named: Mapping[str, str]
) -> dict[str, list[int]]:
    """The columns of loads, under names such as 'demand.weight', which the user may have given too."""
    names = {plain(header): name for name, header in named.items()}
    guessed: dict[str, list[int]] = {}
    given: dict[str, list[int]] = {}
    for place, header in headers.items():
        amount = amount_in(names.get(plain(header), header))
        if amount and amount.kind in kinds:
            found = given if plain(header) in names else guessed
            found.setdefault(amount_column(amount.kind, amount.measure), []).append(place)
    return guessed | given


def amount_column(kind: str, measure: str) -> str:
    """Our name for a column of loads: 'demand.weight', or 'demand' where the measure has no name."""
    return f"{kind}.{measure}" if measure else kind


def load_unit_in(header: str) -> str:
    """'Gewicht_kg' gives 'kg'. Blank if the header names no unit."""
    if (amount := amount_in(header) or amount_in("load " + header[header.find("(") :])) and amount.unit:
        return amount.unit
    return next((LOAD_UNITS[word][1] for word in words_in(header)[1:] if word in LOAD_UNITS), "")


def unit_in(header: str) -> str | None:
    """'Service (min)' gives 'minutes'."""
    words = words_in(header)
    return _UNITS.get(words[-1]) if words else None


@lru_cache(4096)
def plain(text: str) -> str:
    """The text without case, accents, spacing or punctuation."""
    return "".join(words_in(text))


@lru_cache(4096)
def _spellings(header: str) -> tuple[str, ...]:
    bare = re.sub(r"[(\[].*", "", header, flags=re.DOTALL)
    without_unit = "".join(words_in(bare)[:-1]) if unit_in(bare) else plain(bare)
    if unit_in(bare) and without_unit == "route":  # A plan's `route_hours` is no id.
        return (plain(header),)
    return plain(header), plain(bare), without_unit


def words_in(text: str) -> list[str]:
    if not text.isascii():
        text = "".join(filterfalse(unicodedata.combining, unicodedata.normalize("NFKD", text)))
    return _WORD.findall(_WORD_BREAK.sub(" ", text).casefold())
