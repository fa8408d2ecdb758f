from dataclasses import replace

import numpy as np
import pytest

from drivelike.sequencing.context import gradient_steps
from drivelike.sequencing.context.block import Features
from drivelike.sequencing.context.training import HELD_OUT_ROUTES, LEARNING_RATE, Trainer, _held_out
from drivelike.settings import ContextSettings
from drivelike.synthetic.city import City
from tests.sample_routes import settings_for, train

ROUTES = 800
TRAINER = Trainer(
    [np.ones(3)] * ROUTES, np.ones(ROUTES), _held_out(np.arange(ROUTES) // 20), ContextSettings(epochs=7)
)


@pytest.mark.parametrize(
    ("held_out_losses", "full", "falling"),
    [([4, 4], 2, 1), ([4, 3, 2, 2.1], 4, 2), ([9, 8, 7, 6, 5, 4], 5, 2)],
)
def test_held_out_days_say_when_the_rate_falls(monkeypatch, held_out_losses, full, falling):
    losses, epochs = iter(held_out_losses), []
    monkeypatch.setattr(gradient_steps.Descent, "take_steps", lambda _, __, rates: epochs.append(rates))
    monkeypatch.setattr(gradient_steps.Descent, "loss_on", lambda *_: next(losses))
    route = Features(np.ones((3, 3, 1)), np.ones((3, 1)), ("travel.pair",), ("travel.node",))
    TRAINER.train([route] * ROUTES, np.random.default_rng(0))
    assert [len(rates) for rates in epochs] == [88] * full + [100] * falling
    assert epochs[full - 1][-1] == LEARNING_RATE
    assert epochs[-1][-1] < LEARNING_RATE / 100


def test_a_short_history_holds_nothing_out():
    zoned = train(City(depots=1, days=3).history(), settings_for("shortest")).zoned
    assert not Trainer.of(zoned, ContextSettings()).is_held_out.any()
    assert Trainer.of(zoned * 2000, ContextSettings()).is_held_out.sum() == HELD_OUT_ROUTES


def test_long_histories_and_regular_rounds_get_fewer_networks():
    long = replace(TRAINER, shares=[np.ones(25)] * 5000)
    assert [TRAINER.networks(False), long.networks(False), TRAINER.networks(True)] == [4, 1, 1]
    assert replace(long, settings=ContextSettings(networks=3)).networks(True) == 3
