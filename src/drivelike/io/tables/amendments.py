"""The dispatcher's changes that go by name: a stop cancelled or moved, and a vehicle taken out."""

from collections.abc import Sequence
from difflib import get_close_matches
from typing import NamedTuple

import numpy as np

from drivelike.arrays import UNKNOWN
from drivelike.errors import InputError
from drivelike.geography import SAME_PLACE_METRES, metres_apart
from drivelike.io.tables.boards import Board, no_such_vehicle
from drivelike.problem.history import in_counting_order, name_key
from drivelike.problem.progress import Placement


class Move(NamedTuple):
    """Put a stop on a vehicle, even if a rule is then broken."""

    stop: str
    vehicle: str
    after: str | None = None
    """The stop that it is to follow, or "" to go first. By default it goes where that driver would put it."""


def cancel(boards: Sequence[Board], stop: str) -> None:
    for board, jobs in _found(boards, stop):
        if not (ahead := board.still_open(jobs)) and not set(jobs) & set(board.cancelled):
            raise InputError(f"stop {stop!r} has been visited, so it cannot be cancelled")
        board.cancelled += ahead


def take_out(boards: Sequence[Board], vehicle: str) -> None:
    lanes = [(board, lane) for board in boards for lane in board.lanes if lane.goes_by(vehicle)]
    if not lanes and name_key(vehicle) not in (name_key(own) for board in boards for own in board.without):
        raise no_such_vehicle(boards, vehicle)
    for board, lane in lanes:
        is_route = name_key(vehicle) == name_key(lane.vehicle.route_id)
        name = lane.vehicle.route_id if is_route else lane.vehicle.name
        board.without = sorted({*board.without, name}, key=in_counting_order)


def move(boards: Sequence[Board], wish: Move) -> None:
    for board, jobs in _found(boards, wish.stop):
        lanes = [number for number, own in enumerate(board.lanes) if own.goes_by(wish.vehicle)]
        if not lanes:
            if any(own.goes_by(wish.vehicle) for other in boards for own in other.lanes):
                raise InputError(
                    f"vehicle {wish.vehicle!r} is of another depot or day than stop {wish.stop!r}"
                )
            raise no_such_vehicle(boards, wish.vehicle)
        if board.is_out(board.lanes[lanes[0]]):
            raise InputError(f"vehicle {wish.vehicle!r} has been taken out, so no stop can be moved to it")
        if not (ahead := board.still_open(jobs)):
            raise InputError(f"stop {wish.stop!r} has been visited or cancelled, so it cannot be moved")
        if wish.after:
            placement = _following(board, lanes, wish.after)
            if not placement or placement.after in ahead:
                raise InputError(f"{wish.after!r} is none of the other stops of {wish.vehicle}")
        else:
            placement = Placement(lanes[0], None if wish.after is None else UNKNOWN)
        board.moves |= dict.fromkeys(ahead, placement)


def _following(board: Board, lanes: Sequence[int], stop: str) -> Placement | None:
    """The place right after this stop, if it is on one of these lanes."""
    jobs = board.jobs_named(stop)
    places = (Placement(lane, job) for lane in lanes for job in jobs if job in board.lanes[lane].course.jobs)
    return next(places, None)


def _found(boards: Sequence[Board], stop: str) -> list[tuple[Board, list[int]]]:
    """Each day's jobs with this id."""
    found = [(board, jobs) for board in boards if (jobs := board.jobs_named(stop))]
    if not found:
        ids = {own.stop for board in boards for own in board.lines}
        like = "".join(f"; did you mean {own!r}?" for own in get_close_matches(stop, ids, 1, 0.8))
        raise InputError(f"the plan has no stop {stop!r}{like}")
    for date in {board.day.date for board, _ in found}:
        days = [board.day.jobs[np.array(jobs)] for board, jobs in found if board.day.date == date]
        places = np.vstack([own.coordinates[own.partners() == UNKNOWN] for own in days])
        if (metres_apart(places, places[:1]) > SAME_PLACE_METRES).any():
            raise InputError(
                f"stops at several places have the id {stop!r}; say whose, as in '{stop}@VEHICLE'"
            )
    return found
