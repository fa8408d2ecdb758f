"""Itineraries as the rows of a page. Every figure is the plan's own."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from math import ceil, isnan
from typing import Any

from msgspec import structs

from drivelike.problem.day import RouteKey, Travel
from drivelike.problem.history import in_counting_order
from drivelike.problem.itinerary import Call, Itinerary, total_load
from drivelike.report.content import Drawing, Row, Stop


def row_of(itinerary: Itinerary, driven: Sequence[Call] = ()) -> Row:
    """A route's line of the table, with its drawing. `driven` are the stops to show beside it."""
    key, stops, measures = itinerary.key, itinerary.stops, itinerary.measures
    start, home = (call and stop_of(call, measures) for call in (itinerary.start, itinerary.home))
    drawing = Drawing(
        stops=[stop_of(call, measures) for call in stops],
        start=start,
        home=home,
        km_home=_known(round(itinerary.km_home, 3)),
        driven=[list(map(stop_of, driven))] if driven else [],
    )
    leaves, back = (None if isnan(time) else round(time) // 60 for time in (itinerary.leaves, itinerary.back))
    crew = itinerary.vehicle, itinerary.driver
    return Row(
        name=key.id,
        kind="route" if itinerary.is_route else "unassigned",
        depot=key.depot,
        date=key.date,
        vehicle=itinerary.route_id if itinerary.vehicle else "",
        driver=" · ".join(dict.fromkeys(own for own in crew if own and own != itinerary.route_id)),
        stops=len(stops),
        leaves=leaves,
        back=back,
        as_of=itinerary.as_of,
        done=sum(call.is_done for call in stops) or None,
        hours=_known(itinerary.hours),
        km=_known(itinerary.km),
        load=itinerary.load,
        capacity=itinerary.capacity,
        collected=itinerary.collected,
        late=sum(call.lateness_minutes > 0 for call in stops) if itinerary.is_route else None,
        flagged=sum(bool(call.flag) for call in itinerary.calls),
        faults=itinerary.faults,
        confidence=itinerary.confidence,
        drawing=drawing.packed(),
    )


def stop_of(call: Call, measures: Sequence[str] = ()) -> Stop:
    return Stop(
        id=call.stop,
        label=call.label if call.label != call.stop else "",
        place=call.place and (round(call.place[0], 5), round(call.place[1], 5)),  # To the metre.
        number=call.sequence,
        unordered=not call.is_ordered,
        arrival=call.arrival,
        eta=call.eta,
        window=call.window,
        wait=round(call.wait_minutes) if call.wait_minutes >= 1 else 0,
        late=ceil(call.lateness_minutes),
        load=call.load,
        pickup=call.is_pickup,
        zone=call.zone,
        flag=call.flag,
        reason=call.reason,
        rest=call.rest,
        done=call.is_done,
        change=call.change,
        details=tuple(own for own in call.details.items() if own[1] and own[0] not in measures),
    )


def by_day(rows: Iterable[Row]) -> dict[RouteKey, list[Row]]:
    """Group rows by date and depot, with the stops without a route first, and give each vehicle a mark."""
    days = defaultdict(list)
    for row in rows:
        days[RouteKey(row.depot, row.date, "")].append(row)
    for own in days.values():
        names = sorted({row.vehicle for row in own if row.vehicle}, key=in_counting_order)
        marks = {name: mark for mark, name in enumerate(names)}
        own.sort(key=lambda row: marks.get(row.vehicle, -1))
        own[:] = [structs.replace(row, mark=marks.get(row.vehicle)) for row in own]
    return {key: days[key] for key in sorted(days, key=RouteKey.chronologically)}


def day_row(key: RouteKey, rows: Sequence[Row]) -> Row:
    """The line that adds up a day's rows."""
    routes = [row for row in rows if row.kind == "route"]

    def over_routes(combine: Any, figure: str) -> Any:
        figures = [getattr(row, figure) for row in routes]
        return None if None in figures or not figures else round(combine(figures), 3)

    return Row(
        name="All vehicles",
        kind="day",
        depot=key.depot,
        date=key.date,
        stops=sum(row.stops or 0 for row in rows),
        as_of=max(row.as_of for row in rows),
        done=sum(row.done or 0 for row in rows) or None,
        leaves=over_routes(min, "leaves"),
        back=over_routes(max, "back"),
        **{figure: over_routes(sum, figure) for figure in ("hours", "km", "seconds", "late", "driven_late")},
        load=total_load(row.load for row in routes),
        flagged=sum(row.flagged + len(row.faults) for row in rows),
    )


def own_times(source: Travel | str | None) -> str:
    return f"Times are the plan's own, {source_in_words(source)}."


def source_in_words(travel: Travel | str | None) -> str:
    """To follow "times are"."""
    return f"from {travel}" if travel else "estimated from coordinates, not measured on roads"


def _known(figure: float) -> float | None:
    return None if isnan(figure) else figure
