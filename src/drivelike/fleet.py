"""Plan a whole fleet as its planner would. Every table may be a file or a DataFrame.

model = fleet.build("history.csv")
plan = fleet.plan(model, "stops.csv", vehicles=4, capacity=20)
"""

from drivelike.domain.fleet_day import FleetError
from drivelike.domain.fleet_model import FleetModel, Habit
from drivelike.domain.settings.fleet import FleetSettings
from drivelike.domain.settings.markov import MarkovSettings
from drivelike.methods.fleet.habits import strongest_habits
from drivelike.workflows.fleet import build, load, plan, save
from drivelike.workflows.fleet_backtest import FleetBacktest, backtest

__all__ = [
    "FleetBacktest",
    "FleetError",
    "FleetModel",
    "FleetSettings",
    "Habit",
    "MarkovSettings",
    "backtest",
    "build",
    "load",
    "plan",
    "save",
    "strongest_habits",
]
