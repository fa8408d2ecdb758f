"""VROOM's problem and answer, key by key. Times are seconds, and distances are metres."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

LAST_SECOND = 2**32 - 1

type Id = Annotated[int, Meta(ge=0)]
type Whole = Annotated[int, Meta(ge=0, le=LAST_SECOND)]
type Amounts = tuple[Annotated[int, Meta(ge=0, le=2**63 - 1)], ...]
type Priority = Annotated[int, Meta(ge=0, le=100)]
type Location = Annotated[tuple[float, float], Meta(description="Longitude and latitude")]
type TimeWindow = Annotated[
    tuple[Whole, Whole], Meta(description="The earliest and the latest start, from zero or as Unix stamps")
]
type TimeWindows = Annotated[tuple[TimeWindow, ...], Meta(min_length=1, max_length=100)]
type Square = list[list[Whole]]
type TaskType = Literal["job", "pickup", "delivery"]
type StepType = Literal["start", "job", "pickup", "delivery", "break", "end"]

ANY_TIME = (0, LAST_SECOND)


class _Input(Struct, frozen=True, forbid_unknown_fields=True):
    """A key that we do not know might change the plan, so it is refused."""


class Task(_Input, frozen=True):
    """A stop to make, such as either end of a shipment."""

    id: Id
    description: str = ""
    location: Location | None = None
    location_index: Id | None = None
    setup: Whole = 0
    service: Whole = 0
    time_windows: TimeWindows = (ANY_TIME,)


class Job(Task, frozen=True):
    """A stop whose delivery comes from the vehicle's start, and whose pickup goes to its end."""

    delivery: Amounts | None = None
    pickup: Amounts | None = None
    amount: Amounts | None = None
    skills: frozenset[Id] | None = None
    priority: Priority | None = None


class Shipment(_Input, frozen=True):
    """Goods that one vehicle takes from a pickup to a delivery."""

    pickup: Task
    delivery: Task
    amount: Amounts | None = None
    skills: frozenset[Id] | None = None
    priority: Priority | None = None


class Break(_Input, frozen=True):
    """A vehicle takes all of its breaks, in the order of their list."""

    id: Id
    description: str = ""
    service: Whole = 0
    time_windows: TimeWindows = (ANY_TIME,)


class Costs(_Input, frozen=True):
    """For going out at all, for each hour of driving, and for each kilometre."""

    fixed: Whole = 0
    per_hour: Whole = 3600
    per_km: Whole = 0
    per_task_hour: Literal[0] = 0


class VehicleStep(_Input, frozen=True):
    """A step of the route that the search starts from."""

    type: StepType
    id: Id | None = None


class Vehicle(_Input, frozen=True):
    """It needs a start, an end, or both."""

    id: Id
    description: str = ""
    profile: str = "car"
    type: str = ""
    start: Location | None = None
    start_index: Id | None = None
    end: Location | None = None
    end_index: Id | None = None
    capacity: Amounts | None = None
    skills: frozenset[Id] | None = None
    time_window: TimeWindow = ANY_TIME
    breaks: Annotated[tuple[Break, ...], Meta(max_length=20)] = ()
    speed_factor: Annotated[float, Meta(ge=0.01, le=5)] = 1.0
    max_tasks: Whole | None = None
    max_travel_time: Whole | None = None
    max_distance: Whole | None = None
    costs: Costs = Costs()
    steps: tuple[VehicleStep, ...] = ()


class Matrices(_Input, frozen=True):
    """One profile's legs, from the `location_index` of the row to that of the column."""

    durations: Square
    distances: Square | None = None
    costs: Square | None = None


class Options(_Input, frozen=True):
    """`g` asks for distances and geometry. `t` and `x` tune VROOM's own search, and mean nothing here."""

    g: bool = False
    c: bool = False
    t: int | None = None
    x: int | None = None


class Problem(_Input, frozen=True):
    """A day to plan. Without matrices, every task and vehicle needs coordinates."""

    vehicles: Annotated[tuple[Vehicle, ...], Meta(min_length=1)]
    jobs: tuple[Job, ...] = ()
    shipments: tuple[Shipment, ...] = ()
    matrices: dict[str, Matrices] = field(default_factory=dict)
    matrix: Square | None = None
    options: Options = Options()


class _Output(Struct, kw_only=True, omit_defaults=True):
    """A key that does not apply is left out."""


class Violation(_Output):
    """A rule that is broken. No plan of ours has one."""

    cause: str


class Unassigned(_Output, kw_only=True):
    """A task that is on no route. `reason`, which VROOM lacks, says what stands in its way."""

    id: int
    type: TaskType
    description: str | None = None
    location: Location | None = None
    location_index: int | None = None
    reason: str


class Step(_Output, kw_only=True):
    """`arrival` is before any waiting, `duration` and `distance` are so far, and `load` is after it."""

    type: StepType
    id: int | None = None
    job: int | None = None
    description: str | None = None
    location: Location | None = None
    location_index: int | None = None
    arrival: int
    duration: int
    distance: int | None = None
    setup: int
    service: int
    waiting_time: int
    load: list[int] | None = None
    violations: list[Violation]


class Totals(_Output, kw_only=True):
    """`duration` is the driving alone. `amount` repeats `delivery`, for older clients."""

    cost: int
    duration: int
    distance: int | None = None
    setup: int
    service: int
    waiting_time: int
    priority: int
    amount: list[int] | None = None
    delivery: list[int] | None = None
    pickup: list[int] | None = None
    violations: list[Violation]


class Route(Totals, kw_only=True):
    """A vehicle that goes out. `geometry` is an encoded polyline, straight from step to step."""

    vehicle: int
    description: str | None = None
    steps: list[Step]
    geometry: str | None = None


class Summary(Totals, kw_only=True):
    """The totals of all routes, and how many routes and unassigned tasks there are."""

    routes: int
    unassigned: int


class Answer(_Output):
    """A plan. Each task is on one route, or unassigned."""

    code: Literal[0]
    summary: Summary
    unassigned: list[Unassigned]
    routes: list[Route]
