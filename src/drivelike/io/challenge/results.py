"""The files that apply and score write."""

import json
from collections.abc import Mapping, Sequence
from hashlib import file_digest, sha256
from pathlib import Path
from typing import Any

import msgspec

from drivelike.errors import InputError
from drivelike.io.challenge.layout import DataFolder
from drivelike.io.challenge.records import as_mapping, as_sequence, index_records, parsed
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
    """`route_summary.json`. Its digests tie it to one proposals file and one batch, so a stale one shows."""

    proposals_sha256: str
    route_data_sha256: str
    hurried_routes: int
    routes: dict[str, RouteSummary]


def batch_digest(data: DataFolder) -> str:
    with data.apply_input("route_data").open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def write_plans(data: DataFolder, days: Sequence[DayPlan], batch: str) -> None:
    proposals = f"{{{', '.join(map(_proposal, days))}}}".encode()
    routes = {day.key.id: _summarise(day) for day in days}
    hurried = sum(route.hurried for route in routes.values())
    summary = Summary(sha256(proposals).hexdigest(), batch, hurried, routes)
    readable = msgspec.json.format(msgspec.json.encode(summary))
    publish({data.proposals: proposals, data.summary: readable}, retract=[data.summary])


def _proposal(day: DayPlan) -> str:
    """A route's member of the proposals. One that could not be read has no stops."""
    places = {stop: place for route in day.routes[:1] for place, stop in enumerate(route.stops)}
    return f"{json.dumps(day.key.id)}: {json.dumps({'proposed': places})}"


def _summarise(day: DayPlan) -> RouteSummary:
    if not day.routes:
        return RouteSummary(0.0, None, (), (), {}, (day.failure,), False)
    plan = day.routes[0]
    return RouteSummary(
        drive_seconds=round(plan.drive_seconds, 1),
        confidence=None if plan.confidence is None else round(plan.confidence, 4),
        late_stops=plan.late_stops,
        unmeetable_windows=plan.unmeetable,
        flagged_stops=plan.flags,
        faults=plan.faults,
        hurried=plan.hurried,
        back_after_seconds=round(3600 * plan.hours, 1),
        km=round(plan.km, 3),
    )


def read_proposals(data: DataFolder) -> tuple[dict[str, list[str] | None], Summary | None]:
    """The folder's proposed sequences, and their summary if we made them.

    Raises:
        InputError: If there are none, or they are for an earlier batch of routes.
    """
    if not data.proposals.exists():
        raise InputError(f"{data.proposals} is missing; run apply first")
    summary = _read_summary(data)
    return read_sequences(data.proposals, "proposed"), summary


def _read_summary(data: DataFolder) -> Summary | None:
    """The summary, or None if the proposals are not ours. Raises if they are ours, but for another batch."""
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
    return {route_id: _sequence(parsed(record), kind) for route_id, record in index_records(path).items()}


def _sequence(entry: dict[str, Any], kind: str) -> list[str] | None:
    """The challenge allows a proposal no other key, and only integers for positions."""
    is_official = len(entry) == 1 and all(type(own) is int for own in as_mapping(entry.get(kind)).values())
    return as_sequence(entry.get(kind)) if is_official or kind != "proposed" else None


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
