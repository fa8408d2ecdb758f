import numpy as np
import pytest

from drivelike.arrays import path_arcs
from drivelike.geography import distances
from drivelike.learning.subgradient import Observation, descend
from drivelike.settings import InverseSettings
from drivelike.solvers.compiled import CompiledSolver
from drivelike.solvers.tours import FreeTours, free_tour


def drivers_with_a_known_theta(routes=40, zones=14, per_route=7):
    rng = np.random.default_rng(0)
    points = rng.random((zones, 2)) / 50
    apart = distances(points, points)
    theta, examples = apart * rng.uniform(0.2, 2, apart.shape), []
    for _ in range(routes):
        nodes = rng.permutation(zones)[:per_route]
        tour = free_tour(CompiledSolver(), theta[nodes][:, nodes])
        examples.append(
            Observation(nodes, path_arcs(tour), apart[nodes][:, nodes], FreeTours(CompiledSolver()))
        )
    return examples


def share_reproduced(examples, costs_of):
    tours = [free_tour(CompiledSolver(), costs_of(example)) for example in examples]
    return np.mean([np.array_equal(path_arcs(t), e.observed) for t, e in zip(tours, examples, strict=True)])


@pytest.mark.parametrize(
    "settings",
    [
        InverseSettings(),
        InverseSettings(update="exponentiated", epochs=200),
        InverseSettings(margin=1e-4, epochs=100),
    ],
    ids=["projected", "exponentiated", "generalized"],
)
def test_learning_reproduces_the_tours_of_a_known_theta(settings):
    examples = drivers_with_a_known_theta()
    learned = descend(examples, settings, np.random.default_rng(0))
    assert share_reproduced(examples, lambda example: example.initial) < 0.2
    assert (
        share_reproduced(examples, lambda example: learned.theta.among(example.nodes, example.initial)) == 1
    )
    assert learned.theta.values.min() >= 0
    assert 0 <= learned.losses[-1] < learned.losses[0] / 20


def test_the_loss_is_never_negative_with_a_weak_solver_and_negative_costs():
    weak = FreeTours(CompiledSolver(effort=0))
    examples = [
        Observation(e.nodes, e.observed, e.initial, weak) for e in drivers_with_a_known_theta(5, 30, 25)
    ]
    for example in examples:
        assert min(descend([example], InverseSettings(margin=0.01), np.random.default_rng(0)).losses) >= 0


class AlwaysBackwards:
    def cheapest_arcs(self, costs, observed):
        return observed[:, ::-1]


def two_steps(**settings):
    example = Observation(
        np.arange(2), np.array([[0, 1]]), np.array([[0, 0.012], [0.01, 0]]), AlwaysBackwards()
    )
    return descend([example], InverseSettings(epochs=2, **settings), np.random.default_rng(0))


def test_steps_shrink_by_the_root_of_the_iteration_and_stop_at_zero():
    learned = two_steps()
    assert learned.theta.values == pytest.approx([0, 0.01 + 0.01 + 0.01 / 2**0.5])
    assert learned.losses == pytest.approx([0.002, 0.002 - 0.02])


def test_exponentiated_steps_multiply():
    factor = np.exp(0.3 + 0.3 / 2**0.5)
    assert two_steps(update="exponentiated").theta.values == pytest.approx([0.012 / factor, 0.01 * factor])


def test_the_generalized_loss_adds_gamma_for_each_arc_that_differs():
    assert two_steps(margin=0.01).losses[0] == pytest.approx(0.002 + 2 * 0.01)
