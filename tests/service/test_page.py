"""The dispatcher's page against the real server, in Chromium."""

import re
from base64 import b64encode
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest

from tests.service.running import running

MARKUP = '<img src=x onerror="document.title=1">'


class Dispatcher:
    def __init__(self, viewer, folder):
        self.viewer, self.page, self.folder = viewer, viewer.page, folder
        self.page.set_default_timeout(60_000)

    def submit(self, dialog, **files):
        """Returns the message with which it was refused, if it was."""
        self.page.wait_for_selector(f"{dialog}[open]")  # Opening it clears its fields.
        for field, path in files.items():
            self.page.set_input_files(f"{dialog} [name={field}]", path)
        self.page.click(f"{dialog} .primary")
        self.page.locator(f"{dialog}:not([open]), {dialog} .refusal:not(:empty)").first.wait_for(
            state="attached"
        )
        return self.page.text_content(f"{dialog} .refusal")

    def plan(self, address, table="orders.csv", vehicles="vans.csv"):
        self.page.goto(address)
        files = {"table": table} | ({"vehicles": vehicles} if vehicles else {})
        assert not self.submit("#start", **{field: self.folder / name for field, name in files.items()})
        return self

    def press(self, name, within="body"):
        self.page.locator(within).get_by_role("button", name=name, exact=True).click()

    def act_on(self, stop, action):
        self.viewer.choose("All vehicles")
        self.page.fill("#stop-search", stop)
        self.page.locator(".stop").first.click()
        self.press(action)
        self.page.evaluate("document.querySelector('#stop-search').value = ''")

    def status(self, start):
        """Once it begins so."""
        self.page.locator("body:not(.busy) #status", has_text=re.compile(f"^{re.escape(start)}")).wait_for()
        return self.page.inner_text("#status")

    def download(self, title):
        self.press("Download")
        with self.page.expect_download() as event:
            self.page.locator("#files li button", has_text=re.compile(f"^{title}")).click()
        self.press("Close", "#files")
        event.value.save_as(path := self.folder / event.value.suggested_filename)
        return path

    def table(self):
        return pd.read_csv(self.download("Table"))

    def routes(self):
        return routes_in(self.table())


def routes_in(table):
    return table.query("sequence > 0").groupby("vehicle")["stop"].agg(list).to_dict()


@pytest.fixture
def folder(firm, tmp_path):
    orders = firm.stops().assign(address=lambda own: own["stop"] + " Mill Lane", window="")
    orders.to_csv(tmp_path / "orders.csv", index=False)
    firm.vehicles().assign(capacity=40).to_csv(tmp_path / "vans.csv", index=False)
    return tmp_path


@pytest.fixture
def fresh(viewer, folder):
    yield Dispatcher(viewer, folder)
    viewer.errors[:] = [own for own in viewer.errors if "Failed to load resource" not in own]  # A refusal.


@pytest.fixture
def desk(fresh, service):
    return fresh.plan(service.url)


def test_a_plans_downloads_agree_with_the_page_and_nothing_comes_from_outside(desk, service):
    table, vans = desk.table(), ["Van 1", "Van 2", "Van 3"]
    km = [f"{own + 1e-6:.1f}" for own in table.groupby("vehicle")["route_km"].first()]
    assert desk.viewer.column("Route")[1:] == vans and desk.viewer.column("km")[1:] == km
    assert "estimated from coordinates" in desk.page.inner_text("#times")
    assert "orders.csv: columns not used: 'address'" in desk.page.text_content("#notices")
    assert re.findall(r"and ([\d.]+) km with the way home", desk.download("Sheets").read_text("utf-8")) == km
    names = [
        [own.text for own in route.findall("{*}rtept/{*}name")]
        for route in ElementTree.parse(desk.download("GPX")).getroot()
    ]
    assert [[name.split()[1] for name in own[1:-1]] for own in names] == list(routes_in(table).values())
    assert all(url.startswith((service.url, "blob:", "data:")) for url in desk.viewer.requests)


def test_a_move_shows_its_cost_and_is_undone_and_redone_across_reloads(fresh, service):
    orders = pd.read_csv(fresh.folder / "orders.csv", dtype=str)
    stop = orders["stop"][1]
    orders.assign(window=orders["window"].mask(orders["stop"] == stop, "07:00-07:45")).to_csv(
        fresh.folder / "orders.csv", index=False
    )
    desk = fresh.plan(service.url)
    before = desk.table()
    taker, others = next((van, own) for van, own in routes_in(before).items() if stop not in own)
    desk.act_on(stop, "Move…")
    desk.page.select_option("#move [name=vehicle]", taker)
    desk.page.select_option("#move [name=after]", str(len(others) - 1))
    assert not desk.submit("#move")

    after = desk.table()
    assert routes_in(after)[taker] == [*others, stop]
    minutes, late = re.search(
        r"\+(\d+) min\s*\+(\d+) late stop", desk.status(f"Moved {stop} to {taker}")
    ).groups()
    hours = [own.groupby("vehicle")["route_hours"].first().sum() for own in (before, after)]
    assert int(minutes) == pytest.approx(60 * (hours[1] - hours[0]), abs=2)
    assert int(late) == (after["lateness_minutes"] > 0).sum() == 1
    assert desk.viewer.listed()[0] == stop and "moved from" in desk.page.inner_text("#stop-list")

    desk.page.reload()
    desk.status("Moved")
    desk.press("Undo")
    desk.status("Planned orders.csv")
    desk.page.reload()
    desk.status("Planned orders.csv")
    pd.testing.assert_frame_equal(desk.table(), before)
    desk.page.keyboard.press("Control+Shift+Z")
    desk.status("Moved")
    pd.testing.assert_frame_equal(desk.table(), after)


def test_a_stop_is_dragged_to_another_place_and_to_another_van(desk):
    first, second, third, *rest = desk.routes()["Van 1"]
    desk.viewer.choose("Van 1")
    desk.page.locator(".stop").nth(0).drag_to(desk.page.locator(".stop").nth(2))
    desk.status(f"Moved {first} to Van 1, after {third}")
    assert desk.viewer.listed() == [second, third, first, *rest]
    desk.page.locator(".stop").nth(0).drag_to(desk.page.locator("#routes tr", has_text="Van 2"))
    desk.status(f"Moved {second} to Van 2")
    assert second in desk.routes()["Van 2"]


def test_orders_are_added_and_cancelled_and_a_van_is_taken_out(desk):
    before = desk.routes()
    desk.press("Add order")
    typed = {"Stop": MARKUP, "Latitude, longitude": "45.02, 5.03", "Demand": "2", "Address": "1 New Road"}
    for label, text in typed.items():
        desk.page.locator("#add").get_by_label(label, exact=True).fill(text)
    assert not desk.submit("#add")
    assert re.search(r"\+\d+ min\s*±0 late stops", desk.status(f"Added {MARKUP}"))
    assert re.match(f"{re.escape(MARKUP)}\\s+1 New Road", desk.page.inner_text("#chosen"))
    assert not desk.page.locator("img").count()

    (more := desk.folder / "more.csv").write_text("stop;lat;lon;demand\nLate;45,01;4,99;1\n")
    desk.press("Add order")
    assert not desk.submit("#add", file=more)
    desk.act_on(gone := before["Van 3"][0], "Cancel order")
    desk.status(f"Cancelled {gone}")
    desk.viewer.choose("Van 2")
    desk.press("Take out")
    assert re.search(r"\d+ stops moved", desk.status("Took Van 2 out"))
    assert "taken out" in desk.page.inner_text("#routes tr.out")
    after = desk.routes()
    assert list(after) == ["Van 1", "Van 3"]
    assert {*after["Van 1"], *after["Van 3"]} == {
        MARKUP,
        "Late",
        *(s for own in before.values() for s in own),
    } - {gone}


def test_a_move_that_overloads_a_van_says_so(fresh, service):
    fresh.page.goto(service.url)
    fresh.page.click("#start summary")
    fresh.page.fill("#start [name=capacity]", "23")
    assert not fresh.submit("#start", table=fresh.folder / "orders.csv")
    table = fresh.table()
    fullest = table.groupby("vehicle")["load"].max().idxmax()
    fresh.act_on(table[table["vehicle"] != fullest].nlargest(1, "demand")["stop"].item(), "Move…")
    fresh.page.select_option("#move [name=vehicle]", fullest)
    assert not fresh.submit("#move")
    assert re.search(rf"{fullest}: it carries \d+ of 23", fresh.status("Moved"))


def test_a_van_that_has_lost_its_stops_can_be_given_one_again(fresh, service):
    pd.read_csv(fresh.folder / "orders.csv")[:2].to_csv(fresh.folder / "orders.csv", index=False)
    desk = fresh.plan(service.url)
    ((busy, (stop,)),) = desk.routes().items()
    for taker in (next(van for van in ("Van 1", "Van 2") if van != busy), busy):
        assert desk.page.locator("#routes tr.idle").count() == 2
        desk.act_on(stop, "Move…")
        desk.page.select_option("#move [name=vehicle]", taker)
        assert not desk.submit("#move")
        assert desk.routes() == {taker: [stop]}


def test_visits_that_are_made_are_marked_everywhere_and_cannot_be_moved(desk):
    routes = desk.routes()
    visits = pd.DataFrame({"vehicle": "Van 1", "stop": routes["Van 1"][:2], "arrival": ["07:31", "07:44"]})
    visits.to_csv(desk.folder / "visits.csv", index=False)
    desk.press("Progress")
    desk.page.fill("#progress [name=now]", "07:50")
    assert not desk.submit("#progress", file=desk.folder / "visits.csv")
    leaves = desk.viewer.column("Leaves")[3]
    desk.act_on(routes["Van 2"][2], "Done up to here")
    desk.status("Van 2 is done")
    assert desk.viewer.column("Leaves")[3] == leaves

    assert desk.viewer.column("Done") == ["5", "2", "3", ""]
    desk.viewer.choose("Van 1")
    assert desk.viewer.listed(".arrival b")[:2] == ["07:31", "07:44"]
    assert "as of 07:50" in desk.page.inner_text("#route-figures")
    assert [text for text, *_ in desk.viewer.painted("proposed")["texts"]].count("✓") == 2
    desk.page.locator(".stop.done").first.click()
    assert not desk.page.locator(".actions").count()
    assert desk.download("Sheets").read_text("utf-8").count('aria-label="Done" checked') == 5
    assert desk.download("GPX").read_text("utf-8").count("(done)</name>") == 5


def test_a_refused_file_shows_the_readers_message_and_costs_nothing(fresh, service):
    (bad := fresh.folder / "monday's orders.csv").write_text("stop,where\na,here\n")
    fresh.page.goto(service.url)
    assert fresh.submit("#start", table=bad).startswith("monday's orders.csv has no column for lat or lng")
    desk = fresh.plan(service.url)
    before = desk.routes()
    desk.press("Add order")
    assert re.match(
        r"orders.csv, row \d+, column 'stop': .* is in the plan already",
        desk.submit("#add", file=desk.folder / "orders.csv"),
    )
    desk.press("Close", "#add")
    desk.page.route("**/page/step", lambda route: route.abort())
    desk.act_on(before["Van 1"][0], "Cancel order")
    desk.page.locator("#banner", has_text="The server does not answer").wait_for()
    assert desk.status("Planned") and desk.routes() == before and desk.page.is_disabled("#undo")


@pytest.mark.parametrize("suffix", [".xlsx", ".parquet", ".tsv"])
def test_stops_that_have_their_routes_keep_them_in_any_format(fresh, service, firm, suffix):
    stops = firm.driven(firm.days).drop(columns="sequence").assign(departure="07:00")
    write = {".xlsx": stops.to_excel, ".parquet": stops.to_parquet}.get(suffix)
    path = fresh.folder / f"STOPS{suffix.upper()}"
    with path.open("wb") as file:
        write(file, index=False) if write else stops.to_csv(file, sep="\t", index=False)
    desk = fresh.plan(service.url, path.name, vehicles=None)
    stop = stops.query("vehicle == 'Van 1'")["stop"].iloc[1]
    desk.act_on(stop, "Move…")
    desk.page.select_option("#move [name=vehicle]", "Van 3")
    assert not desk.submit("#move")
    assert desk.viewer.column("Stops") == ["30", "9", "10", "11"]

    assert (saved := desk.download("Table")).suffix == suffix
    desk.press("New day")
    assert not desk.submit("#start", table=saved)
    assert desk.status(f"Planned {saved.name}") and desk.viewer.column("Stops") == ["30", "9", "10", "11"]


def test_a_change_to_one_of_several_days_leaves_the_others(fresh, service):
    orders = pd.read_csv(fresh.folder / "orders.csv")
    pd.concat([orders, orders.assign(date="2025-03-18")]).to_csv(fresh.folder / "orders.csv", index=False)
    desk = fresh.plan(service.url)
    desk.viewer.choose("Van 2")
    desk.press("Take out")
    desk.status("Took Van 2 out")
    assert desk.table().groupby("date")["vehicle"].nunique().tolist() == [2, 3]


def test_another_tab_follows_and_the_work_can_be_removed(desk, service):
    other = desk.page.context.new_page()
    other.goto(service.url)
    desk.viewer.choose("Van 1")
    desk.press("Take out")
    other.locator("#status", has_text="Took Van 1 out").wait_for()
    desk.page.on("dialog", lambda question: question.accept())
    desk.press("Log")
    desk.press("Remove all from this browser")
    for page in (desk.page, other):
        page.locator("body:not(.planned) #start[open]").wait_for()


def test_a_browser_that_stores_nothing_says_so_and_still_undoes(fresh, service):
    fresh.page.add_init_script(
        "IDBObjectStore.prototype.put = () => { throw new DOMException('', 'QuotaExceededError'); }"
    )
    desk = fresh.plan(service.url)
    assert "a reload would lose it" in desk.page.inner_text("#banner")
    desk.viewer.choose("Van 1")
    desk.press("Take out")
    desk.status("Took")
    desk.press("Undo")
    assert desk.status("Planned") and len(desk.routes()) == 3


def test_a_phone_can_move_a_stop(phone, folder, service):
    desk = Dispatcher(phone, folder).plan(service.url)
    desk.act_on(stop := desk.routes()["Van 1"][3], "Move…")
    desk.page.select_option("#move [name=after]", "first")
    assert not desk.submit("#move")
    assert desk.routes()["Van 1"][0] == stop
    assert desk.page.evaluate("document.documentElement.scrollWidth") == 390


def sent(path, name):
    return {"name": name, "content": b64encode(path.read_bytes()).decode()}


def test_messages_name_the_pages_fields_and_only_the_unusual_are_urgent(service, folder):
    def step(table, **others):
        return service.client.post("/page/step", json={"table": sent(folder / table, table), **others}).json()

    orders = pd.read_csv(folder / "orders.csv")
    orders.assign(lat=orders["lat"].mask(orders.index == 3, "north")).to_csv(folder / "a.csv", index=False)
    notices = dict(step("a.csv", capacity=40)["notices"])
    assert any(text.startswith("Without the field “Vehicles”") for text in notices)
    assert ["row 5" in text for text, is_urgent in notices.items() if is_urgent] == [True]
    orders.drop(columns="lat").to_csv(folder / "b.csv", index=False)
    assert step("b.csv")["error"].endswith("with tables.columns.lat=HEADER (in the server's settings)")


def test_a_merged_load_counts_once_in_a_measure_that_only_the_vehicles_name(service, folder):
    orders = pd.read_csv(folder / "orders.csv")[["stop", "lat", "lon"]][:4]
    with pd.ExcelWriter(path := folder / "eggs.xlsx", engine="openpyxl") as book:
        orders.assign(eggs=[0, 6, None, 1]).to_excel(book, index=False)
        book.book.active.merge_cells("D3:D4")
    (vans := folder / "vans.csv").write_text("vehicle,capacity_eggs\nVan 1,20\n")
    asked = {"table": sent(path, path.name), "vehicles": sent(vans, vans.name)}
    assert service.client.post("/page/step", json=asked).json()["report"]["rows"][0]["load"] == [7]


def test_an_uploaded_name_is_never_a_path(service, folder):
    names = [str(folder / "planted.csv"), "../../planted.csv", "vans.csv/", "a\0b.xlsx.csv", "x" * 5000]
    for name in names:
        answer = service.client.post(
            "/page/step", json={"table": sent(folder / "orders.csv", name), "capacity": 40}
        )
        assert any(text.startswith(f"{name}: columns not used") for text, _ in answer.json()["notices"])
    assert not list(Path(folder).parent.rglob("planted.csv"))
    for field in ("table", "vehicles", "matrix", "add", "done"):
        asked = {"table": sent(folder / "orders.csv", "a"), field: str(folder / "vans.csv")}
        assert service.client.post("/page/step", json=asked).status_code == 400


def test_it_works_with_a_token_and_keeps_the_servers_limits(browser, fresh, firm_model):
    with running(firm_model, token="a-long-secret", max_places=30) as service:
        assert service.client.get("/", headers={"Authorization": ""}).status_code == 401
        desk = fresh.plan(f"{service.url}/?api_key=a-long-secret")
        (more := desk.folder / "more.csv").write_text("stop,lat,lon,demand\nLate,45.01,4.99,1\n")
        desk.press("Add order")
        assert "31 places are over the limit of 30" in desk.submit("#add", file=more)

        with browser.new_context(
            http_credentials={"username": "any", "password": "a-long-secret"}
        ) as context:
            fresh.page = context.new_page()
            assert fresh.plan(service.url).status("Planned")
