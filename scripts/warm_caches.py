"""Fills Numba's and JAX's empty caches. The image's build runs it.

It runs every command on small cities, and fails if a kernel is left out, since each container would then
compile that one again. Given a model's folder, it fills JAX's cache alone.
"""

import gc
import io
import pkgutil
import sys
from contextlib import chdir, redirect_stdout, suppress
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

import numpy as np
from numba.core.dispatcher import Dispatcher

import drivelike
from drivelike.cli.main import main
from drivelike.demo import demo
from drivelike.errors import DrivelikeError
from drivelike.io.challenge.writing import write_data_tree
from drivelike.sequencing.context.block import Features
from drivelike.sequencing.context.gradient_steps import Descent
from drivelike.sequencing.context.training import SIZES, Batches
from drivelike.service.warming import warm_up
from drivelike.settings import MethodName, Settings
from drivelike.synthetic.city import City

# With a window at every stop, some proposal is sure to need repair.
ZONED = City(depots=1, days=8, new_days=2, stops_per_zone=3, window_share=1.0)
CITIES = (ZONED, replace(ZONED, unzoned_share=1.0))
COMMANDS = (
    "update later --model model_build_outputs",
    "apply .",
    "build history.csv --model model --method {method}",
    "apply stops.csv --model model --out plan.csv",
    "report plan.csv --model model",
)


def run_everything(city: City, method: str) -> None:
    settings, later = Settings(method=method, jobs=1), replace(city, days=city.days + 1)
    demo(Path(), settings, city)
    write_data_tree(Path("later"), later.history(), later.new_routes())
    for command in COMMANDS:
        if main([*command.format(method=method).split(), "--jobs=1"]):
            sys.exit(f"'drivelike {command}' failed")


def plan_too_full_a_day(model: str) -> None:
    jobs = [drivelike.Job(str(number), 52 + number / 100, 5, demand=1) for number in range(3)]
    day = drivelike.Day(drivelike.Depot(52, 5), jobs, [drivelike.Vehicle("Van", capacity=2)])
    drivelike.Planner(model).plan(day)


def train_on_every_size(model: str) -> None:
    network = drivelike.load(model).context.networks[0]
    pairs, nodes = len(network["pair"]), len(network["tail"]) - 1
    route, unused = Features(np.zeros((2, 2, pairs)), np.zeros((2, nodes)), (), ()), np.zeros(pairs, np.bool_)
    shapes = [(size, np.array([0])) for size in SIZES]
    batches = Batches([route], [np.ones(2)], np.zeros(1), shapes, (unused, unused[:nodes]), unused)
    Descent(network).take_steps(batches.shuffled(np.random.default_rng(0)), np.zeros(batches.per_pass))


def cold_kernels() -> list[str]:
    for module in pkgutil.walk_packages(drivelike.__path__, "drivelike."):
        with suppress(ImportError, DrivelikeError):  # It needs an extra.
            import_module(module.name)
    kernels = (found for found in gc.get_objects() if issubclass(type(found), Dispatcher))
    names = (f"{kernel.__module__}.{kernel.__name__}" for kernel in kernels if not kernel.signatures)
    return sorted(name for name in names if name.startswith("drivelike."))


def warm_both() -> None:
    for city in CITIES:
        for method in get_args(MethodName.__value__):
            with TemporaryDirectory() as folder, chdir(folder), redirect_stdout(io.StringIO()):
                run_everything(city, method)
                warm_up(drivelike.Planner(model := drivelike.load("model"), Settings(jobs=1)), model)
                if (city, method) == (ZONED, "context"):
                    train_on_every_size("model")
                    plan_too_full_a_day("model")
    if cold := cold_kernels():
        sys.exit(f"Nothing in {Path(__file__).name} reaches these kernels: {', '.join(cold)}")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        train_on_every_size(sys.argv[1])
    else:
        warm_both()
