import pytest

from drivelike.evaluation.metrics import Outcome
from drivelike.evaluation.standings import Trial
from drivelike.evaluation.verdict import verdict
from drivelike.problem.day import RouteKey


def trials(scores, seconds=1000, late=0, depot="North", **others):
    """The shortest tour scores 0.1, and the drivers take 1,000 seconds and are never late."""
    fixed = {"shortest": Outcome(0.1, 0.3, 900, 0), "drivers": Outcome(0, 1, 1000, 0)}
    fixed |= {name: Outcome(score, 0.5, 1000, 0) for name, score in others.items()}
    return [
        Trial(RouteKey(depot, None, str(number)), {"mine": Outcome(score, 0.5, seconds, late), **fixed})
        for number, score in enumerate(scores)
    ]


@pytest.mark.parametrize(
    ("results", "answer", "reason"),
    [
        (trials([0.04] * 10, seconds=950), "Yes", "5.0% less driving"),
        (trials([0.04] * 10), "Yes", "60% closer to the driven routes than the shortest tour"),
        (trials([0.04] * 10, seconds=1100), "Partly", "10.0% more driving"),
        (trials([0.04] * 10, late=1), "Partly", "Late stops: 10 in its order and 0"),
        (trials([0.01, 0.17] * 5), "Not shown", "cannot be told apart from the shortest tour"),
        (trials([0.2] * 10), "No:", "farther from the driven routes than the shortest tour"),
        (trials([0.04] * 10, planned=0.02), "No:", "than your own planned order: 2.00"),
        (trials([0.04] * 3), "Too early", "0.40 times the score"),
        (trials([0.04] * 10, other=0.02), "Yes", "'other' is 50% closer to the driven routes than 'mine'"),
        (trials([0.04] * 20) + trials([0.11] * 9, depot="South"), "Yes", "no clear gain: South."),
    ],
)
def test_claims_what_the_intervals_show(results, answer, reason):
    first, *reasons = verdict(results, "mine")
    assert first.startswith(answer)
    assert reason in " ".join(reasons)
