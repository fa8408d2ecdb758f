"""Time windows and service times, from a route's packages."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from drivelike.domain.arrays import Floats
from drivelike.formats.challenge.values import as_mapping, as_number, as_text, read_moment


def read_packages(packages: Any, stops: Sequence[str], departure: str) -> tuple[Floats, Floats, list[str]]:
    """Each stop's window, in seconds after departure, and service time; and what could not be read.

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
                        after = (read_moment(moment) - read_moment(departure)).total_seconds()
                        windows[number][side] = narrower(windows[number][side], after)
                    except ValueError as error:
                        faults.append(f"the {field} of stop {stop} was not used: {error}")
    return np.array(windows), np.array(service), faults
