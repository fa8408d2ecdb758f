"""The challenge's score of a proposed tour against the driven one. Lower is closer."""

import numpy as np

from drivelike.domain.arrays import Floats, Ints, Matrix, Tour
from drivelike.domain.kernel import kernel

GAP_COST = 1000.0


def route_score(actual: Tour, proposed: Tour, times: Matrix) -> float:
    """Sequence deviation × edit distance per edit. Both tours start at the depot."""
    return float(score_table(np.array([actual]), np.array([proposed]), normalised(times))[0, 0])


def normalised(times: Matrix) -> Matrix:
    """What it costs to put one stop in another's place."""
    return (times - times.min()) / (float(times.std()) or 1.0)


@kernel
def score_table(actuals: Ints, proposals: Ints, substitution: Matrix) -> Floats:
    """The score of each proposal (column) if each tour in `actuals` (row) had been driven."""
    scores = np.zeros((len(actuals), len(proposals)))
    drop_offs = actuals.shape[1] - 1
    place = np.empty(drop_offs + 1, np.int64)
    for row in range(len(actuals)):
        actual = actuals[row]
        for step in range(len(actual)):
            place[actual[step]] = step
        for column in range(len(proposals)):
            proposed, skipped = proposals[column], 0
            for step in range(2, len(proposed)):
                skipped += abs(place[proposed[step]] - place[proposed[step - 1]]) - 1
            if skipped:
                deviation = 2 * skipped / (drop_offs * (drop_offs - 1))
                scores[row, column] = deviation * _cost_per_edit(actual, proposed, substitution)
    return scores


@kernel
def _cost_per_edit(actual: Tour, proposed: Tour, substitution: Matrix) -> float:
    cost, edits = substitution[actual[0], proposed[0]], 0  # The return to the depot.
    for step in range(len(actual)):
        cost += substitution[actual[step], proposed[step]]
        edits += actual[step] != proposed[step]
    if cost > 2 * GAP_COST:  # Gaps come in pairs, so below this they cannot pay.
        cost, edits = _align(actual, proposed, substitution)
    return cost / edits if edits else 0.0


@kernel
def _align(actual: Tour, proposed: Tour, substitution: Matrix) -> tuple[float, int]:
    """Edit distance with real penalty, and its number of edits, from the ends backwards."""
    size = len(actual) + 1
    edits = np.arange(size, -1, -1)
    costs = GAP_COST * edits
    for row in range(size - 1, -1, -1):
        diagonal = costs[size], edits[size]
        costs[size] += GAP_COST
        edits[size] += 1
        for column in range(size - 1, -1, -1):
            driven, planned = actual[row % len(actual)], proposed[column % len(proposed)]
            best = diagonal[0] + substitution[driven, planned], diagonal[1] + (driven != planned)
            for gap in (column, column + 1):
                if costs[gap] + GAP_COST < best[0]:
                    best = costs[gap] + GAP_COST, edits[gap] + 1
            diagonal = costs[column], edits[column]
            costs[column], edits[column] = best
    return costs[0], edits[0]
