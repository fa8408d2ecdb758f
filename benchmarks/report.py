"""Times report and backtest on a small and a large input, and the large report's page in Chromium.

The large inputs are synthetic, with routes of the challenge's size, since it has too few for 3,000 new ones.
"""

import shutil
import time
from argparse import ArgumentParser
from pathlib import Path
from statistics import median

from common import CACHE, DRIVELIKE, fold, measure, print_table, split, workspace
from playwright.sync_api import sync_playwright

from drivelike.io.challenge.writing import write_data_tree
from drivelike.synthetic.city import City
from drivelike.synthetic.tables import history_table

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


def time_page(page_path: Path) -> None:
    if not (chromium := shutil.which("chromium")):
        print("The page was not timed: that needs chromium on PATH.")
        return
    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=chromium).new_page()
        started = time.perf_counter()
        page.goto(page_path.as_uri())
        page.wait_for_selector("#route-name:not(:empty)")
        opening = 1000 * (time.perf_counter() - started)
        choosing = median(page.evaluate(CLICKS, ["#routes tr[data-index]", "#route-name"]))
        sorting = median(page.evaluate(CLICKS, ["#routes th", "#nothing"]))
    figures = [
        f"{page_path.stat().st_size / 1e6:.1f} MB",
        *(f"{ms:.0f} ms" for ms in (opening, sorting, choosing)),
    ]
    print_table(["File", "Open", "Sort", "Show a route"], [figures])


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--routes", type=int, default=3000, help="in the large report")
    parser.add_argument("--quick", action="store_true", help="leave out the backtests that take minutes")
    arguments = parser.parse_args()
    small = plan(workspace(split("small", "--fold", "1", "--stations", "DBO1,DSE2"), "report"))
    large, table = large_city(arguments.routes)
    simple = ("--method", "inverse", "--method", "markov")
    commands = {
        "report, two stations of fold 1": ("report", small),
        f"report, folder of {arguments.routes:,} routes": ("report", large),
        f"report, tables of {arguments.routes:,} routes": ("report", table, "--driven", table),
        "backtest of inverse and markov, two stations": ("backtest", small, *simple),
    }
    if not arguments.quick:
        commands["backtest of all methods, two stations"] = ("backtest", small)
        commands["backtest of inverse and markov, fold 3"] = ("backtest", fold(3), *simple)
        commands[f"the same, table of {arguments.routes:,} routes"] = ("backtest", table, *simple)
    usages = ((name, measure(*DRIVELIKE, *words)) for name, words in commands.items())
    print_table(
        ["Command", "Wall, s", "CPU, s", "Peak, MB"],
        (
            [name, f"{u.wall_seconds:.1f}", f"{u.cpu_seconds:.1f}", u.peak_bytes // 10**6]
            for name, u in usages
        ),
    )
    time_page(large / "report.html")


if __name__ == "__main__":
    main()
