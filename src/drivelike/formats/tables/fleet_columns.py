"""The columns of a fleet's tables, and the other names that exports give them."""

from dataclasses import replace

from drivelike.formats.tables.headers import LAT, LNG, Column
from drivelike.formats.tables.route_columns import HISTORY_COLUMNS

_SHARED = {column.name: column for column in HISTORY_COLUMNS}
_DATE = replace(_SHARED["date"], aliases=(*_SHARED["date"].aliases, "day"))
_VEHICLE_NAMES = "vehicle_id vehicle_name van van_id truck truck_id driver driver_id route_id route tour"
_VEHICLE = Column("vehicle", tuple(_VEHICLE_NAMES.split()), required=True)
_EQUIPMENT = (
    Column("capacity", ("vehicle_capacity", "max_load", "payload")),
    Column("shift_start", ("available_from", "departure", "departure_time")),
    Column("shift_end", ("available_until", "available_to")),
)
_STOP = (
    *(_SHARED[name] for name in ("stop_id", "type", "window_start", "window_end", "window", "service_time")),
    replace(LAT, required=False),
    replace(LNG, required=False),
    Column("demand", ("quantity", "qty", "load", "weight", "volume", "pallets", "parcels"), is_amount=True),
)

STOPS = (*_STOP, _DATE)
HISTORY = (
    *_STOP,
    replace(_DATE, required=True),
    _VEHICLE,
    _SHARED["sequence"],
    _SHARED["arrival"],
    *_EQUIPMENT,
)
VEHICLES = (replace(_VEHICLE, aliases=(*_VEHICLE.aliases, "name", "id")), _DATE, *_EQUIPMENT)
DISTANCES = (
    Column("from", ("origin", "from_stop", "from_id"), required=True),
    Column("to", ("destination", "to_stop", "to_id"), required=True),
    Column("km", ("distance_km", "kilometres", "kilometers"), required=True),
    Column("travel_time", ("minutes", "seconds", "time", "duration")),
)
