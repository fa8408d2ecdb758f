import numpy as np
import pytest

from drivelike.sequencing.context.network import initial_parameters, predict

rng = np.random.default_rng(0)
PARAMETERS = initial_parameters(pairs=5, nodes=3, width=8, blocks=2, rng=rng)
PAIRS, NODES = rng.standard_normal((6, 6, 5), np.float32), rng.standard_normal((6, 3), np.float32)
PRESENT = np.ones(6, bool)
EXPECTED = np.array(predict(PARAMETERS, PAIRS, NODES, PRESENT))


def test_jax_trains_the_network_that_numpy_runs():
    from drivelike.sequencing.context.gradient_steps import jnp

    traced = predict(PARAMETERS, jnp.asarray(PAIRS), jnp.asarray(NODES), jnp.asarray(PRESENT))
    assert np.array(traced) == pytest.approx(EXPECTED, abs=1e-3)


def test_the_numbering_of_the_nodes_tells_it_nothing():
    order = np.array([3, 0, 5, 1, 4, 2])
    shuffled = predict(PARAMETERS, PAIRS[order][:, order], NODES[order], PRESENT)
    assert np.array(shuffled) == pytest.approx(EXPECTED[:, order][..., order], abs=1e-3)


def test_padding_changes_nothing():
    pairs = np.pad(PAIRS, ((0, 3), (0, 3), (0, 0)), constant_values=7)
    padded = predict(PARAMETERS, pairs, np.pad(NODES, ((0, 3), (0, 0))), np.arange(9) < 6)
    real = ~np.eye(6, dtype=bool)
    assert np.array(padded)[..., :6, :6][..., real] == pytest.approx(EXPECTED[..., real], abs=1e-3)
