"""The page as a user meets it, in Chromium."""

import datetime
import re
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO
from math import dist
from threading import Thread
from types import SimpleNamespace

import numpy as np
import pytest
from matplotlib.image import imsave
from msgspec import structs

from drivelike.errors import InputError
from drivelike.geography import metres_between
from drivelike.problem.day import RouteKey
from drivelike.problem.jobs import Job, Jobs
from drivelike.problem.vehicles import NO_DEPOT
from drivelike.report.content import Habit, Learned, Report, Row
from drivelike.report.page import Tiles, render
from drivelike.report.routes import FolderRoute
from tests.browsers import printed
from tests.sample_routes import day_of, scattered

LATE_RED = "#d62424"
FORWARDS, BACKWARDS = np.arange(7), np.array([0, 6, 5, 4, 3, 2, 1])
MARKUP = '</script><img src=x onerror="document.title=1"><!-- & {{ 7*7 }}'


def street(name="Monday", depot="North", lng=5.0, **changes):
    """Six stops from west to east in two zones, 30 km from the depot."""
    coordinates = np.array([(52.27, lng), *((52.0 + k % 2 / 1000, lng + k / 500) for k in range(6))])
    coordinates[:, 1] = (coordinates[:, 1] + 180) % 360 - 180
    route = scattered(
        6,
        key=RouteKey(depot, datetime.date(2025, 3, 17), name),
        stops=("D", *"abcdef"),
        coordinates=coordinates,
        seconds=metres_between(coordinates) / 6,
        service=np.zeros(7),
    )
    return replace(route, **{"zones": (None, *["west"] * 3, *["east"] * 3)} | changes)


def route_row(route, proposed, driven, confidence, unplaced=None, faults=()):
    day = day_of(route)
    lost = Jobs.of(Job(stop, vehicle=route.key.id) for stop in unplaced or ())
    lost = replace(lost, faults=np.array([*(unplaced or {}).values()], object))
    day.jobs, day.faults = Jobs.joined([day.jobs, lost]), faults
    orders = ([] if tour is None else [route.stops[stop] for stop in tour] for tour in (proposed, driven))
    return FolderRoute(SimpleNamespace(load=lambda: day), *orders, confidence).row()


@pytest.fixture
def show(viewer, tmp_path):
    def show(*rows, tiles=None, title="Plans", learned=None):
        (tmp_path / "report.html").write_bytes(render(Report(title=title, rows=rows, learned=learned), tiles))
        return viewer.open(tmp_path / "report.html")

    return show


@pytest.fixture
def mixed(show):
    tight = street("Route 10", "South")
    tight.windows[2, 1] = 60
    habits = {"North": [Habit("west", "east", "middle", 9, 0.75, 1.5, 0.25)], "South": []}
    return show(
        route_row(street("Route 9"), FORWARDS, np.array([0, 4, 5, 6, 1, 2, 3]), 0.2),
        route_row(tight, FORWARDS, FORWARDS, 0.9, unplaced={"g": "has no usable coordinates"}),
        route_row(street("Route 11"), FORWARDS, None, None),
        Row(name="Route 12", depot="North", faults=("it has no stops",)),
        learned=Learned(method="inverse", habits=habits, losses={"North": [4, 2, 1], "South": [3]}),
    )


def test_asks_for_nothing_but_itself(mixed):
    mixed.choose("Route 10")
    mixed.page.click("#zoom-in")
    mixed.painted("proposed")
    assert [url for url in mixed.requests if not url.startswith(("data:", "blob:"))] == [mixed.page.url]


def test_sorts_either_way_with_blanks_last(mixed):
    mixed.sort("Confidence")
    assert mixed.column("Confidence") == ["20%", "90%", "", ""]
    mixed.sort("Confidence")
    assert mixed.column("Confidence") == ["90%", "20%", "", ""]
    mixed.sort("Route")
    assert mixed.column("Route") == ["Route 9", "Route 10", "Route 11", "Route 12"]


def test_filters_reach_the_table_the_totals_and_the_model(mixed):
    page = mixed.page
    assert page.locator("#losses polyline").count() == 2
    assert re.search(r"west\s+east\s+middle\s+\+1.3 km\s+9 of 12", page.inner_text("#habits"))
    page.check("#troubled")
    assert mixed.column("Route") == ["Route 10", "Route 12"]
    page.select_option("#depot", "South")
    assert mixed.column("Route") == ["Route 10"]
    assert re.search(r"Routes\s+1 7 stops", page.inner_text("#totals"))
    assert page.locator("#losses polyline").count() == 1
    assert page.is_visible("#habits .empty")
    page.fill("#search", "route 99")
    assert page.is_visible("#no-rows")


def test_marks_late_stops_and_lists_what_cannot_be_drawn(mixed):
    assert not [ring for ring in mixed.painted("proposed")["rings"] if ring[0] == LATE_RED]
    mixed.choose("Route 10")
    (ring,) = [ring[1:] for ring in mixed.painted("proposed")["rings"] if ring[0] == LATE_RED]
    assert dist(ring, mixed.spots("proposed")[2]) < 1
    assert mixed.listed() == ["g", "b", *"abcdef"]
    assert re.search(r"Has no usable coordinates.*\d+ min late", mixed.page.inner_text("#stop-list"), re.S)
    mixed.choose("Route 11")
    assert mixed.page.is_hidden("#driven")
    mixed.choose("Route 12")
    assert "it has no stops" in mixed.page.inner_text("#stop-list")
    assert not mixed.spots("proposed")


@pytest.mark.parametrize("lng", [5.0, 179.995])
def test_each_map_numbers_its_own_order_and_the_depot_does_not_squash_it(show, lng):
    viewer = show(route_row(street(lng=lng), FORWARDS, BACKWARDS, None))
    proposed, driven = viewer.spots("proposed"), viewer.spots("driven")
    assert sorted(proposed, key=proposed.get) == [1, 2, 3, 4, 5, 6]
    assert sorted(driven, key=driven.get) == [6, 5, 4, 3, 2, 1]
    assert (
        proposed[6][0] - proposed[1][0]
        > 0.8 * viewer.page.locator("#proposed canvas").bounding_box()["width"]
    )
    assert any(re.fullmatch(r"Depot 30(\.\d)? km", text) for text, *_ in viewer.painted("driven")["texts"])
    assert re.match(
        r"a\s+west\s+Proposed: stop 1, at 01:23\s+Driven: stop 6", viewer.point_at("proposed", proposed[1])
    )
    viewer.page.click("#fit-depot")
    assert "Depot" in [text for text, *_ in viewer.painted("driven")["texts"]]


@pytest.mark.parametrize(("size", "depot"), [(1, "D"), (2, NO_DEPOT)])
def test_draws_routes_of_one_stop_or_none(show, size, depot):
    route = street(stops=(depot, *"abcdef")).select(FORWARDS[:size])
    viewer = show(route_row(route, FORWARDS[:size], FORWARDS[:size], None))
    assert list(viewer.spots("proposed")) == [1] * (size - 1)
    assert viewer.page.is_enabled("#fit-depot") == (depot != NO_DEPOT)


def test_maps_pan_and_zoom_together(show):
    viewer = show(route_row(street(), FORWARDS, FORWARDS, None))
    before, mouse = viewer.spots("driven"), viewer.page.mouse
    box = viewer.page.locator("#proposed canvas").bounding_box()
    mouse.move(box["x"] + 100, box["y"] + 100)
    mouse.down()
    mouse.move(box["x"] + 110, box["y"] + 130)
    mouse.up()
    assert np.subtract(viewer.spots("driven")[3], before[3]) == pytest.approx([10, 30])
    mouse.wheel(0, -300)
    viewer.page.wait_for_function(
        "() => !document.querySelector('#driven canvas').painted.texts.some(([t]) => t == 6)"
    )
    after = viewer.spots("driven")
    assert dist(after[2], after[3]) == pytest.approx(2 * dist(before[2], before[3]))
    viewer.page.get_by_role("button", name="Fit").click()
    assert viewer.spots("driven") == before


def test_users_text_stays_text(show):
    route = street(MARKUP, MARKUP, stops=("D", MARKUP, *"bcdef"), zones=(None, *[MARKUP] * 6))
    habit = Habit(MARKUP, MARKUP, MARKUP, 2, 1.0, 2.0, 1.0)
    learned = Learned(method="inverse", habits={MARKUP: [habit]}, losses={MARKUP: [1.0]})
    viewer = show(
        route_row(route, FORWARDS, FORWARDS, None, {"__proto__": MARKUP}, (MARKUP,)),
        title=MARKUP,
        learned=learned,
    )
    assert viewer.column("Route") == [MARKUP]
    for part in ("h1", "#route-name", "#when", "#stop-list", "#habits", "#losses"):
        assert MARKUP in viewer.page.inner_text(part)
    assert viewer.point_at("proposed", viewer.spots("proposed")[1]).count(MARKUP) == 2
    assert viewer.page.title().startswith(MARKUP)
    assert not viewer.page.locator("img").count()


def test_thousands_of_routes_need_few_elements_and_all_can_be_reached(show):
    row = route_row(street(), FORWARDS, FORWARDS, None)
    viewer = show(*(structs.replace(row, name=f"R{k}", score=k * 7 % 3000 / 1000) for k in range(3000)))
    viewer.sort("Score")
    assert viewer.column("Score")[:2] == ["0.0000", "0.0010"]
    assert len(viewer.column("Score")) < 60
    viewer.page.locator("#scroller").press("ArrowDown")
    viewer.page.locator("#route-name", has_text="R2143").wait_for()
    viewer.page.locator("#scroller").evaluate("(box) => box.scrollTo(0, box.scrollHeight)")
    viewer.page.get_by_text("2.9990").wait_for()


def test_tiles_come_from_the_given_server_with_its_credit(viewer, show):
    imsave(picture := BytesIO(), np.zeros((4, 4)), format="png")
    viewer.page.route("http://127.0.0.1:8080/**", lambda route: route.fulfill(body=picture.getvalue()))
    tiles = Tiles("http://127.0.0.1:8080/{z}/{x}/{y}.png", "Our own map")
    show(route_row(street(), FORWARDS, FORWARDS, None), tiles=tiles)
    viewer.page.wait_for_function("() => document.querySelector('#driven canvas').painted?.images > 0")
    asked = [url for url in viewer.requests if url.startswith("http")]
    assert "http://127.0.0.1:8080/17/67357/43295.png" in asked
    assert len(set(asked)) == len(asked) < 20
    assert viewer.page.locator(".credit").all_inner_texts() == ["Our own map"] * 2


def test_only_openstreetmaps_servers_are_known_to_need_a_referer():
    assert Tiles().needs_referer
    assert Tiles(Tiles.url.replace("//", "//a.")).needs_referer
    assert not Tiles("http://127.0.0.1:8080/{z}/{x}/{y}.png").needs_referer


def test_a_server_that_needs_a_referer_is_never_asked_without_one(viewer, show, tmp_path, monkeypatch):
    imsave(tmp_path / "tile.png", np.zeros((4, 4)))
    referers = []

    class Site(SimpleHTTPRequestHandler):
        def end_headers(self):
            self.send_header("Referrer-Policy", "no-referrer")
            if "tile.png" in self.path:
                referers.append(self.headers["Referer"])
            super().end_headers()

    monkeypatch.setattr(Tiles, "needs_referer", True)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Site, directory=tmp_path)) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        site = f"http://127.0.0.1:{server.server_port}/"
        show(route_row(street(), FORWARDS, FORWARDS, None), tiles=Tiles(site + "tile.png?{z}/{x}/{y}"))
        assert viewer.painted("driven")["texts"]
        assert not [url for url in viewer.requests if url.startswith("http")]
        assert "http.server" in viewer.page.locator(".credit").first.inner_text()

        viewer.open(site + "report.html")
        viewer.page.wait_for_function("() => document.querySelector('#driven canvas').painted?.images > 0")
        viewer.page.wait_for_load_state("networkidle")
        server.shutdown()
    assert set(referers) == {site}
    assert viewer.page.locator(".credit").first.inner_text() == Tiles.credit


@pytest.mark.parametrize("url", ["plan.csv", "http://127.0.0.1/tile.png", "http://127.0.0.1; x/{z}/{x}/{y}"])
def test_refuses_an_address_that_is_not_of_tiles(url):
    with pytest.raises(InputError, match="no address of map tiles"):
        Tiles(url)


def test_a_filter_that_fits_nothing_empties_the_map_and_the_list(mixed):
    assert mixed.spots("proposed")
    mixed.page.fill("#search", "nowhere")
    mixed.page.locator("#route-name", has_text="No route").wait_for()
    assert not mixed.spots("proposed") and not mixed.listed() and mixed.page.is_hidden("#driven")


def test_the_table_agrees_with_the_controls_after_going_back(mixed, tmp_path):
    page = mixed.page
    page.check("#troubled")
    page.fill("#search", "route")
    mixed.sort("Route")
    mixed.sort("Route")
    mixed.choose("Route 12")
    (tmp_path / "elsewhere.html").write_text("Elsewhere")
    page.goto((tmp_path / "elsewhere.html").as_uri())
    page.go_back()
    page.locator("#route-name", has_text="Route 12").wait_for()
    assert page.is_checked("#troubled") and page.input_value("#search") == "route"
    assert mixed.column("Route") == ["Route 12", "Route 10"]


def test_a_route_on_which_only_the_driver_was_late_counts_as_late(show):
    tight = street("Tight")
    tight.windows[1, 1] = tight.times[0, 1] + 1
    viewer = show(route_row(street(), FORWARDS, BACKWARDS, None), route_row(tight, FORWARDS, BACKWARDS, None))
    viewer.page.check("#troubled")
    assert [viewer.column(label) for label in ("Route", "Late", "Driver late")] == [["Tight"], ["0"], ["1"]]


def test_stops_at_one_place_can_each_be_seen_and_chosen(show):
    route = street()
    route.coordinates[[3, 4]] = route.coordinates[2]
    viewer = show(route_row(route, FORWARDS, None, None))
    spots = viewer.spots("proposed")
    assert min(dist(spots[a], spots[b]) for a, b in ((2, 3), (3, 4), (2, 4))) > 20
    for number, stop in ((2, "b"), (3, "c"), (4, "d")):
        viewer.page.click("#proposed canvas", position=dict(zip("xy", spots[number], strict=True)))
        assert viewer.page.inner_text("#chosen b") == stop
        assert viewer.page.inner_text(".stop[aria-current] .about b") == stop


def test_the_keyboard_alone_pans_the_map_and_reads_the_stops(show):
    viewer = show(route_row(street(), FORWARDS, None, None))
    page, before = viewer.page, viewer.spots("proposed")

    def tab_to(selector):
        for _ in range(30):
            page.keyboard.press("Tab")
            if page.locator(f"{selector}:focus").count():
                return
        pytest.fail(f"Tab does not reach {selector}")

    tab_to("canvas")
    assert page.is_visible("#keys")
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("ArrowDown")
    assert np.subtract(viewer.spots("proposed")[3], before[3]) == pytest.approx([60, -60])
    for key in "nnnp":
        page.keyboard.press(key)
    assert re.match(r"b\s+west\s+Monday: stop 2, at 01:2", page.inner_text("#chosen"))
    tab_to(".stop")
    page.keyboard.press("ArrowDown")
    assert page.inner_text("#chosen b") == page.inner_text(".stop:focus .about b") == "c"


def test_a_laptop_shows_whole_titles_and_notes_and_legible_numbers(show):
    long, size = "RouteID_15baae2d-bf07-4967-956a-173d4036613f", 140
    grid = [(52.0 + k // 12 / 1000, 5.0 + k % 12 / 600) for k in range(size + 1)]
    route = scattered(
        size, key=RouteKey("DLA7", datetime.date(2025, 3, 17), long), coordinates=np.array(grid)
    )
    faults = tuple(f"fault {k} is told at length, " * 6 for k in range(3))
    tour = np.arange(size + 1)
    viewer = show(route_row(route, tour, tour, 0.5, faults=faults), title=f"{long} of a very long day.csv")
    cut = """() => [...document.querySelectorAll("h1, h2, th, td, .hint, .fault, figcaption, #totals dd")]
        .filter((own) => own.scrollWidth > own.clientWidth + 1 || own.scrollHeight > own.clientHeight + 2)
        .map((own) => own.textContent)"""
    assert viewer.page.evaluate(cut) == []
    last = viewer.page.locator(".fault").last.bounding_box()
    assert last["y"] + last["height"] < 768
    fonts = {font for text, _, _, font in viewer.painted("proposed")["texts"] if re.fullmatch(r"\d{3}", text)}
    assert fonts and all(float(re.search(r"([\d.]+)px", font)[1]) >= 11 for font in fonts)
    assert "lower is better" in viewer.page.inner_text("#totals")


def test_a_phone_tells_names_apart_pinches_and_scrolls(phone, tmp_path):
    names = [f"Morning round of the northern depot 2025-03-17 number {k}" for k in (10, 11, 12)]
    rows = [route_row(street(name), FORWARDS, FORWARDS, 0.5) for name in names]
    (tmp_path / "report.html").write_bytes(render(Report(title="Plans", rows=rows)))
    page = phone.open(tmp_path / "report.html").page
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert page.locator(".name").all_inner_texts() == [f"…number {k}" for k in (10, 11, 12)]
    assert page.locator(".name").evaluate_all(
        "(all) => all.every((own) => own.scrollWidth <= own.clientWidth)"
    )

    page.locator("#proposed canvas").scroll_into_view_if_needed()
    box, session = page.locator("#proposed canvas").bounding_box(), page.context.new_cdp_session(page)
    x, y, before = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, phone.spots("proposed")

    def touch(*steps):
        for number, points in enumerate((*steps, ())):
            kind = "touchEnd" if not points else "touchMove" if number else "touchStart"
            fingers = [{"x": x + dx, "y": y + dy} for dx, dy in points]
            session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})

    touch(*([(-gap, 0), (gap, 0)] for gap in (40, 60, 80)))
    after = phone.spots("proposed")
    assert dist(after[3], after[4]) == pytest.approx(2 * dist(before[3], before[4]), rel=0.02)
    scrolled = page.evaluate("scrollY")
    touch(*([(0, -step)] for step in range(0, 120, 20)))
    page.wait_for_function("(before) => scrollY > before + 40", arg=scrolled)
    assert phone.spots("proposed") == after


def test_a_phone_shows_every_column_and_reaches_the_last_route(phone, tmp_path):
    row = structs.replace(route_row(street(), FORWARDS, FORWARDS, 0.5), hours=8.25, done=3, load=(120,))
    rows = [structs.replace(row, name=f"R{k}") for k in range(200)]
    (tmp_path / "report.html").write_bytes(render(Report(title="Plans", rows=rows)))
    page = phone.open(tmp_path / "report.html").page
    scroller = page.locator("#scroller")
    assert scroller.evaluate("(own) => own.scrollWidth === own.clientWidth")
    scroller.press("End")
    frame, last = scroller.bounding_box(), page.locator("tr[data-index='199'] td:last-child").bounding_box()
    assert last["y"] + last["height"] == pytest.approx(frame["y"] + frame["height"], abs=2)


def test_printing_gives_every_route_on_numbered_pages(show):
    row = route_row(street(), FORWARDS, FORWARDS, None)
    pages = printed(show(*(structs.replace(row, name=f"R{k}x") for k in range(120))).page)
    assert set(re.findall(r"R\d+x", "".join(pages))) == {f"R{k}x" for k in range(120)}
    assert all(f"Page {number} of {len(pages)}" in text for number, text in enumerate(pages, 1))
