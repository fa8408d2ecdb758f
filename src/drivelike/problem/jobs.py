"""The stops to make, one by one and as arrays. Times are seconds after the midnight that starts the day."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import accumulate, chain, pairwise
from math import inf, nan
from numbers import Real
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from drivelike.arrays import UNKNOWN, Bools, Floats, Ints, Texts
from drivelike.errors import InputError

type Amount = float | Mapping[str, float]
"""One number, or one for each measure, as in `{"weight": 900, "pallets": 2}`."""
type Pin = Literal["", "first", "last", "end"]
"""A route that has a stop pinned to its "end" does not go on from there."""
type Window = tuple[float, float]
"""The earliest and the latest start."""

ANY_TIME = (-inf, inf)


class Job(NamedTuple):
    """One stop to make."""

    id: str
    lat: float = nan
    lng: float = nan
    demand: Amount = 0.0
    window: Window | Sequence[Window] = ANY_TIME
    """When service may start. Of several, any one will do."""
    service: float = nan
    """Seconds at the stop; by default, as history shows."""
    zone: str = ""
    vehicle: str = ""
    """The name of the one vehicle that may take it, if it is locked to one."""
    pin: Pin = ""
    skills: Iterable[str] = ()
    """What its vehicle must have."""
    priority: float = 0.0
    """When not all jobs fit, one goes before any number of lower ones."""
    pickup: bool = False
    """Whether its demand comes aboard here."""
    shipment: str = ""
    """Shared by a pickup and the job that its goods go to, on the same trip."""
    setup: float = 0.0
    """Seconds before its service, unless the vehicle is at that place already."""
    collects: Amount = 0.0
    """What comes aboard once its demand is dropped off, such as empties."""


def skill_set(skills: Iterable[str]) -> frozenset[str]:
    """Skills in the form in which they are compared, without case or spacing. One text may list several."""
    names = re.split("[,;|]", skills) if isinstance(skills, str) else map(str, skills)
    return frozenset(" ".join(name.casefold().split()) for name in names) - {""}


def merged(windows: Iterable[Window]) -> list[Window]:
    """The windows in order, with those that overlap as one."""
    found: list[Window] = []
    for opens, closes in sorted(windows):
        if found and opens <= found[-1][1]:
            found[-1] = found[-1][0], max(closes, found[-1][1])
        else:
            found.append((opens, closes))
    return found


def window_columns(choices: Sequence[Sequence[Window]]) -> dict[str, Floats]:
    """The `windows` and `closures` of jobs that each have these `merged` windows."""
    closures = np.full((len(choices), max(map(len, choices), default=1) - 1, 2), inf)
    for job, own in enumerate(choices):
        for gap, ((_, closes), (opens, _)) in enumerate(pairwise(own)):
            closures[job, gap] = closes, opens
    spans = np.array([(own[0][0], own[-1][1]) for own in choices], float).reshape(-1, 2)
    return {"windows": spans, "closures": closures}


def alternatives(window: Floats, closures: Floats) -> list[Window]:
    """One job's windows, from its row in each of those."""
    edges = [window[0], *closures[closures[:, 0] < inf].flat, window[1]]
    return [(float(opens), float(closes)) for opens, closes in zip(edges[::2], edges[1::2], strict=True)]


def _with_defaults(job: Job) -> Job:
    if not all(isinstance(own, Real | Mapping | None) for own in (job.demand, job.collects)):
        raise InputError(f"job {job.id!r}: a demand is a number, or a mapping such as {{'weight': 40}}")
    if not isinstance(job.priority, Real | None):
        raise InputError(f"job {job.id!r}: a priority is a number")
    unset = {name: own for name, own in Job._field_defaults.items() if getattr(job, name) is None}
    return job._replace(**unset)


def _windows_of(job: Job) -> list[Window]:
    try:
        windows = np.array(job.window, float).reshape(-1, 2)
    except ValueError, TypeError:
        raise InputError(f"job {job.id!r}: a window is two numbers of seconds, or a list of such") from None
    if len(windows) > 1 and not (windows[:, 0] <= windows[:, 1]).all():
        raise InputError(f"job {job.id!r} has a window that ends before it starts")
    return merged(map(tuple, windows.tolist())) or [ANY_TIME]


def _taken(column: NDArray[Any], rows: Ints) -> NDArray[Any]:
    """Some rows of a column. One that repeats a single value still takes no memory."""
    return column[: len(rows)] if not column.strides[0] and len(rows) <= len(column) else column.take(rows, 0)


@dataclass(frozen=True, eq=False)
class Jobs:
    """Jobs as arrays, with a row for each. The fields are those of `Job`."""

    ids: Texts
    coordinates: Floats
    windows: Floats
    """From the first opening to the last closing."""
    closures: Floats
    """The spans between a job's windows, by job and then in order. Those that it lacks are infinite."""
    service: Floats
    setups: Floats
    zones: Texts
    vehicles: Texts
    pins: Texts
    skills: Texts
    """Each is a `skill_set`."""
    priorities: Floats
    pickups: Bools
    shipments: Texts
    trips: Ints
    """On which of its vehicle's trips a locked job goes, from 1."""
    faults: Texts
    """Why a job cannot be ordered, where its reader saw a reason."""
    demands: Floats
    """A column for each of the `measures`."""
    collected: Floats
    """Likewise, or without columns if no job collects anything."""
    measures: tuple[str, ...]

    BLANKS: ClassVar[dict[str, Any]] = {
        "coordinates": np.full(2, nan),
        "windows": np.array([-inf, inf]),
        "closures": np.empty((0, 2)),
        "service": np.array(nan),
        "skills": np.array(frozenset(), object),
        "priorities": np.array(0.0),
        "setups": np.array(0.0),
        "collected": np.empty(0),
        "pickups": np.array(False),
        "trips": np.array(1),
        "demands": np.empty(0),
        **dict.fromkeys(("zones", "vehicles", "pins", "shipments", "faults"), np.array("", object)),
    }

    @classmethod
    def of(cls, jobs: Iterable[Job]) -> Jobs:
        if not (rows := list(map(_with_defaults, jobs))):
            return cls.from_columns(())
        ids, lat, lng, demands, _, service, zones, vehicles, pins, *rules = zip(*rows, strict=True)
        skills, priorities, pickups, shipments, setups, collects = rules
        named = [own if isinstance(own, Mapping) else {"": own} if own else {} for own in demands + collects]
        measures = tuple(dict.fromkeys(chain.from_iterable(named)))
        dropped, collected = np.split(
            np.array([[own.get(key, 0) for key in measures] for own in named], float), 2
        )
        return cls.from_columns(
            list(map(str, ids)),
            measures,
            coordinates=np.array([lat, lng], float).T,
            demands=dropped,
            collected=collected if collected.any() else collected[:, :0],
            setups=np.array(setups, float),
            **window_columns(list(map(_windows_of, rows))),
            service=np.array(service, float),
            zones=np.array(zones, object),
            vehicles=np.array(vehicles, object),
            pins=np.array(pins, object),
            skills=np.array(list(map(skill_set, skills)), object),
            priorities=np.array(priorities, float),
            pickups=np.array(pickups, np.bool_),
            shipments=np.array([str(name).strip().casefold() for name in shipments], object),
        )

    @classmethod
    def from_columns(cls, ids: Sequence[str] | Texts, measures: Iterable[str] = (), **given: Any) -> Jobs:
        """Jobs from arrays, by field. Columns that are not given are blank, and take no memory."""
        return cls(np.asarray(ids, object), measures=tuple(measures), **_blank_columns(len(ids)) | given)

    @classmethod
    def joined(cls, parts: Sequence[Jobs]) -> Jobs:
        measures = tuple(dict.fromkeys(chain.from_iterable(part.measures for part in parts)))
        names = {"ids", *cls.BLANKS} - {"demands", "collected", "closures"}
        columns = {name: np.concatenate([getattr(part, name) for part in parts]) for name in names}
        demands = np.concatenate([part.demands_in(measures) for part in parts])
        closures = np.full((len(demands), max(part.closures.shape[1] for part in parts), 2), inf)
        collects = any(part.collected.size for part in parts)
        collected = np.zeros((len(demands), len(measures) if collects else 0))
        for part, end in zip(parts, accumulate(map(len, parts)), strict=True):
            if part.collected.size:
                collected[end - len(part) : end, list(map(measures.index, part.measures))] = part.collected
            closures[end - len(part) : end, : part.closures.shape[1]] = part.closures
        return cls(demands=demands, collected=collected, closures=closures, measures=measures, **columns)

    def __reduce__(self) -> tuple[Any, ...]:
        """So that blank columns take no memory in another process either."""
        return partial(Jobs.from_columns, **self._given_columns()), (self.ids, self.measures)

    def _given_columns(self) -> dict[str, NDArray[Any]]:
        """Those that `from_columns` did not fill in as blank."""
        columns = vars(self)
        return {name: columns[name] for name, blank in self.BLANKS.items() if columns[name].base is not blank}

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, which: slice | Ints | Bools) -> Jobs:
        given = self._given_columns()
        if isinstance(which, slice):
            ids, columns = self.ids[which], {name: own[which] for name, own in given.items()}
        else:
            rows = np.arange(len(self))[which]
            ids = self.ids.take(rows)
            columns = {name: _taken(own, rows) for name, own in given.items()}
        return Jobs(ids, measures=self.measures, **_blank_columns(len(ids)) | columns)

    @property
    def has_rules(self) -> bool:
        """Whether any asks for more than a delivery in one window."""
        asked = self.skills.any() or self.priorities.any() or self.pickups.any() or self.setups.any()
        return bool(asked or self.closures.size or self.collected.size or (self.pins == "end").any())

    def partners(self) -> Ints:
        """For each job, the other end of its shipment, or `UNKNOWN`. A name without a pickup joins nothing.

        Raises:
            InputError: If a shipment has more than one pickup and one dropoff, or two different loads.
        """
        partners = np.full(len(self), UNKNOWN)
        for name in set(self.shipments[self.pickups]) - {""}:
            ends = np.flatnonzero(self.shipments == name)
            if len(ends) > 2 and not self.pickups[ends].all():
                stops = ", ".join(self.ids[ends[:5]])
                remedy = "give each pickup and its dropoff a name of their own"
                raise InputError(f"shipment {name!r} has {len(ends)} stops ({stops}); {remedy}")
            if not self.pickups[ends].all():
                partners[ends] = ends[::-1]
                if ((loads := self.demands[ends]).all(axis=0) & (loads[0] != loads[1])).any():
                    raise InputError(
                        f"shipment {name!r} picks up another load than it drops off; give one of them"
                    )
        return partners

    def demands_in(self, measures: Sequence[str]) -> Floats:
        demands = np.zeros((len(self), len(measures)))
        demands[:, [measures.index(measure) for measure in self.measures]] = self.demands
        return demands

    def labels(self) -> list[str]:
        """The ids, told apart by place and then by number where several jobs have the same."""
        labels = self.ids.tolist()
        if len(set(labels)) == len(labels):
            return labels
        places = [f"({lat:.5f}, {lng:.5f})" for lat, lng in self.coordinates.tolist()]
        addresses = Counter(name for name, _ in set(zip(labels, places, strict=True)))
        visits = Counter[str]()
        for job in np.lexsort((self.pins, self.windows[:, 1], self.trips)).tolist():
            label = f"{labels[job]} {places[job]}".lstrip() if addresses[labels[job]] > 1 else labels[job]
            visits[label] += 1
            labels[job] = label if visits[label] == 1 else f"{label} (visit {visits[label]})"
        return labels


@lru_cache(maxsize=512)
def _blank_columns(jobs: int) -> dict[str, Any]:
    return {name: np.broadcast_to(blank, (jobs, *blank.shape)) for name, blank in Jobs.BLANKS.items()}
