"""The values inside a route's records. What is missing or of the wrong kind reads as NaN or empty."""

import struct
from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np

from drivelike.domain.arrays import Matrix
from drivelike.formats.challenge.records import Record


def as_mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_number(value: Any) -> float:
    try:
        return np.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        return np.nan


def as_text(value: Any) -> str:
    return "" if value is None or value != value else str(value).strip()


def as_sequence(positions: Any) -> list[str] | None:
    """Stop ids in order, from {stop: position}; None unless the positions are 0, 1, 2 and so on."""
    places = list(as_mapping(positions).values())
    if not places or any(type(place) is not int for place in places):
        return None
    return sorted(positions, key=positions.get) if sorted(places) == list(range(len(places))) else None


def read_times(record: Record, stops: Sequence[str]) -> Matrix:
    """Travel times between these stops."""
    try:
        return _read_clean_times(record.read(), stops)
    except (ValueError, KeyError):
        origins = as_mapping(record.parse())
        rows = [as_mapping(origins.get(stop)) for stop in stops]
        return np.array([[as_number(row.get(stop)) for stop in stops] for row in rows])


def _read_clean_times(content: bytes, stops: Sequence[str]) -> Matrix:
    """A struct with a field for each stop decodes in half the time of a dict."""
    names = {f"to{number}": stop for number, stop in enumerate(stops)}
    row_type = msgspec.defstruct("Row", [(name, float, np.nan) for name in names], rename=names, gc=False)
    rows = msgspec.json.decode(content, type=dict[str, row_type])  # type: ignore[valid-type]
    pack = struct.Struct(f"{len(stops)}d").pack
    packed = bytearray().join(pack(*msgspec.structs.astuple(rows[stop])) for stop in stops)
    return np.frombuffer(packed).reshape(len(stops), len(stops))
