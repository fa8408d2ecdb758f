"""Notices: what a run tells its user beside its results. They go through `logging`."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

ROUTINE = {"is_routine": True}
"""The `extra` of a warning that need not interrupt: the plan itself shows it, or it comes every day."""


class Notice(NamedTuple):
    text: str
    is_urgent: bool


@contextmanager
def collected() -> Iterator[list[Notice]]:
    """Gathers the notices that are logged meanwhile."""
    collector, logger = _Collector(), logging.getLogger("drivelike")
    logger.addHandler(collector)
    try:
        yield collector.notices
    finally:
        logger.removeHandler(collector)


class _Collector(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.notices = list[Notice]()

    def emit(self, record: logging.LogRecord) -> None:
        is_urgent = record.levelno >= logging.WARNING and not getattr(record, "is_routine", False)
        self.notices.append(Notice(record.getMessage(), is_urgent))
