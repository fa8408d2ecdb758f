"""Every example in the manual runs, page by page, on the synthetic city.

A block with `title="NAME"` is a file. `<!-- not run -->` before a block skips it.
An example that holds a network address is never run.
"""

import re
import shlex
import shutil
import sys
from pathlib import Path
from types import ModuleType

import msgspec
import pandas as pd
import pytest

from drivelike.cli.main import main
from drivelike.io.challenge.writing import write_data_tree
from drivelike.sequencing.context.training import Trainer
from drivelike.settings import ContextSettings, Group, Settings
from drivelike.synthetic.city import City
from drivelike.synthetic.fleet import Firm
from tests.sample_tables import history_table, stops_table

ROOT = Path(__file__).resolve().parents[1]
BLOCK = re.compile(r'(<!-- not run -->\s*)?^```(\w*)(?: title="(.+?)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"(?:\$ )?(?:uv run )?((?:drivelike|cp) .*)")
CITY = City(depots=1, days=6, new_days=1, routes_per_day=2, zones_per_route=5, stops_per_zone=2)


def write_fleet_tables():
    firm = Firm(vans=2, stops_per_van=4, days=4)
    for name, table in (("history", firm.history()), ("orders", firm.stops()), ("vehicles", firm.vehicles())):
        table.to_csv(f"{name}.csv", index=False)


def write_orders():
    stops = pd.read_csv("stops.csv", dtype=str)
    stops.query("type == 'stop'")[["date", "stop_id", "lat", "lng"]].to_csv("orders.csv", index=False)
    stops[["route_id"]].drop_duplicates().to_csv("vehicles.csv", index=False)


def write_morning():
    """A plan for three vans, and what has happened to it by half past ten."""
    stops = pd.DataFrame(
        {"stop": [f"C{k}" for k in range(20)], "lat": [52 + k / 500 for k in range(20)], "lng": 5.0}
    )
    vans = stops["stop"].map({"C1": "Van 1", "C4": "Van 1", "C9": "Van 2", "C18": "Van 3"})
    pd.DataFrame({"vehicle": ["Van 1", "Van 2", "Van 3"]}).to_csv("vehicles.csv", index=False)
    stops.assign(required_vehicle=vans)[1:].to_csv("orders.csv", index=False)
    stops[:1].to_csv("late.csv", index=False)
    stops[1:2].assign(arrival="10:15").to_csv("visits.csv", index=False)
    command = "fleet plan orders.csv --model model --vehicles vehicles.csv --depot 52,5.01 --out plan.csv"
    assert main(command.split()) == 0
    pd.read_csv("plan.csv").drop(columns="required_vehicle").to_csv("plan.csv", index=False)


PAGE_FILES = {"fleets.md": write_fleet_tables, "replan.md": write_morning}
PAGE_FILES |= dict.fromkeys(("README.md", "costs.md", "day.md"), write_orders)
"""By a page's name, a function that writes more files for it into the working folder."""


def examples(page):
    """(kind, text) pairs, where the kind is 'python', 'command', or the name of a file."""
    for skipped, language, title, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        if skipped:
            continue
        if title:
            yield title, text
        elif language == "python" and "://" not in text:
            yield "python", text
        elif language in ("sh", "bash", "console"):
            lines = map(COMMAND.fullmatch, text.replace("\\\n", " ").splitlines())
            yield from (("command", line[1]) for line in lines if line and "://" not in line[1])


PAGES = [page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))) if any(examples(page))]


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    folder = tmp_path_factory.mktemp("desk")
    history, new = history_table(CITY.history()), list(CITY.new_routes())
    is_latest = history.date == history.date.max()
    history[~is_latest].to_csv(folder / "history.csv", index=False)
    history[is_latest].to_csv(folder / "yesterday.csv", index=False)
    history_table(new).to_csv(folder / "driven.csv", index=False)
    stops_table(new).to_csv(folder / "stops.csv", index=False)
    pd.concat(map(times_table, new)).to_csv(folder / "times.csv", index=False)
    write_data_tree(folder / "data", CITY.history(), new)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for command in (
            "build data --method inverse",
            "apply data",
            "build history.csv --model model --method inverse",
            "apply stops.csv --model model --out plan.csv",
        ):
            assert main([*command.split(), "--jobs", "1"]) == 0
    shutil.copytree(folder / "data", folder, dirs_exist_ok=True)
    return folder


def times_table(driven):
    route = driven.route
    ids = [route.key.depot, *route.stops[1:]]
    pairs = pd.DataFrame(route.times, ids, ids).stack().rename_axis(["from", "to"])
    return pairs.reset_index(name="seconds").assign(route_id=history_table([driven]).route_id[0])


@pytest.fixture
def brief_training(monkeypatch):
    brief = ContextSettings(networks=1, epochs=1, width=8, blocks=1)

    trainer_of = Trainer.of
    monkeypatch.setattr(Trainer, "of", lambda routes, _: trainer_of(routes, brief))
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, desk, brief_training, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(desk, tmp_path / "desk"))
    monkeypatch.setitem(sys.modules, "example", namespace := ModuleType("example"))
    if page.name in PAGE_FILES:
        PAGE_FILES[page.name]()
    for kind, text in examples(page):
        if kind == "python":
            exec(compile(text, page.name, "exec"), vars(namespace))
        elif kind == "command":
            program, *words = shlex.split(text, comments=True)
            assert shutil.copy(*words) if program == "cp" else main(words) == 0, text
        else:
            Path(kind).write_text(text, encoding="utf-8")


def documented_settings():
    """The rows of the tables in settings.md as (group, name, default), with None for no default."""
    for table in re.findall(r"(?m)(?:^\|.*\n)+", (ROOT / "docs/settings.md").read_text(encoding="utf-8")):
        header, _, *rows = ([cell.strip(" `") for cell in row.split("|")[1:-1]] for row in table.splitlines())
        if header[0] == "Setting" or header[0].startswith("["):
            group = header[0].removeprefix("Setting").strip("[]")
            yield from ((group, row[0], dict(zip(header, row, strict=True)).get("Default")) for row in rows)


def test_each_setting_is_described_once_with_its_default():
    top = msgspec.structs.asdict(Settings())
    groups = {name: msgspec.structs.asdict(own) for name, own in top.items() if isinstance(own, Group)}
    groups[""] = {name: own for name, own in top.items() if name not in groups}
    rows = list(documented_settings())
    assert sorted(row[:2] for row in rows) == sorted(
        (group, name) for group in groups for name in groups[group]
    )
    for group, name, said in rows:
        if isinstance(default := groups[group][name], str | int | float):
            assert msgspec.json.decode(said) == default, (group, name)


@pytest.mark.parametrize("page", [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")], ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        headings = (
            re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE) if anchor else [""]
        )
        assert anchor in [re.sub(r"[^\w -]", "", own.lower()).replace(" ", "-") for own in headings], (
            name,
            anchor,
        )
