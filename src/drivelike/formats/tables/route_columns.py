"""The columns of a table of routes, and what else people call them."""

from dataclasses import replace

from drivelike.formats.tables.headers import LAT, LNG, Column


def _column(names: str, required: bool = False) -> Column:
    name, *aliases = names.split()
    return Column(name, tuple(aliases), required)


ROUTE_ID = _column(
    "route_id route route_no route_number route_name route_code tour_id tour trip_id trip run_id run round "
    "vehicle_id vehicle van truck driver_id driver",
    required=True,
)
DEPOT = _column("depot depot_id depot_name depot_code station station_code warehouse hub")
DATE = _column("date route_date delivery_date service_date plan_date")

STOP_COLUMNS = (
    ROUTE_ID,
    _column(
        "stop_id stop stop_name stop_code location_id customer_id customer_no customer_number customer "
        "location id order_id address name",
        required=True,
    ),
    LAT,
    LNG,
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
    _column("departure departure_time depart route_start route_departure departs"),
    _column("pin pinned"),
    _column("sequence actual_sequence seq stop_sequence sequence_no sequence_number stop_order visit_order"),
)

HISTORY_COLUMNS = (
    *STOP_COLUMNS,
    _column(
        "arrival arrival_time actual_arrival arrived arrived_at delivered_at delivery_time timestamp time"
    ),
    _column("planned_sequence planned_seq planned_order plan_sequence"),
    _column("rating route_score route_rating"),
)

PLAN_COLUMNS = (
    *(replace(column, is_ours=column.name == "sequence") for column in STOP_COLUMNS),
    *(Column(name, is_ours=True) for name in ("arrival", "lateness_minutes", "confidence", "flag")),
)

FROM = _column("from from_id from_stop from_stop_id origin origin_id source")
TO = _column("to to_id to_stop to_stop_id destination destination_id target")
TRAVEL_TIME = _column("travel_time seconds minutes hours drive_time duration time travel")
