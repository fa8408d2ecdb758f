"""Every setting, in the shape of the TOML file that holds them."""

import datetime
import re
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAliasType, get_args

import msgspec
from msgspec import Meta
from msgspec.structs import FieldInfo

from drivelike.errors import InputError

_LARGEST = 1e15  # Keeps out TOML's `inf`.
_MAX_NESTING = 16
_TOML_TEXT = re.compile(r""""(?:\\.|[^"\\\n])*+"|'[^'\n]*'|#.*""")

type Count = Annotated[int, Meta(ge=1)]
type Positive = Annotated[float, Meta(gt=0, le=_LARGEST)]
type NonNegative = Annotated[float, Meta(ge=0, le=_LARGEST)]
type Share = Annotated[float, Meta(ge=0, le=1)]


type MethodName = Literal["context", "inverse", "markov", "shortest"]
type SolverName = Literal["numba", "gurobi", "cp-sat", "ortools"]
type FleetMethod = Literal["precedent", "markov", "inverse", "distance"]
type FeatureGroup = Literal["travel", "ids", "id_patterns", "history_by_id", "history_by_place", "theta"]
type Weighting = Literal[
    "uniform",
    "time",
    "time-squared",
    "exponential",
    "exponential-per-stop",
    "similarity",
    "similarity-squared",
]


type DurationUnit = Literal["seconds", "minutes", "hours"]
type TimeUnit = Literal["hhmm", "days", "hours", "minutes", "seconds"]
"""What a bare number in a column of times is: a clock's digits, or a count since midnight."""
type Place = tuple[Annotated[float, Meta(ge=-90, le=90)], Annotated[float, Meta(ge=-180, le=180)]]
"""Latitude and longitude."""


_THESIS_STEPS = {"projected": 0.01, "exponentiated": 0.3}


def literal_values(literal: TypeAliasType) -> tuple[Any, ...]:
    """The values that a `type` alias of a `Literal` allows."""
    return get_args(literal.__value__)


class Group(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Settings that check their own types and ranges, whether they come from TOML or from Python."""

    def __post_init__(self) -> None:
        for field in _fields(type(self)):
            try:
                value = msgspec.convert(getattr(self, field.name), field.type)
            except msgspec.ValidationError as error:
                raise InputError(f"setting '{field.name}': {error}") from error
            msgspec.structs.force_setattr(self, field.name, value)


@cache
def _fields(group: type[Group]) -> tuple[FieldInfo, ...]:
    return msgspec.structs.fields(group)


class ContextSettings(Group, frozen=True):
    """The size and training of the networks of the method 'context'."""

    networks: Count | None = None
    """Averaged. By default from four on a short history to one on a long one."""
    epochs: Count = 12
    """At most: training stops sooner once held-out days gain no more."""
    width: Annotated[int, Meta(ge=4, le=512)] = 32
    blocks: Annotated[int, Meta(ge=0, le=9)] = 2
    without: tuple[FeatureGroup, ...] = ()
    """Features to train without, to see what they are worth."""


class InverseSettings(Group, frozen=True):
    """Inverse optimization of zone weights. The defaults are the thesis's."""

    epochs: Count = 50
    update: Literal["projected", "exponentiated"] = "projected"
    step: Positive | None = None
    """η₁, the first step. Iteration p takes η₁/√p."""
    margin: NonNegative = 0.0
    """γ of the generalized suboptimality loss; the thesis tries 0.01."""
    zone_penalty: Positive = 1000.0
    """M, in seconds: what it costs to leave a zone out of turn."""

    @property
    def first_step(self) -> float:
        return self.step or _THESIS_STEPS[self.update]


class MarkovSettings(Group, frozen=True):
    """The Markov model, over zones and over a fleet's stops."""

    alpha: Positive = 0.01
    """Laplace smoothing: what every transition counts before any is seen."""
    beta: Share = 0.5
    """The weight of learned probabilities. The rest goes to those from distance."""
    weighting: Weighting = "similarity-squared"
    by_weekday: bool = False
    """Whether only past days on the same weekday count."""
    decay: Annotated[float, Meta(gt=0, lt=1)] = 0.3
    """In the exponential weightings, what a day or visit counts relative to the next."""
    distance_unit_km: Positive | None = None
    """In the softmax of negative distance; by default, the mean distance to a nearest neighbour."""


class FleetSettings(Group, frozen=True):
    """How stops are shared out over vehicles."""

    method: FleetMethod = "precedent"
    beta: Share | None = None
    """From 0, the fewest kilometres, to 1, the most like history. Each method has its own default."""
    nearby_km: NonNegative | None = None
    """How far a new address looks for a past stop; by default, twice the usual way to a neighbour."""

    depot_id: str | None = None
    """The depot's stop id, if the tables do not make it plain."""
    use_all: bool = True
    """Whether every vehicle goes out, rather than as many as suit."""
    overload_percent: NonNegative = 0.0
    speed_kmh: Positive | None = None
    """One speed for every leg without a given time, in place of those that history shows."""

    iterations: Count | None = None
    """Of the search for one day; by default 1,000, and 10 more for each stop."""
    time_limit: Positive = 600.0
    """Seconds for one day."""

    inverse_days: Count = 7
    """How many of the latest days inverse optimization learns from."""
    inverse_epochs: Count = 10
    inverse_step: Positive = 1.0
    """η₁, in mean distances to a nearest neighbour."""


class TableSettings(Group, frozen=True):
    """How to read a user's tables."""

    columns: dict[str, str] = msgspec.field(default_factory=dict)
    """From our name for a column to the header that it has in the user's tables."""
    ignore: tuple[str, ...] = ()
    """Headers to carry through unread, although they look like one of our columns or like a constraint."""
    depot: Place | None = None
    """For routes without a depot row."""
    depots: dict[str, Place] = msgspec.field(default_factory=dict)
    """The same, by the name in the `depot` column."""
    departure: str | None = None
    """A time of day, for routes without one."""
    date: datetime.date | None = None
    """For a table without dates."""

    # Each of these six is asked for only when a table can be read in two ways.
    day_first: bool | None = None
    decimal: Literal[".", ","] | None = None
    duration_unit: DurationUnit | None = None
    time_unit: TimeUnit | None = None
    year: Annotated[int, Meta(ge=1970, lt=2199)] | None = None
    timezone: str | None = None

    sheet: str | None = None
    encoding: str | None = None
    """Of text files; by default, as their bytes show."""


class RoadSettings(Group, frozen=True):
    """Where travel times come from. By default they are estimated from coordinates."""

    matrix: str | None = None
    """The path of a table of travel times."""
    osrm: str | None = None
    valhalla: str | None = None
    """A routing server's address. There is no default, since the server sees every stop."""
    profile: str | None = None
    """The server's name for the vehicle; by default, its car."""
    max_pairs: Count = 2500
    """In one request. A server that refuses as many is asked for fewer."""
    timeout: Positive = 60.0
    """Seconds to wait for one answer."""
    snap_metres: Positive = 1000.0
    """A stop farther than this from any road is off the map."""
    service_seconds: NonNegative | None = None
    """At a stop without a service time; by default, as learned from arrival times."""
    time_factor: Annotated[float, Meta(ge=0.1, le=10)] | None = None
    """What a matrix's or a server's times are multiplied by; by default, likewise."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(given := [name for name in ("matrix", "osrm", "valhalla") if getattr(self, name)]) > 1:
            raise InputError(f"travel times can come from one place only, not {' and '.join(given)}")
        for address in (self.osrm, self.valhalla):
            if address is not None and not address.startswith(("http://", "https://")):
                raise InputError(f"{address!r} is no server address; write it like http://localhost:8002")


class ServeSettings(Group, frozen=True):
    """The size of the service, and its limits on requests."""

    workers: Count | None = None
    """Each plans one request at a time. By default there is one for each CPU, up to four."""
    queue: Annotated[int, Meta(ge=0)] = 32
    """How many requests may wait for a worker."""
    time_limit: Positive = 60.0
    """Seconds that a request may wait for a worker, and seconds that it may then take."""
    upload_seconds: Positive = 30.0
    """For a request's body to arrive."""
    max_megabytes: Positive = 32.0
    max_places: Count = 6000
    max_vehicles: Count = 200


class Settings(Group, frozen=True):
    """All settings. Making one with an unknown name or a value out of range raises `InputError`."""

    method: MethodName = "context"
    solver: SolverName = "numba"
    seed: Annotated[int, Meta(ge=0, lt=2**31)] = 0
    jobs: Count | None = None
    """Worker processes; by default, as many as the CPU quota allows."""
    scheduler: str | None = None
    """The address of a Dask scheduler, to work on its cluster."""
    repair_windows: bool = True
    show_price: bool = False
    """Whether each day is also planned for the fewest kilometres, to show what likeness costs."""
    time_budget: NonNegative = 3.5 * 3600
    """Seconds that apply may take before it hurries; rc-cli kills it after four hours."""

    context: ContextSettings = ContextSettings()
    inverse: InverseSettings = InverseSettings()
    markov: MarkovSettings = MarkovSettings()
    fleet: FleetSettings = FleetSettings()
    tables: TableSettings = TableSettings()
    roads: RoadSettings = RoadSettings()
    serve: ServeSettings = ServeSettings()


def read_settings(path: Path | str) -> Settings:
    """Read a TOML file of settings.

    Raises:
        InputError: If it is unreadable, or holds an unknown name or a value out of range.
    """
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
        if _nesting(text) > _MAX_NESTING:
            raise InputError(f"it is nested deeper than the limit of {_MAX_NESTING} levels")
        return msgspec.toml.decode(text, type=Settings)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, RecursionError, InputError) as error:
        raise InputError(f"{path}: {error}") from error


def _nesting(toml: str) -> int:
    """How deep the text nests. Brackets cost the parser its stack, and dotted keys quadratic time."""
    bare = _TOML_TEXT.sub("", toml)
    depths = accumulate(1 if bracket in "[{" else -1 for bracket in re.findall(r"[][{}]", bare))
    return max(*depths, *(key.count(".") for key in re.split(r"[\n=,]", bare)), 0)
