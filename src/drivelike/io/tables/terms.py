"""What a plan was made under, as text in its own table, so that a re-plan needs no other file.

Each text is like `shift_start=07:30; capacity=20`.
"""

from collections.abc import Callable, Mapping
from math import inf, isfinite, isnan, nan
from typing import Any, NamedTuple

from drivelike.io.tables.table import as_clock
from drivelike.problem.jobs import ANY_TIME, Window
from drivelike.problem.vehicles import Break, Vehicle

_LIMITS = ("max_stops", "max_hours", "max_km")


class Basis(NamedTuple):
    """The settings that a plan's times and loads rest on."""

    times: str = ""
    """Where they came from, if they are not estimates."""
    service_seconds: float | None = None
    overload_percent: float = 0.0

    def __str__(self) -> str:
        return _text({name: own for name, own in self._asdict().items() if own != self._field_defaults[name]})

    @classmethod
    def read(cls, text: str) -> Basis:
        """Raises `ValueError` or `TypeError` if the text is not ours."""
        given: dict[str, Any] = {name: own if name == "times" else float(own) for name, own in _terms(text)}
        return cls(**given)


class VehicleTerms(NamedTuple):
    """A vehicle's rules. Its name and its driver have columns of their own."""

    vehicle: Vehicle
    hours: Window = ANY_TIME
    """Its depot's."""
    depot: tuple[float, float] | None = None
    """Its depot's place, where no line of its route gives that."""

    def __str__(self) -> str:
        own = self.vehicle
        capacity = own.capacity if isinstance(own.capacity, Mapping) else {"": own.capacity}
        times = {"shift_start" if own.may_leave_later else "departure": own.start, "shift_end": own.end}
        times |= zip(("depot_opens", "depot_closes"), self.hours, strict=True)
        places = {"start": own.start_place, "end": own.end_place, "depot": self.depot}
        limits = _amount_terms("capacity", capacity) | {name: getattr(own, name) for name in _LIMITS}
        others = {
            "skills": ", ".join(sorted(own.skills)),
            "open_end": "" if own.returns else "yes",
            "trips": own.trips if own.trips > 1 else 0,
            "reload_minutes": own.reload_seconds / 60,
            "breaks": ", ".join(_break_text(rest) for rest in own.breaks),
        }
        return _text(
            {name: short_clock(time) for name, time in times.items() if isfinite(time)}
            | {name: limit for name, limit in limits.items() if limit < inf}
            | {name: f"{at[0]:.7f} {at[1]:.7f}" for name, at in places.items() if at and not isnan(at[0])}
            | {name: value for name, value in others.items() if value}
        )

    @classmethod
    def read(cls, text: str, name: str) -> VehicleTerms:
        """Raises `ValueError` if the text is not ours."""
        given = dict(_terms(text))

        def taken(key: str, parse: Callable[[str], Any], blank: Any) -> Any:
            return parse(given.pop(key)) if key in given else blank

        vehicle = Vehicle(
            name,
            _pop_amounts("capacity", given),
            may_leave_later="departure" not in given,
            start=taken("departure", _seconds, taken("shift_start", _seconds, nan)),
            end=taken("shift_end", _seconds, inf),
            skills=given.pop("skills", frozenset()),
            start_place=taken("start", _place, None),
            end_place=taken("end", _place, None),
            returns=given.pop("open_end", "") != "yes",
            trips=taken("trips", int, 1),
            reload_seconds=60 * taken("reload_minutes", float, 0.0),
            breaks=taken("breaks", lambda said: list(map(_break, said.split(", "))), ()),
            **{key: taken(key, float, inf) for key in _LIMITS},
        )
        hours = taken("depot_opens", _seconds, -inf), taken("depot_closes", _seconds, inf)
        terms = cls(vehicle, hours, taken("depot", _place, None))
        if given:
            raise ValueError(*given)
        return terms


def load_text(load: Mapping[str, float]) -> str:
    """Such as `load=2`, or `load_weight=40; load_volume=1`."""
    return _text(_amount_terms("load", load))


def read_load(text: str) -> dict[str, float]:
    """Raises `ValueError` if the text is not ours."""
    given = dict(_terms(text))
    load = _pop_amounts("load", given)
    if given or not all(0 <= amount < inf for amount in load.values()):
        raise ValueError(text)
    return load


def _amount_terms(kind: str, amounts: Mapping[str, float]) -> dict[str, float]:
    return {f"{kind}_{measure}".rstrip("_"): amount for measure, amount in amounts.items()}


def _pop_amounts(kind: str, terms: dict[str, str]) -> dict[str, float]:
    names = [name for name in terms if name.partition("_")[0] == kind]
    return {name.partition("_")[2]: float(terms.pop(name)) for name in names}


def _text(terms: Mapping[str, object]) -> str:
    values = {name: own if isinstance(own, str) else f"{own:.10g}" for name, own in terms.items()}
    return "; ".join(f"{name}={value}" for name, value in values.items())


def _terms(text: str) -> list[tuple[str, str]]:
    pairs = (part.partition("=") for part in text.split(";") if part.strip())
    return [(name.strip(), value.strip()) for name, _, value in pairs]


def short_clock(seconds: float) -> str:
    """A time such as 07:30, with its seconds only if it has any; blank for no time."""
    return as_clock(max(seconds, 0.0)).removesuffix(":00") if isfinite(seconds) else ""


def _seconds(text: str) -> float:
    hours, minutes, *seconds = map(int, text.split(":"))
    return 3600.0 * hours + 60 * minutes + sum(seconds)


def _place(text: str) -> tuple[float, float]:
    lat, lng = map(float, text.split())
    return lat, lng


def _break_text(rest: Break) -> str:
    windows = ("-".join(map(short_clock, own)) for own in rest.windows)
    return f"{rest.seconds / 60:.10g} min at {' or '.join(windows)}"


def _break(text: str) -> Break:
    minutes, windows = text.split(" min at ")
    ends = (own.split("-") for own in windows.split(" or "))
    return Break(60 * float(minutes), [(_seconds(opens), _seconds(closes)) for opens, closes in ends])
