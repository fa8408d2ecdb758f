"""The requests and answers of our own calls. A row's keys are the columns of the manual's tables."""

import datetime
from typing import Annotated

from msgspec import Meta, Struct

type Rows[Row] = Annotated[list[Row], Meta(min_length=1)]
type Name = str | int
type Time = Annotated[str, Meta(examples=["08:30", "2025-03-17T08:30:00"])]
type Window = Annotated[str, Meta(examples=["08:00-10:00", "08:00-10:00, 18:00-20:00"])]
type Skills = Annotated[str, Meta(examples=["cold, lift"])]
type Cell = str | bool | int | float | None
type PlanRow = Annotated[
    dict[str, Cell],
    Meta(
        description="A row of the table that the commands write, with the columns that were sent",
        examples=[{"vehicle": "Van 1", "sequence": 1, "stop": "Bakery", "arrival": "08:09:00"}],
    ),
]


class _Input(Struct, forbid_unknown_fields=True, omit_defaults=True):
    """A key that we do not know might be a rule, so it is refused."""


class Order(_Input):
    """A stop that has no vehicle yet, or with the type 'depot', the depot."""

    stop_id: Name | None = None
    stop: Annotated[Name, Meta(description="Another name for stop_id")] | None = None
    lat: float | None = None
    lng: float | None = None
    address: str | None = None
    type: Annotated[str, Meta(examples=["depot", "pickup", "dropoff", "end"])] | None = None
    date: datetime.date | None = None
    depot: Name | None = None
    zone: Name | None = None
    window: Window | None = None
    window_start: Time | None = None
    window_end: Time | None = None
    service_seconds: float | None = None
    pin: Annotated[str, Meta(examples=["first", "last"])] | None = None
    required_vehicle: Name | None = None
    skills: Skills | None = None
    priority: float | None = None
    shipment: Name | None = None
    demand: float | None = None
    weight: float | None = None
    volume: float | None = None
    pallets: float | None = None
    parcels: float | None = None


class Stop(Order):
    """A stop that has its route."""

    route_id: Name | None = None
    vehicle: Name | None = None
    driver: Name | None = None
    departure: Time | None = None


class Visit(Stop):
    """A stop as it was driven. It needs its `sequence` or its `arrival`."""

    sequence: int | None = None
    arrival: Time | None = None
    rating: Annotated[str, Meta(examples=["High", "Medium", "Low"])] | None = None


class Shift(_Input):
    """A vehicle, with its rules for a day."""

    vehicle: Name
    driver: Name | None = None
    date: datetime.date | None = None
    depot: Name | None = None
    shift_start: Time | None = None
    shift_end: Time | None = None
    capacity: float | None = None
    capacity_weight: float | None = None
    capacity_volume: float | None = None
    capacity_pallets: float | None = None
    capacity_parcels: float | None = None
    skills: Skills | None = None
    start_lat: float | None = None
    start_lng: float | None = None
    end_lat: float | None = None
    end_lng: float | None = None
    open_end: bool | None = None
    trips: int | None = None
    reload_minutes: float | None = None
    break_minutes: float | None = None
    break_window: Window | None = None
    max_stops: int | None = None
    max_hours: float | None = None
    max_km: float | None = None


class PlanRequest(_Input):
    """Either `orders` to share out, as `fleet plan` does, or `stops` to put in order, as `apply` does."""

    orders: Rows[Order] | None = None
    stops: Rows[Stop] | None = None
    vehicles: Rows[Shift] | None = None
    capacity: float | None = None


class Move(_Input):
    """A stop that is to go to this vehicle: `after` that stop, first for "", or where its driver would."""

    stop: Name
    vehicle: Name
    after: Name | None = None


class ReplanRequest(_Input):
    """The `plan` of an earlier answer, and what has changed, as for `drivelike replan`."""

    plan: Rows[PlanRow]
    vehicles: Rows[Shift] | None = None
    capacity: float | None = None
    add: tuple[Order, ...] = ()
    cancel: tuple[Name, ...] = ()
    without: tuple[Name, ...] = ()
    move: tuple[Move, ...] = ()
    done: tuple[Visit, ...] = ()
    now: Time | None = None


class RoutesRequest(_Input):
    """Driven routes to learn from, as for `drivelike update`."""

    visits: Rows[Visit]
    vehicles: Rows[Shift] | None = None
    capacity: float | None = None
    force: bool = False


class Noted(Struct, kw_only=True):
    """`notices` are what the command would have printed."""

    notices: list[str] = []


class LeftOut(Struct):
    """A stop that is on no route. It is in the plan too, without a vehicle."""

    date: datetime.date | None
    depot: str
    stop: str
    reason: str


class Planned(Noted):
    """A plan in driving order, which can be sent to /replan as it is."""

    plan: list[PlanRow]
    unassigned: list[LeftOut]


class Changed(Struct):
    """A stop that is not where the earlier plan had it. `source` had it, and `target` has it now."""

    date: datetime.date | None
    depot: str
    stop: str
    kind: Annotated[str, Meta(examples=["added", "cancelled", "moved", "reordered", "unassigned"])]
    source: str | None
    target: str | None


class Replanned(Planned):
    """The new plan, likewise, and how it differs."""

    changes: list[Changed]


class Learned(Noted):
    """The model is saved, and now holds this many routes."""

    routes: int
