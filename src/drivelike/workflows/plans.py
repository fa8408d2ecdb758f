"""A batch of plans, in memory until the user writes it."""

import logging
from abc import ABC, abstractmethod
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path

import pandas as pd

from drivelike.domain.plan import Plan
from drivelike.domain.settings import Settings
from drivelike.domain.snapshot import Snapshot
from drivelike.domain.workers import Workers
from drivelike.formats.challenge.layout import DataFolder
from drivelike.formats.challenge.routes import read_new_routes
from drivelike.formats.files import exclusive, publish
from drivelike.formats.tables.writing import table_bytes
from drivelike.workflows.apply import apply, log_summary

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Plans(ABC):
    routes: list[Plan] = field(repr=False)

    @property
    @abstractmethod
    def table(self) -> pd.DataFrame:
        """The stops in driving order."""

    def write(self, *files: str | PathLike[str]) -> None:
        """Each name's ending gives its format. No file is replaced until all are safely on disk."""
        contents = {path: self._content(path) for path in map(Path, files)}
        # One file is replaced in one step. Several could be mixed up with another run's.
        folders = {path.parent.resolve() for path in contents} if len(contents) > 1 else set()
        with ExitStack() as locks:
            for folder in folders:
                locks.enter_context(exclusive(folder))
            publish(contents)
        log.info("Wrote %s.", ", ".join(map(str, contents)))

    def _content(self, path: Path) -> bytes:
        return table_bytes(self.table, path)


class _FolderPlans(Plans):
    @cached_property
    def table(self) -> pd.DataFrame:
        rows = [
            (*plan.key, stop, step, plan.confidence, plan.flags.get(stop, ""))
            for plan in self.routes
            for step, stop in enumerate(plan.stops)
        ]
        return pd.DataFrame(
            rows, columns=["depot", "date", "route_id", "stop_id", "sequence", "confidence", "flag"]
        )


def plan_folder(model: Snapshot, root: Path, settings: Settings, workers: Workers) -> Plans:
    plans = apply(model, read_new_routes(DataFolder(root)), settings, workers)
    log_summary(plans)
    return _FolderPlans(plans)
