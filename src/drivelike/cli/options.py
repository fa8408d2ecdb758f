"""Options that the commands share, and the settings that they add up to."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from drivelike.domain.settings import Settings

METHODS = ("context", "inverse", "markov", "shortest")
SOLVERS = ("numba", "gurobi", "cp-sat", "ortools")
_SETTING_OPTIONS = ("method", "solver", "seed", "jobs", "scheduler", "time_budget")


class Commands(Protocol):
    """What `ArgumentParser.add_subparsers` returns."""

    def add_parser(self, name: str, **options: Any) -> ArgumentParser: ...


def add_command(commands: Commands, name: str, summary: str, *, cluster: bool = False) -> ArgumentParser:
    parser = commands.add_parser(name, help=summary, description=summary)
    common = parser.add_argument_group("common options")
    common.add_argument("--config", type=Path, metavar="FILE.toml", help="settings; options override them")
    common.add_argument("--jobs", type=int, metavar="N", help="worker processes (default: one per CPU)")
    common.add_argument("--seed", type=int, metavar="N", help="the same seed gives the same result")
    if cluster:
        common.add_argument("--scheduler", metavar="ADDRESS", help="work on this Dask cluster")
    return parser


def add_method_option(parser: ArgumentParser) -> None:
    parser.add_argument("--method", choices=METHODS, help="how to learn (default: context)")


def add_solver_option(parser: ArgumentParser) -> None:
    parser.add_argument("--solver", choices=SOLVERS, help="what finds tours (default: numba)")


def settings_from(arguments: Namespace) -> "Settings":
    from msgspec.structs import replace

    from drivelike.domain.settings import Settings
    from drivelike.formats.config import read_settings

    given = {name: getattr(arguments, name, None) for name in _SETTING_OPTIONS}
    settings = read_settings(arguments.config) if arguments.config else Settings()
    return replace(settings, **{name: value for name, value in given.items() if value is not None})
