"""Times report and backtest on a small and a large input, and the pages in Chromium: a report of
thousands of routes, and a day of 6,000 stops as a report, as sheets and on the live page.

The large inputs are synthetic, with routes of the challenge's size, since it has too few for 3,000 new ones.
"""

import shutil
import sys
import time
from argparse import ArgumentParser
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from common import CACHE, DRIVELIKE, fold, measure, print_table, split, workspace
from playwright.sync_api import sync_playwright

from drivelike.io.challenge.writing import write_data_tree
from drivelike.synthetic.city import City
from drivelike.synthetic.fleet import Firm
from drivelike.synthetic.tables import history_table

sys.path.append(str(Path(__file__).resolve().parents[1]))
from tests.service.running import running

ROUTES_A_DAY = 100

# Clicks each element in turn, and gives the milliseconds until the page had painted the result.
CLICKS = """async ([selector, changing]) => {
  const frame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  const times = [];
  for (let index = 1; index < Math.min(8, document.querySelectorAll(selector).length); index++) {
    const [start, before] = [performance.now(), document.querySelector(changing)?.textContent];
    document.querySelectorAll(selector)[index].click();
    do await frame(); while (before && document.querySelector(changing).textContent === before);
    times.push(performance.now() - start);
  }
  return times;
}"""

# The milliseconds of each frame while the map is panned, and of each letter typed into the search for a stop.
STROKES = """async () => {
  const frame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  const timed = async (act) => {
    const start = performance.now();
    act();
    await frame();
    return performance.now() - start;
  };
  const [canvas, search] = ["canvas", "#stop-search"].map((selector) => document.querySelector(selector));
  const [pans, letters] = [[], []];
  for (const key of Array(4).fill(["ArrowLeft", "ArrowRight"]).flat()) {
    pans.push(await timed(() => canvas.dispatchEvent(new KeyboardEvent("keydown", { key }))));
  }
  for (const value of ["c", "c1", "c12", "c123", ""]) {
    letters.push(await timed(() => Object.assign(search, { value }).dispatchEvent(new Event("input"))));
  }
  return [pans, letters];
}"""


def large_city(routes: int) -> tuple[Path, Path]:
    """A data folder with proposals, and its new routes as a table."""
    days = -(-routes // ROUTES_A_DAY)
    city = City(depots=10, routes_per_day=10, days=3, new_days=days, zones_per_route=20, stops_per_zone=7)
    root = CACHE / f"city-{days * ROUTES_A_DAY}"
    if not (table := root / "driven.csv").exists():
        write_data_tree(root, city.history(), city.new_routes())
        plan(root)
        history_table(city.new_routes()).to_csv(table, index=False)
    return root, table


def plan(root: Path) -> Path:
    measure(*DRIVELIKE, "build", root, "--method", "inverse")
    measure(*DRIVELIKE, "apply", root)
    return root


def large_day() -> Path:
    """A folder with a model, 6,000 orders, their vehicles, and a plan with its sheets."""
    folder, firm = CACHE / "day-6000", Firm(vans=60, stops_per_van=100, days=7)
    if not (folder / "plan.csv").exists():
        folder.mkdir(parents=True, exist_ok=True)
        orders = firm.stops().assign(address=lambda own: own["stop"].str[1:] + " Station Road")
        for name, table in {"history": firm.history(), "orders": orders, "vehicles": firm.vehicles()}.items():
            table.to_csv(folder / f"{name}.csv", index=False)
        measure(*DRIVELIKE, "fleet", "build", folder / "history.csv", "--model", folder / "model")
        given = "--model", folder / "model", "--vehicles", folder / "vehicles.csv"
        files = "--out", folder / "plan.csv", "--out", folder / "sheets.html"
        measure(*DRIVELIKE, "fleet", "plan", folder / "orders.csv", *given, *files)
    return folder


@contextmanager
def laptop():
    if not (chromium := shutil.which("chromium")):
        raise SystemExit("The pages were not timed: that needs chromium on PATH.")
    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=chromium).new_page(
            viewport={"width": 1366, "height": 768}
        )
        page.set_default_timeout(300_000)
        yield page


def milliseconds(page, act, until: str) -> float:
    """From the act until the page has painted what `until` selects."""
    started = time.perf_counter()
    act()
    page.wait_for_function("(selector) => document.querySelector(selector)", arg=until)
    page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
    return 1000 * (time.perf_counter() - started)


def time_report(path: Path) -> list[str]:
    with laptop() as page:
        opening = milliseconds(page, lambda: page.goto(path.as_uri()), "#route-name:not(:empty)")
        panning, typing = map(median, page.evaluate(STROKES))
        choosing = median(page.evaluate(CLICKS, ["#routes tr[data-index]", "#route-name"]))
        sorting = median(page.evaluate(CLICKS, ["#routes th", "#nothing"]))
    return [
        f"{path.stat().st_size / 1e6:.1f} MB",
        *(f"{ms:.0f} ms" for ms in (opening, sorting, choosing, panning, typing)),
    ]


def time_live_page(folder: Path) -> None:
    times = {}
    with running(folder / "model") as service, laptop() as page:

        def step(name: str, button: str) -> None:
            page.evaluate("document.querySelector('#status').replaceChildren()")
            times[name] = milliseconds(page, page.locator(button).click, "body:not(.busy) #status b")

        page.goto(service.url)
        page.set_input_files("#start [name=table]", folder / "orders.csv")
        page.set_input_files("#start [name=vehicles]", folder / "vehicles.csv")
        step("Plan", "#start .primary")
        page.locator(".stop").first.click()
        page.click("text=Move…")
        page.select_option("#move [name=vehicle]", "Van 2")
        step("Move a stop", "#move .primary")
        page.locator(".stop").first.click()
        step("Cancel an order", "text=Cancel order")
        step("Undo", "#undo")
        times["Reload"] = milliseconds(page, page.reload, "#status b")
        stored = page.evaluate("navigator.storage.estimate()")["usage"] / 3e6
        times["Open the sheets"] = milliseconds(
            page, lambda: page.goto((folder / "sheets.html").as_uri()), "nav"
        )
    print_table(
        [*times, "Stored for a step"],
        [[*(f"{ms / 1000:.2f} s" for ms in times.values()), f"{stored:.1f} MB"]],
    )


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--routes", type=int, default=3000, help="in the large report")
    parser.add_argument("--quick", action="store_true", help="leave out the backtests that take minutes")
    parser.add_argument("--day", action="store_true", help="only the day of 6,000 stops")
    arguments, day = parser.parse_args(), large_day()
    commands = {"report, day of 6,000 stops": ("report", day / "plan.csv", "--model", day / "model")}
    reports = {"A day of 6,000 stops": day / "plan-report.html"}
    if not arguments.day:
        large, table = large_city(arguments.routes)
        commands |= route_commands(large, table, arguments.routes, arguments.quick)
        reports[f"{arguments.routes:,} routes"] = large / "report.html"
    usages = ((name, measure(*DRIVELIKE, *words)) for name, words in commands.items())
    print_table(
        ["Command", "Wall, s", "CPU, s", "Peak, MB"],
        (
            [name, f"{u.wall_seconds:.1f}", f"{u.cpu_seconds:.1f}", u.peak_bytes // 10**6]
            for name, u in usages
        ),
    )
    header = ["Report", "File", "Open", "Sort", "Show a route", "Pan", "Find a stop"]
    print_table(header, ([name, *time_report(path)] for name, path in reports.items()))
    time_live_page(day)


def route_commands(large: Path, table: Path, routes: int, quick: bool) -> dict[str, tuple]:
    small = plan(workspace(split("small", "--fold", "1", "--stations", "DBO1,DSE2"), "report"))
    simple = ("--method", "inverse", "--method", "markov")
    commands = {
        "report, two stations of fold 1": ("report", small),
        f"report, folder of {routes:,} routes": ("report", large),
        f"report, tables of {routes:,} routes": ("report", table, "--driven", table),
        "backtest of inverse and markov, two stations": ("backtest", small, *simple),
    }
    if not quick:
        commands["backtest of all methods, two stations"] = ("backtest", small)
        commands["backtest of inverse and markov, fold 3"] = ("backtest", fold(3), *simple)
        commands[f"the same, table of {routes:,} routes"] = ("backtest", table, *simple)
    return commands


if __name__ == "__main__":
    main()
