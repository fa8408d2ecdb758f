"""The challenge's score of a proposed tour against the driven one. Lower is closer."""

import numpy as np

from drivelike.domain.arrays import Matrix, Tour
from drivelike.domain.kernel import kernel

GAP_COST = 1000.0


def route_score(actual: Tour, proposed: Tour, times: Matrix) -> float:
    """Sequence deviation × edit distance per edit. Both tours start at the depot."""
    substitution = (times - times.min()) / (float(times.std()) or 1.0)
    return _score(np.ascontiguousarray(actual), np.ascontiguousarray(proposed), substitution)


@kernel
def _score(actual: Tour, proposed: Tour, substitution: Matrix) -> float:
    drop_offs, place, skipped = len(actual) - 1, np.empty(len(actual), np.int64), 0
    for step in range(len(actual)):
        place[actual[step]] = step
    for step in range(2, len(proposed)):
        skipped += abs(place[proposed[step]] - place[proposed[step - 1]]) - 1
    if not skipped:
        return 0.0
    deviation = 2 * skipped / (drop_offs * (drop_offs - 1))
    return deviation * _cost_per_edit(actual, proposed, substitution)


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
