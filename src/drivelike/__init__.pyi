from . import fleet
from .api import fit, plan, update
from .arc_costs import costs
from .errors import DrivelikeError, InputError
from .evaluation.backtest import Backtest, backtest
from .evaluation.compare import Comparison, Likeness, compare, score
from .evaluation.own_methods import CostMethod, SequenceMethod
from .fitting.forgetting import forget
from .io.plans import Plans
from .io.tables.amendments import Move
from .model.snapshot import Snapshot
from .model.storage import load, save
from .planner.planner import Planner
from .problem.day import Day, RouteKey
from .problem.jobs import Job
from .problem.plan import DayPlan, Plan
from .problem.route import DrivenRoute, Route
from .problem.vehicles import ANYWHERE, Break, Costs, Depot, Vehicle
from .replanning import replan
from .report.page import Tiles
from .report.writing import write_report
from .settings import RoadSettings, Settings, TableSettings, read_settings
from .travel.matrix import TravelMatrix

__all__ = [
    "ANYWHERE",
    "Backtest",
    "Break",
    "Comparison",
    "CostMethod",
    "Costs",
    "Day",
    "DayPlan",
    "Depot",
    "DrivelikeError",
    "DrivenRoute",
    "InputError",
    "Job",
    "Likeness",
    "Move",
    "Plan",
    "Planner",
    "Plans",
    "RoadSettings",
    "Route",
    "RouteKey",
    "SequenceMethod",
    "Settings",
    "Snapshot",
    "TableSettings",
    "Tiles",
    "TravelMatrix",
    "Vehicle",
    "backtest",
    "compare",
    "costs",
    "fit",
    "fleet",
    "forget",
    "load",
    "plan",
    "read_settings",
    "replan",
    "save",
    "score",
    "update",
    "write_report",
]

__version__: str
