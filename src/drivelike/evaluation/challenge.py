"""Scoring the proposals in an rc-cli data folder, as the challenge does."""

import logging
from math import isfinite
from statistics import fmean

import numpy as np

from drivelike.errors import InputError
from drivelike.evaluation.metrics import route_score
from drivelike.io.challenge.layout import DataFolder
from drivelike.io.challenge.records import MAX_MATRIX_BYTES, Record, as_number, index_records
from drivelike.io.challenge.results import Scores, read_proposals, read_sequences, read_values, write_scores
from drivelike.io.challenge.times import read_times
from drivelike.io.files import exclusive
from drivelike.problem.day import RouteKey, check_size

log = logging.getLogger(__name__)


def score_folder(data: DataFolder) -> Scores:
    """Score the folder's proposals, and write the scores into it."""
    actuals = read_sequences(data.score_input("actual_sequences"), "actual")
    proposals, _ = read_proposals(data)
    if not proposals.keys() & actuals.keys():
        log.warning("%s holds none of the routes to score. Is it from an earlier batch?", data.proposals)
    matrices = index_records(data.apply_input("travel_times"), MAX_MATRIX_BYTES)
    penalty_path = data.score_input("invalid_sequence_scores")
    penalties = read_values(penalty_path)

    scores, feasibility = {}, {}
    for route_id, actual in actuals.items():
        proposed = proposals.get(route_id)
        if actual is None:
            log.warning("Left out route %s: its actual sequence is not 0, 1, 2 and so on", route_id)
        elif proposed is None or proposed[0] != actual[0] or set(proposed) != set(actual):
            scores[route_id], feasibility[route_id] = as_number(penalties.get(route_id)), False
            if not isfinite(scores[route_id]):
                raise InputError(f"route {route_id} has no valid proposal, and no score in {penalty_path}")
        elif (score := _score(actual, proposed, matrices.get(route_id))) is None:
            log.warning("Left out route %s: some of its travel times are missing or impossible", route_id)
        else:
            scores[route_id], feasibility[route_id] = score, True
    if not scores:
        raise InputError(f"{data.score_input('actual_sequences')} holds no route that can be scored")

    result = Scores(
        fmean(scores.values()), scores, feasibility, _seconds(data, "apply"), _seconds(data, "build")
    )
    with exclusive(data.scores.parent):
        write_scores(data, result)
    return result


def _score(actual: list[str], proposed: list[str], matrix: Record | None) -> float | None:
    if matrix is None:
        return None
    check_size(RouteKey("", None, matrix.route_id), len(actual))
    stops = sorted(actual)  # The order of the challenge's own files, which decodes fastest.
    times = read_times(matrix, stops)
    index = {stop: number for number, stop in enumerate(stops)}
    np.fill_diagonal(times, np.nan_to_num(times.diagonal(), posinf=0.0, neginf=0.0))
    if not 0 <= times.min() <= times.max() < np.inf:
        return None
    return route_score(np.array([index[s] for s in actual]), np.array([index[s] for s in proposed]), times)


def _seconds(data: DataFolder, phase: str) -> float | None:
    seconds = as_number(read_values(data.timing(phase)).get("time"))
    return seconds if isfinite(seconds) else None
