"""The values inside a route's records. What is missing or of the wrong kind reads as NaN or empty."""

import re
import struct
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

import msgspec
import numpy as np

from drivelike.arrays import Floats, Matrix
from drivelike.io.challenge.records import Record


def as_mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_number(value: Any) -> float:
    try:
        return np.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        return np.nan


def as_text(value: Any) -> str:
    text = "" if value is None else str(value).strip()
    return "" if text in ("nan", "NaN") else text  # Bare, or quoted to get past a strict parser.


def as_sequence(positions: Any) -> list[str] | None:
    """Stop ids in order, from {stop: position}; None unless the positions are 0, 1, 2 and so on."""
    stop_at = {as_number(place): stop for stop, place in as_mapping(positions).items()}
    if not stop_at or stop_at.keys() != set(range(len(positions))):
        return None
    return [stop_at[place] for place in range(len(positions))]


@lru_cache(maxsize=1024)
def read_timestamp(text: str) -> datetime:
    """ISO 8601, with or without leading zeros; in UTC unless it says otherwise."""
    try:
        moment = datetime.fromisoformat(re.sub(r"(?<=[-T :])(?=\d(?!\d))", "0", text.replace("/", "-")))
    except ValueError:
        raise ValueError(f"'{text}' is not a date and time like 2018-07-27 16:00:00") from None
    return moment.replace(tzinfo=moment.tzinfo or UTC)


def read_times(record: Record, stops: Sequence[str]) -> Matrix:
    """Travel times between these stops."""
    try:
        return _read_clean_times(record.read(), stops)
    except (ValueError, KeyError):
        times, index = np.full((len(stops), len(stops)), np.nan), {stop: k for k, stop in enumerate(stops)}
        for origin, row in record.members():
            if origin in index:
                times[index[origin]] = list(map(as_number, map(as_mapping(row).get, stops)))
        return times


def _read_clean_times(content: bytes, stops: Sequence[str]) -> Matrix:
    """A struct with a field for each stop decodes in half the time of a dict."""
    names = {f"to{number}": stop for number, stop in enumerate(stops)}
    row_type = msgspec.defstruct("Row", [(name, float, np.nan) for name in names], rename=names, gc=False)
    rows = msgspec.json.decode(content, type=dict[str, row_type])  # type: ignore[valid-type]
    pack = struct.Struct(f"{len(stops)}d").pack
    packed = bytearray().join(pack(*msgspec.structs.astuple(rows[stop])) for stop in stops)
    return np.frombuffer(packed).reshape(len(stops), len(stops))


def read_packages(packages: Any, stops: Sequence[str], midnight: str) -> tuple[Floats, Floats, list[str]]:
    """Each stop's window, in seconds after `midnight`, and service time; and what could not be read.

    A stop's window is what all of its packages' windows share.
    """
    windows, service = [[-np.inf, np.inf] for _ in stops], [0.0] * len(stops)
    faults, by_stop = [], as_mapping(packages)
    for number, stop in enumerate(stops):
        for package in map(as_mapping, as_mapping(by_stop.get(stop)).values()):
            seconds = as_number(package.get("planned_service_time_seconds"))
            service[number] += seconds if 0 < seconds < np.inf else 0.0
            window = as_mapping(package.get("time_window"))
            for side, field, narrower in ((0, "start_time_utc", max), (1, "end_time_utc", min)):
                if moment := as_text(window.get(field)):
                    try:
                        after = (read_timestamp(moment) - read_timestamp(midnight)).total_seconds()
                        windows[number][side] = narrower(windows[number][side], after)
                    except ValueError as error:
                        faults.append(f"the {field} of stop {stop} was not used: {error}")
    return np.array(windows), np.array(service), faults
