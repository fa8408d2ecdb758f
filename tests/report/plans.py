"""Plans with something of everything, for the tests of what shows them."""

import io
from functools import cache

import pandas as pd

import drivelike
from drivelike import Settings, fleet
from drivelike.dispatch import plan_table
from drivelike.synthetic.fleet import Firm

QUICK = Settings(method="markov", jobs=1, fleet=fleet.FleetSettings(iterations=60))
ADDRESS = "194 Kingfisher Industrial Estate, Northamptonshire"


def table(text):
    return pd.read_csv(io.StringIO(text.replace(" | ", "\n")), dtype=str)


@cache
def model():
    history = Firm(vans=3, stops_per_van=5, days=8, window_share=0.1).history()
    return drivelike.fit(history, QUICK)


def orders(size, **columns):
    """On a spiral around the model's depot."""
    turns = pd.Series(range(size))
    places = (0.01 + turns / (25 * size)) * 1j ** (turns * 0.77)
    stops = {"date": "2025-04-07", "stop": [f"s{k}" for k in turns], "lat": 45 + places.to_numpy().real}
    return pd.DataFrame(stops | {"lng": 5 + places.to_numpy().imag} | columns).round(5)


def shared_out(stops, vehicles):
    vehicles = table(vehicles) if isinstance(vehicles, str) else vehicles
    return plan_table(model(), stops, QUICK, vehicles=vehicles, are_orders=True)


def applied(stops, **more):
    return drivelike.plan(model(), stops, QUICK, **more)


def under_way():
    """Van A has made its first two stops, and has been given one of B's."""
    first = shared_out(
        orders(8, demand=1), "vehicle,capacity,max_stops,shift_start | A,9,5,08:00 | B,9,5,08:00"
    )
    stops = first.table.query("sequence > 0").groupby("vehicle")["stop"].agg(list)
    done = pd.DataFrame({"vehicle": "A", "stop": stops["A"][:2], "arrival": ["08:11", "08:22"]})
    return drivelike.replan(model(), first, QUICK, done=done, now="08:30", move=[(stops["B"][-1], "A")])
