"""The columns of every table, and what else people call them."""

from dataclasses import replace

from drivelike.io.tables.headers import Column


def _column(names: str, required: bool = False) -> Column:
    name, *aliases = names.split()
    return Column(name, tuple(aliases), required)


ROUTE_ID = _column(
    "route_id route route_no route_number route_name route_code tour_id tour trip_id trip run_id run round"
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
        "location id order_id address name",
        required=True,
    ),
    _column("lat latitude stop_lat gps_lat"),
    _column("lng lon longitude long stop_lng stop_lon gps_lng gps_lon"),
    _column("type stop_type location_type kind"),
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
    Column("demand", is_amount=True),
)
"""Stops that have no vehicle yet."""

STOPS = (
    ROUTE_ID,
    VEHICLE,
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
    *(Column(name, is_ours=True) for name in ("arrival", "confidence", "flag", "note", "route_km")),
)
ROUTE_LAYOUT = ("sequence", "arrival", "lateness_minutes", "confidence", "flag")
FLEET_LAYOUT = (
    "date",
    "vehicle",
    "sequence",
    "stop",
    "lat",
    "lon",
    "demand",
    "load",
    "km",
    "arrival",
    "note",
)
"""A plan's columns that always have their names: an input's column of the same name gives way.

Each layout also gets the other's columns, but those give way to an input's.
"""

VEHICLES = (
    replace(VEHICLE, aliases=(*VEHICLE.aliases, "name", "id", "route_id", "route", "tour")),
    DATE,
    DEPOT,
    *_EQUIPMENT,
    _DEPARTURE,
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
