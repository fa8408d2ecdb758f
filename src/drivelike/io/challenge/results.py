"""The files that apply and score write."""

import json
from collections.abc import Mapping, Sequence
from hashlib import file_digest, sha256
from pathlib import Path
from typing import Any

import msgspec

from drivelike.errors import InputError
from drivelike.io.challenge.layout import DataFolder
from drivelike.io.challenge.records import index_records
from drivelike.io.challenge.values import as_mapping, as_sequence
from drivelike.io.files import publish
from drivelike.problem.plan import DayPlan


class RouteSummary(msgspec.Struct):
    drive_seconds: float
    confidence: float | None
    late_stops: tuple[str, ...]
    unmeetable_windows: tuple[str, ...]
    flagged_stops: dict[str, str]
    faults: tuple[str, ...]
    hurried: bool
    back_after_seconds: float | None = None
    km: float | None = None


class Summary(msgspec.Struct):
    """The digests tie it to one proposals file and one batch, so that a stale pair shows as such."""

    proposals_sha256: str
    route_data_sha256: str
    hurried_routes: int
    routes: dict[str, RouteSummary]


def batch_digest(data: DataFolder) -> str:
    with data.apply_input("route_data").open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def write_plans(data: DataFolder, days: Sequence[DayPlan], batch: str) -> None:
    """A route that could not be read gets a proposal without stops."""
    orders = {day.key.id: day.routes[0].stops if day.routes else () for day in days}
    sequences = (
        f"{json.dumps(route_id)}: {json.dumps({'proposed': {stop: k for k, stop in enumerate(stops)}})}"
        for route_id, stops in orders.items()
    )
    proposals = f"{{{', '.join(sequences)}}}".encode()
    routes = {day.key.id: _summarise(day) for day in days}
    summary = Summary(
        sha256(proposals).hexdigest(), batch, sum(own.hurried for own in routes.values()), routes
    )
    readable = msgspec.json.format(msgspec.json.encode(summary))
    publish({data.proposals: proposals, data.summary: readable}, retract=[data.summary])


def _summarise(day: DayPlan) -> RouteSummary:
    if not day.routes:
        return RouteSummary(0.0, None, (), (), {}, (day.failure,), False)
    plan = day.routes[0]
    return RouteSummary(
        round(plan.drive_seconds, 1),
        None if plan.confidence is None else round(plan.confidence, 4),
        plan.late_stops,
        plan.unmeetable,
        plan.flags,
        plan.faults,
        plan.hurried,
        round(3600 * plan.hours, 1),
        round(plan.km, 3),
    )


def read_summary(data: DataFolder) -> Summary | None:
    """None if the proposals are not ours. Raises if they are ours, and for another batch."""
    if not (data.summary.is_file() and data.proposals.is_file()):
        return None
    try:
        summary = msgspec.json.decode(data.summary.read_bytes(), type=Summary)
    except ValueError as error:
        raise InputError(f"{data.summary} is damaged ({error}); run apply again") from error
    if summary.proposals_sha256 != sha256(data.proposals.read_bytes()).hexdigest():
        return None
    if data.apply_input("route_data").is_file() and summary.route_data_sha256 != batch_digest(data):
        raise InputError(f"{data.proposals} was planned for an earlier batch of routes; run apply again")
    return summary


def read_sequences(path: Path, kind: str) -> dict[str, list[str] | None]:
    """Each route's "actual" or "proposed" stops in order; None where they are not a valid sequence."""
    entries = {route_id: as_mapping(record.parse()) for route_id, record in index_records(path).items()}
    spoilt = {key for key, entry in entries.items() if kind == "proposed" and not _is_official(entry)}
    return {key: None if key in spoilt else as_sequence(entry.get(kind)) for key, entry in entries.items()}


def _is_official(proposal: dict[str, Any]) -> bool:
    """The challenge allows a proposal no other key, and only integers for positions."""
    places = as_mapping(proposal.get("proposed")).values()
    return len(proposal) == 1 and all(type(place) is int for place in places)


def read_values(path: Path) -> dict[str, Any]:
    """The members of a small file that may be absent."""
    return {key: record.parse() for key, record in index_records(path).items()} if path.exists() else {}


class Scores(msgspec.Struct):
    """The official `scores.json`."""

    submission_score: float
    route_scores: Mapping[str, float]
    route_feasibility: Mapping[str, bool]
    model_apply_time: float | None
    model_build_time: float | None


def write_scores(data: DataFolder, scores: Scores) -> None:
    publish({data.scores: msgspec.json.encode(scores)})
