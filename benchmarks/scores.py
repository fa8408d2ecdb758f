"""How close each method comes to the drivers on the real folds, beside the challenge's winner.

python benchmarks/scores.py                  every table: about 45 minutes on two cores
python benchmarks/scores.py methods ablation
"""

from argparse import ArgumentParser
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from common import print_table, winner_scores
from runs import Outcome, Run, outcomes

from drivelike.evaluation.intervals import paired_ratio
from drivelike.settings import ContextSettings, FeatureGroup, Settings, literal_values

Results = Callable[[Sequence[Run]], dict[str, list[Outcome]]]

METHODS = {name: Run(name, Settings(method=name)) for name in ("context", "inverse", "markov", "shortest")}
ONE_NETWORK = Settings(context=ContextSettings(networks=1))
"""For the side studies: cheaper than the default, and a little worse."""
WITH_WINDOWS = ("DBO1", "DSE2")
HELD_OUT = ("DBO2", "DCH1", "DLA7")


def column(results: Sequence[Outcome], field: str) -> np.ndarray:
    return np.array([getattr(result, field) for result in results], dtype=float)


def mean_score(results: Sequence[Outcome]) -> str:
    return f"{column(results, 'score').mean():.4f}"


def ratio(ours: Sequence[Outcome], theirs: Sequence[Outcome]) -> str:
    by_id = {result.id: result.score for result in theirs}
    return f"{paired_ratio(column(ours, 'score'), np.array([by_id[result.id] for result in ours])):.3f}"


def methods(results: Results) -> None:
    found, winner, rows = results(list(METHODS.values())), winner_scores(), []
    theirs = np.array([winner[result.id] for result in found["context"]])
    for name, own in found.items():
        drive = column(own, "drive_seconds").mean() / column(own, "drivers_drive_seconds").mean()
        late = sum(result.late_stops for result in own if result.depot in WITH_WINDOWS)
        rows.append(
            (name, mean_score(own), f"{paired_ratio(column(own, 'score'), theirs):.3f}", f"{drive:.3f}", late)
        )
    drivers_late = sum(result.drivers_late_stops for result in own if result.depot in WITH_WINDOWS)
    rows += [("The winner", f"{theirs.mean():.4f}", 1, "", ""), ("The drivers", 0, "", 1, drivers_late)]
    print_table((f"{len(theirs)} routes", "Score", "Over the winner's", "Drive time", "Late stops"), rows)

    fifths = np.array_split(sorted(found["context"], key=lambda result: result.confidence), 5)
    confidences = [f"{column(fifth, 'confidence').mean():.2f}" for fifth in fifths]
    print_table(("Confidence, by fifths", *confidences), [("Score", *map(mean_score, fifths))])


def ablation(results: Results) -> None:
    learned = [group for group in literal_values(FeatureGroup) if group != "theta"]
    groups = [(), *zip(learned), ("history_by_id", "history_by_place")]
    runs = [
        Run(
            f"Without {', '.join(left)}" if left else "Every feature",
            Settings(context=ContextSettings(networks=1, epochs=6, without=left)),
            folds=(1,),
        )
        for left in groups
    ]
    found = results(runs)
    rows = [(name, mean_score(own), ratio(own, found[runs[0].name])) for name, own in found.items()]
    print_table(("One network of 6 epochs, fold 1", "Score", "Over every feature's"), rows)


def new_depots(results: Results) -> None:
    run = Run("context without three depots", ONE_NETWORK, without_depots=HELD_OUT)
    found, rows = results([run, METHODS["inverse"]]), []
    for depot in HELD_OUT:
        ours, theirs = ([result for result in own if result.depot == depot] for own in found.values())
        rows.append((depot, len(ours), mean_score(ours), mean_score(theirs), ratio(ours, theirs)))
    print_table(("Depot", "Routes", "context, without all three", "inverse, with them", "Ratio"), rows)


def small_histories(results: Results) -> None:
    rows = []
    for size in (20, 100):
        runs = [
            Run(f"{name} on {size}", METHODS[name].settings, history_routes=size)
            for name in ("context", "inverse")
        ]
        ours, theirs = results(runs).values()
        rows.append((size, mean_score(ours), mean_score(theirs), ratio(ours, theirs)))
    print_table(("History routes", "context", "inverse", "Ratio"), rows)


def no_zones(results: Results) -> None:
    rows = []
    denials = {
        "Zones in the history only": {"new_zones": False},
        "No zones": {"zones": False},
        "No zones or travel times": {"zones": False, "travel_times": False},
    }
    for name, denied in denials.items():
        runs = [
            Run(f"{name}, {settings.method}", settings, **denied)
            for settings in (ONE_NETWORK, METHODS["shortest"].settings)
        ]
        ours, theirs = results(runs).values()
        rows.append((name, mean_score(ours), mean_score(theirs), ratio(ours, theirs)))
    print_table(("Input", "context, one network", "shortest", "Ratio"), rows)


def updates(results: Results) -> None:
    rows = []
    for name in ("context", "inverse"):
        settings = METHODS[name].settings
        runs = [
            Run(f"{name} updated", settings, folds=(3,), days_by_update=3),
            Run(name, settings, folds=(3,)),
        ]
        updated, rebuilt = results(runs).values()
        rows.append((name, mean_score(updated), mean_score(rebuilt), ratio(updated, rebuilt)))
    print_table(("Fold 3", "Last three days by update", "Rebuilt", "Ratio"), rows)


def main() -> None:
    tables = {
        table.__name__: table for table in (methods, ablation, new_depots, small_histories, no_zones, updates)
    }
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help=f"any of {', '.join(tables)}")
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--reuse", action="store_true", help="keep the outcomes of earlier runs")
    arguments = parser.parse_args()
    for name in arguments.tables or tables:
        tables[name](partial(outcomes, jobs=arguments.jobs, reuse=arguments.reuse))


if __name__ == "__main__":
    main()
