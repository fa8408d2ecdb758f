"""Standard streams whose faults cost only what was to be printed, never the work."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from typing import Any, TextIO


class Forgiving:
    """Wraps a stream so that writing succeeds even if it is closed, full or no longer read."""

    def __init__(self, stream: TextIO | None) -> None:
        self._stream = stream or open(os.devnull, "w")  # noqa: PTH123, SIM115
        self.fault: OSError | None = None
        if isinstance(self._stream, TextIOWrapper):
            self._stream.reconfigure(errors="backslashreplace")  # Windows redirects in a narrow code page.

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        with self._forgiven():
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with self._forgiven():
            self._stream.flush()

    @contextmanager
    def _forgiven(self) -> Iterator[None]:
        try:
            yield
        except OSError as fault:
            self.fault = fault
            with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
                os.dup2(nowhere.fileno(), self._stream.fileno())  # Or Python's last flush fails too.


def log_to(stream: Forgiving, level: int) -> None:
    logging.basicConfig(stream=stream, format="%(message)s", force=True)
    logging.getLogger("drivelike").setLevel(level)
