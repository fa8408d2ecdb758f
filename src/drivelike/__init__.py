"""Learn how drivers and planners really order their stops, and plan new routes the same way.

Each name is imported when it is first used, which keeps the command quick to start.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from drivelike import fleet
    from drivelike.api import fit, load, plan, save, score, update
    from drivelike.domain.errors import DrivelikeError, InputError
    from drivelike.domain.plan import Plan
    from drivelike.domain.route import DrivenRoute, Route, RouteKey
    from drivelike.domain.settings import Settings
    from drivelike.domain.settings.roads import RoadSettings
    from drivelike.domain.settings.tables import TableSettings
    from drivelike.domain.snapshot import Snapshot
    from drivelike.formats.config import read_settings
    from drivelike.report.page import Tiles
    from drivelike.workflows.backtest import Backtest, backtest
    from drivelike.workflows.backtest_methods import CostMethod, SequenceMethod
    from drivelike.workflows.compare import Comparison, compare
    from drivelike.workflows.likeness import Likeness
    from drivelike.workflows.plans import Plans
    from drivelike.workflows.report import report as write_report

_NAMES_IN = {
    "api": ("fit", "load", "plan", "save", "score", "update"),
    "domain.errors": ("DrivelikeError", "InputError"),
    "domain.plan": ("Plan",),
    "domain.route": ("DrivenRoute", "Route", "RouteKey"),
    "domain.settings": ("RoadSettings", "Settings", "TableSettings"),
    "domain.snapshot": ("Snapshot",),
    "formats.config": ("read_settings",),
    "report.page": ("Tiles",),
    "workflows.backtest": ("Backtest", "backtest"),
    "workflows.backtest_methods": ("CostMethod", "SequenceMethod"),
    "workflows.compare": ("Comparison", "compare"),
    "workflows.likeness": ("Likeness",),
    "workflows.plans": ("Plans",),
}

__all__ = [
    "Backtest",
    "Comparison",
    "CostMethod",
    "DrivelikeError",
    "DrivenRoute",
    "InputError",
    "Likeness",
    "Plan",
    "Plans",
    "RoadSettings",
    "Route",
    "RouteKey",
    "SequenceMethod",
    "Settings",
    "Snapshot",
    "TableSettings",
    "Tiles",
    "backtest",
    "compare",
    "fit",
    "fleet",
    "load",
    "plan",
    "read_settings",
    "save",
    "score",
    "update",
    "write_report",
]


def __getattr__(name: str) -> object:
    if name == "fleet":
        return import_module(f"{__name__}.fleet")
    if name == "write_report":  # `report` is the name of a package.
        return import_module(f"{__name__}.workflows.report").report
    for module, names in _NAMES_IN.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
