"""The forms that the challenge's files really take, through build, apply and score."""

import json
import random
import shutil
import tracemalloc
from math import inf, isfinite, nan

import pytest

from drivelike.cli.main import main
from drivelike.dispatch import apply_folder
from drivelike.errors import InputError
from drivelike.evaluation.challenge import score_folder
from drivelike.fitting.models import build_into
from drivelike.io.challenge.layout import DataFolder
from drivelike.io.challenge.records import index_records
from drivelike.io.challenge.routes import read_new_routes, read_past_routes
from drivelike.io.challenge.writing import write_data_tree
from drivelike.io.sources import open_history
from drivelike.model.storage import load
from drivelike.settings import Settings
from drivelike.synthetic.city import City
from drivelike.travel.roads import Roads

CITY = City(1, days=10, new_days=1, zones_per_route=8, stops_per_zone=3, unzoned_share=0, window_share=0.2)
SETTINGS = Settings(method="inverse", jobs=1)
ROADS = Roads(SETTINGS)
PAST, NEW = next(CITY.history()), next(CITY.new_routes())


class Files:
    """A data folder's inputs as Python objects, with short names for one route's parts."""

    def __init__(self, root, new=True):
        self.root, self.prefix = root, "new_" * new
        self.paths = {path.stem: path for path in root.glob("*_inputs/*.json")}
        self.contents = {name: json.loads(path.read_text()) for name, path in self.paths.items()}
        driven = NEW if new else PAST
        self.id, self.order = driven.route.key.id, [driven.route.stops[stop] for stop in driven.tour]
        self.route, self.times, self.packages, sequence = (
            self[name][self.id] for name in ("route_data", "travel_times", "package_data", "actual_sequences")
        )
        self.stops, self.actual = self.route["stops"], sequence["actual"]
        self.station, self.stop = self.order[0], self.order[5]

    def __getitem__(self, name):
        return self.contents[self.prefix + name]

    def save(self):
        for name, path in self.paths.items():
            path.write_text(json.dumps(self.contents[name]))
        return self.root

    def keep(self, drop_offs):
        for stop in self.order[drop_offs + 1 :]:
            for part in (self.stops, self.actual, self.packages, self.times, *self.times.values()):
                del part[stop]

    def set_window(self, start, end):
        (package,) = self.packages[self.stop].values()
        day = self.route["date_YYYY_MM_DD"]
        package["time_window"] = {"start_time_utc": f"{day} {start}", "end_time_utc": f"{day} {end}"}


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    root = tmp_path_factory.mktemp("clean")
    write_data_tree(root, CITY.history(), CITY.new_routes())
    build_folder(root, SETTINGS)
    apply_folder(DataFolder(root), SETTINGS)
    return root


@pytest.fixture
def root(clean, tmp_path):
    return shutil.copytree(clean, tmp_path / "data")


@pytest.fixture
def files(root):
    return Files(root)


def build_folder(root, settings):
    build_into(DataFolder(root).model, open_history(root, settings), settings)
    return load(DataFolder(root).model)


def proposals(root):
    return json.loads(DataFolder(root).proposals.read_text())


def planned(root):
    """The plan for the route that the tests change."""
    return next(
        day.routes[0] for day in apply_folder(DataFolder(root), SETTINGS) if day.key.id == NEW.route.key.id
    )


def facts(route):
    arrays = (route.coordinates, route.times, route.windows, route.service)
    return route.key, route.stops, route.zones, route.vehicle.start, *(array.tolist() for array in arrays)


def as_read(root):
    history = [ROADS.driven(source.load())[0] for source in read_past_routes(DataFolder(root))]
    days = [ROADS.timed(source.load()) for source in read_new_routes(DataFolder(root))]
    assert not any(day.faults or day.set_aside for day in days)
    new = [day.route for day in days]
    return sorted((facts(d.route), d.tour.tolist(), d.rating) for d in history), sorted(map(facts, new))


def rewrite(root, change):
    for path in root.glob("*_inputs/*.json"):
        path.write_bytes(change(path.read_text()).encode())


def shuffled(text):
    def shuffle(pairs):
        return dict(random.Random(len(pairs)).sample(pairs, len(pairs)))

    return json.dumps(json.loads(text, object_pairs_hook=shuffle))


def test_what_is_written_reads_back(clean):
    history = sorted((facts(d.route), d.tour.tolist(), d.rating) for d in CITY.history())
    assert as_read(clean) == (history, sorted(facts(d.route) for d in CITY.new_routes()))


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda text: text.replace("NaN", "null"), id="null"),
        pytest.param(lambda text: text.replace("NaN", '""'), id="empty text"),
        pytest.param(lambda text: text.replace("NaN", '"NaN"'), id="quoted NaN"),
        pytest.param(lambda text: json.dumps(json.loads(text), indent=4), id="indented"),
        pytest.param(lambda text: "\ufeff" + text.replace(",", ",\r\n") + "\r\n", id="Windows"),
        pytest.param(shuffled, id="keys in any order"),
        pytest.param(lambda text: text.replace(" 0", " ").replace('"08:', '"8:'), id="one-digit hours"),
        pytest.param(lambda text: text.replace("2025-03-", "2025-3-"), id="one-digit months"),
        pytest.param(lambda text: text.replace("2025-03-", "2025/03/"), id="slashes"),
        pytest.param(lambda text: json.dumps(json.loads(text, parse_int=float)), id="positions with a point"),
        pytest.param(lambda text: json.dumps(json.loads(text, parse_int=str, parse_float=str)), id="quoted"),
    ],
)
def test_other_spellings_read_as_the_clean_files(clean, root, change):
    rewrite(root, change)
    assert as_read(root) == as_read(clean)


def test_the_public_release_has_other_names_and_two_roots(clean, root, tmp_path):
    evaluation = tmp_path / "almrrc2021-data-evaluation"
    for path in root.glob("*_inputs/new_*"):
        (evaluation / path.parent.name).mkdir(parents=True, exist_ok=True)
        path.rename(evaluation / path.parent.name / path.name.replace("new_", "eval_"))
    assert main(["apply", str(evaluation), "--model", str(DataFolder(root).model)]) == 0
    assert proposals(evaluation) == proposals(clean)
    assert all(score_folder(DataFolder(evaluation)).route_feasibility.values())


def test_invalid_sequence_scores_are_needed_only_for_an_invalid_route(root):
    DataFolder(root).score_input("invalid_sequence_scores").unlink()
    assert isfinite(score_folder(DataFolder(root)).submission_score)
    DataFolder(root).proposals.write_text(json.dumps(proposals(root) | {NEW.route.key.id: {}}))
    with pytest.raises(InputError, match=f"{NEW.route.key.id}.*new_invalid_sequence_scores"):
        score_folder(DataFolder(root))


def test_a_large_file_on_one_line_is_never_held_whole(tmp_path):
    path, matrix = tmp_path / "travel_times.json", json.dumps({'a"}\\': [1.5] * 20_000})
    path.write_text("{" + ",".join(f'"{route}":{matrix}' for route in range(400)) + "}")
    index_records(path)  # Loads the kernel.
    tracemalloc.start()
    sizes = [len(record.read()) for record in index_records(path).values()]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert sizes == [len(matrix)] * 400
    assert peak < path.stat().st_size / 3


@pytest.mark.parametrize("name", ["NA", "007", "NaN", "null", 'a "b" \\ {ü}'])
def test_a_stop_id_is_text(files, name):
    before = planned(files.root).stops
    rewrite(files.root, lambda text: text.replace(f'"{files.stop}"', json.dumps(name)))
    assert planned(files.root).stops == tuple(name if stop == files.stop else stop for stop in before)
    assert score_folder(DataFolder(files.root)).route_feasibility[files.id]


def test_a_stop_without_a_zone_joins_a_nearby_stops(files):
    before = planned(files.root).stops
    twin = next(
        s
        for s in files.order
        if s != files.stop and files.stops[s]["zone_id"] == files.stops[files.stop]["zone_id"]
    )
    files.stops[files.stop]["zone_id"] = nan
    files.times[files.stop][twin] = files.times[twin][files.stop] = 1.0
    after = planned(files.save()).stops
    assert abs(after.index(files.stop) - after.index(twin)) == 1
    assert sorted(after) == sorted(before)


def no_zones(files):
    for stop in files.stops.values():
        stop["zone_id"] = nan


def odd_zone_ids(files):
    for stop in files.stops.values():
        stop["zone_id"] = stop["zone_id"] == stop["zone_id"] and f"LOA{sum(stop['zone_id'].encode())}X"


def new_station(files):
    files.route["station_code"] = "DBO6"


@pytest.mark.parametrize("change", [no_zones, odd_zone_ids, new_station])
def test_a_route_that_history_says_nothing_about_is_still_a_good_one(files, change):
    change(files)
    plan = planned(files.save())
    assert (plan.stops[0], sorted(plan.stops)) == (files.station, sorted(files.order))
    assert not plan.faults and not plan.flags
    driven = sum(
        files.times[a][b] for a, b in zip(files.order, [*files.order[1:], files.station], strict=True)
    )
    assert plan.drive_seconds < 1.2 * driven


def test_history_does_not_follow_a_zone_id_to_another_place(files):
    for stop in files.stops.values():
        stop["lat"] += 0.1
    moved = planned(files.save()).stops
    new_station(files)
    assert planned(files.save()).stops == moved


def test_no_rating_and_no_package_file(root):
    files = Files(root, new=False)
    del files.route["route_score"]
    for path in files.save().glob("*/*package_data.json"):
        path.unlink()
    ratings = {past.key.id: past.rating for past in build_folder(root, SETTINGS).history}
    assert ratings[files.id] is None
    route = ROADS.timed(read_new_routes(DataFolder(root))[0].load()).route
    assert route.windows.tolist() == [[-inf, inf]] * len(route.stops)
    assert not planned(root).faults


def test_a_window_that_ends_before_departure_is_reported(files):
    files.set_window("5:00:00", "7:00:00")
    planned(files.save())
    summary = json.loads(DataFolder(files.root).summary.read_text())["routes"][files.id]
    assert summary["unmeetable_windows"] == summary["late_stops"] == [files.stop]


def test_an_unreadable_window_or_date_is_reported(files):
    files.set_window("9:00:00", "noon")
    assert f"end_time_utc of stop {files.stop}" in planned(files.save()).faults[0]
    files.route["date_YYYY_MM_DD"] = "03/04/2025"
    assert "'03/04/2025', is not a date" in planned(files.save()).faults[0]


@pytest.mark.parametrize(
    ("package", "fault"),
    [
        ({"planned_service_time_seconds": "1,5"}, "'1,5' is no number of seconds"),
        ({"planned_service_time_seconds": -60}, "'-60' is no number of seconds"),
        ({"planned_service_time_seconds": inf}, "'inf' is no number of seconds"),
        ({"time_window": "09:00-10:00"}, "time_window of stop"),
        ({"time_window": {"start": "09:00", "end": "10:00"}}, "no start_time_utc or end_time_utc"),
        ([{"planned_service_time_seconds": 60}], "package data of stop"),
    ],
)
def test_a_package_that_cannot_be_read_is_reported(files, package, fault):
    files.packages[files.stop]["another"] = package
    (reported,) = planned(files.save()).faults
    assert fault in reported and files.stop in reported


@pytest.mark.parametrize("blank", [None, nan, "", "NaN"])
def test_a_blank_package_is_no_fault(files, blank):
    files.packages[files.stop]["another"] = {"planned_service_time_seconds": blank, "time_window": blank}
    assert not planned(files.save()).faults


def test_packages_under_a_misspelt_stop_are_reported(files):
    files.packages[files.stop.lower()] = files.packages.pop(files.stop)
    assert f"packages for stop {files.stop.lower()}" in planned(files.save()).faults[0]


def test_a_stops_endless_time_to_itself_changes_no_score(clean, files):
    files.times[files.stop][files.stop] = inf
    files.paths["new_travel_times"].write_text(json.dumps(files["travel_times"]))
    assert score_folder(DataFolder(files.root)) == score_folder(DataFolder(clean))


def test_two_stops_with_one_id_are_refused(files):
    path = files.paths["new_route_data"]
    path.write_text(path.read_text().replace(f'"{files.stop}"', f'"{files.order[6]}"'))
    with pytest.raises(InputError, match=f"duplicate key.*{files.order[6]}"):
        planned(files.root)


def one_place(files):
    for stop in files.stops.values():
        stop.update(lat=52.0, lng=5.0)


def every_leg(seconds):
    return lambda files: [row.update(dict.fromkeys(row, seconds)) for row in files.times.values()]


@pytest.mark.parametrize(
    "change",
    [*(lambda files, n=n: files.keep(n) for n in range(3)), one_place, every_leg(60), every_leg(0)],
    ids=["no drop-offs", "one", "two", "equal coordinates", "equal times", "zero times"],
)
def test_a_degenerate_route_gets_a_valid_sequence_and_a_finite_score(root, change):
    for new in (False, True):
        change(files := Files(root, new))
        files.save()
    build_folder(root, SETTINGS)
    planned(root)
    scores = score_folder(DataFolder(root))
    assert scores.route_feasibility[files.id]
    assert isfinite(scores.route_scores[files.id])


def times_of_stop(seconds):
    return lambda files: files.times[files.stop].update(dict.fromkeys(files.order, seconds))


FAULTY_STOP = {
    "two stations": lambda files: files.stops[files.stop].update(type="Station"),
    "no row in the matrix": lambda files: files.times.pop(files.stop),
    "no column in the matrix": lambda files: [row.pop(files.stop) for row in files.times.values()],
    "negative times": times_of_stop(-1),
    "infinite times": times_of_stop(inf),
    "NaN times": times_of_stop(nan),
    "no coordinates": lambda files: files.stops[files.stop].update(lat=None),
}
FAULTY_ROUTE = {
    "no station": lambda files: files.stops[files.station].update(type="Dropoff"),
    "not in the route file": lambda files: files["route_data"].pop(files.id),
    "not in the matrix file": lambda files: files["travel_times"].pop(files.id),
    "not in the package file": lambda files: files["package_data"].pop(files.id),
    "a null matrix": lambda files: files["travel_times"].update({files.id: None}),
}
FAULTY_SEQUENCE = {
    "a position twice": lambda files: files.actual.update({files.stop: 1}),
    "a stop left out": lambda files: files.actual.pop(files.order[-1]),
    "an unknown stop": lambda files: files.actual.update(unknown=len(files.order)),
    "the station not first": lambda files: files.actual.update({files.station: 5, files.stop: 0}),
    "another station": lambda files: files.actual.update(unknown=files.actual.pop(files.station)),
    "not in the sequence file": lambda files: files["actual_sequences"].pop(files.id),
}
FAULTS = FAULTY_STOP | FAULTY_ROUTE | FAULTY_SEQUENCE


@pytest.mark.parametrize("fault", FAULTS)
def test_build_skips_a_faulty_route_and_says_so(root, fault, caplog):
    FAULTS[fault](files := Files(root, new=False))
    learned = {past.key.id for past in build_folder(files.save(), Settings(method="shortest")).history}
    assert learned == {driven.route.key.id for driven in CITY.history()} - {files.id}
    assert f"Skipped route {files.id}" in caplog.text


@pytest.mark.parametrize("fault", FAULTY_STOP | FAULTY_ROUTE)
def test_apply_keeps_every_stop_of_a_faulty_route_and_says_so(clean, files, fault, caplog):
    FAULTS[fault](files)
    assert sorted(planned(files.save()).stops) == sorted(files.order)
    assert f"Route {files.id}" in caplog.text
    assert proposals(files.root) | {files.id: None} == proposals(clean) | {files.id: None}


@pytest.mark.parametrize("fault", FAULTY_STOP)
def test_apply_orders_the_sound_stops_as_if_the_faulty_one_were_not_there(files, fault):
    FAULTS[fault](files)
    plan = planned(files.save())
    assert list(plan.flags) == [files.stop]
    del files.stops[files.stop]
    assert plan.stops == (*planned(files.save()).stops, files.stop)


def spoil(pattern, change):
    def spoiling(root):
        (path,) = root.glob(f"*/{pattern}")
        path.write_bytes(change(path.read_bytes()))

    return spoiling


def remove(pattern):
    return lambda root: [path.unlink() for path in root.glob(pattern)]


@pytest.mark.parametrize(
    ("command", "change", "message"),
    [
        (
            "build",
            spoil("travel_times.json", lambda text: text[:-999]),
            "travel_times.json: it is empty or cut",
        ),
        (
            "apply",
            spoil("new_route_data.json", lambda text: text[:-1]),
            "new_route_data.json: it is empty or",
        ),
        (
            "score",
            spoil("new_actual_sequences.json", lambda _: b""),
            "new_actual_sequences.json: it is empty",
        ),
        ("apply", spoil("new_route_data.json", lambda text: b"[" + text + b"]"), "not one JSON object"),
        ("apply", spoil("new_route_data.json", lambda text: text.decode().encode("utf-16")), "UTF-8"),
        ("apply", spoil("new_route_data.json", lambda text: text[:-1] + b"," + text[1:]), "in it twice"),
        (
            "apply",
            spoil("new_travel_times.json", lambda text: text.replace(b"0.0", b"0,0")),
            "not valid JSON",
        ),
        (
            "apply",
            spoil("new_travel_times.json", lambda text: text.replace(b"ID_", b"")),
            "different batches",
        ),
        ("build", remove("*_inputs/*"), "is this an rc-cli data folder"),
        ("build", spoil("route_data.json", lambda _: b"{}"), "route_data.json holds no routes"),
        ("build", spoil("actual_sequences.json", lambda _: b"{}"), "no usable route"),
        ("apply", remove("*/model.json"), "holds no model"),
        ("apply", remove("*/*.npz"), "is damaged"),
        ("apply", spoil("model.json", lambda text: text[:-9]), "is damaged"),
        ("apply", spoil("model.json", lambda text: text.replace(b"DEP1", b"DEP2")), "is damaged"),
        ("apply", spoil("*.npz", lambda arrays: arrays[:-9]), "is damaged"),
        ("apply", spoil("model.json", lambda _: b'{"format": 99}'), "upgrade drivelike"),
    ],
)
def test_an_unusable_file_gives_one_error_and_leaves_the_outputs(root, capsys, command, change, message):
    change(root)
    outputs = {path: path.read_bytes() for path in root.glob("*_outputs/[!.]*")}
    assert main([command, str(root), *["--method=shortest"] * (command == "build")]) == 1
    (error,) = capsys.readouterr().err.splitlines()
    assert message in error
    assert {path: path.read_bytes() for path in root.glob("*_outputs/[!.]*")} == outputs
