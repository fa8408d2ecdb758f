"""The drivers' sheets, on a phone and on paper."""

import re

import pandas as pd
import pytest

from tests.browsers import printed
from tests.report.plans import ADDRESS, applied, orders, shared_out


@pytest.fixture(scope="module")
def sheets(tmp_path_factory):
    stops = orders(8, weight=[2.5] * 7 + [99], volume=1, address=ADDRESS, window="08:00-10:00, 14:00-16:00")
    vans = "vehicle,capacity_weight,capacity_volume,end_lat,end_lng | A,10,9,45.1,5.1 | B,10,9,,"
    (plans := shared_out(stops, vans)).write(path := tmp_path_factory.mktemp("sheets") / "sheets.html")
    return path.as_uri(), plans


def test_the_index_leads_to_a_route_with_its_load_and_its_way_home(phone, sheets):
    page, (address, plans) = phone.page, sheets
    page.goto(address)
    assert "1 stop on no route" in page.inner_text("nav")
    page.locator("nav a").first.tap()
    assert page.locator("section:visible").count() == 1
    first = plans.routes[0]
    stops = len(first.stops) - 1
    assert f"Load: weight {2.5 * stops:g} of 10, volume {stops} of 9" in page.inner_text("#route-1")
    home = rf"A end\s+The way home: {first.km - first.running_km[-1]:.1f} km"
    assert re.search(home, page.inner_text("#route-1 .home"))
    assert phone.requests == [address]


@pytest.mark.parametrize(
    ("app", "link"),
    [
        ("Google Maps", "https://www.google.com/maps/dir/?api=1&destination={}"),
        ("Apple Maps", "https://maps.apple.com/?daddr={}"),
        ("Another app", "geo:{0}?q={0}"),
    ],
)
def test_each_stop_links_to_the_chosen_navigation_app(phone, sheets, app, link):
    page, (address, plans) = phone.page, sheets
    page.goto(address)
    page.get_by_label(app).check()
    places = [*plans.table.query("vehicle == 'A'")[["lat", "lon"]].to_numpy(), (45.1, 5.1)]
    links = page.locator("#route-1 .go:visible").evaluate_all(
        "(all) => all.map((a) => a.getAttribute('href'))"
    )
    assert links == [link.format(f"{lat:.6f},{lng:.6f}") for lat, lng in places]
    assert not page.locator("#route-3 .go").count()


@pytest.mark.parametrize("width", [360, 390])
def test_addresses_are_readable_on_a_phone(phone, sheets, width):
    page = phone.page
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(sheets[0])
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert min(cell.bounding_box()["width"] for cell in page.locator("td.stop").all()) > 0.7 * width
    lines_of_longest_word = """(cell) => {
      const text = [...cell.childNodes].find((own) => own.data?.includes("Northampton"));
      const word = new Range();
      word.setStart(text, text.data.indexOf("Northampton"));
      word.setEnd(text, text.data.indexOf("shire") + 5);
      return word.getClientRects().length;
    }"""
    assert page.locator("td.stop").nth(1).evaluate(lines_of_longest_word) == 1


def test_ticks_outlast_a_reload_and_belong_to_their_day(phone, tmp_path):
    page, path = phone.page, tmp_path / "sheets.html"

    def ticked_on(date):
        applied(orders(4, route="R", date=date)).write(path)
        page.goto(path.as_uri())
        return [box.is_checked() for box in page.get_by_label("Done").all()]

    assert not any(ticked_on("2025-04-07"))
    for step in (0, 2, 0):
        page.get_by_label("Done").nth(step).tap()
    assert ticked_on("2025-04-07") == [False, False, True, False]
    assert not any(ticked_on("2025-04-08"))


def test_the_sheets_need_no_script(browser, sheets):
    with browser.new_context(java_script_enabled=False) as context:
        (page := context.new_page()).goto(sheets[0])
        page.locator("nav a").first.click()
        assert page.locator("section:visible").count() == 1 and page.locator(".go:visible").count()


def test_printing_leaves_no_page_blank_and_numbers_them(viewer, tmp_path):
    """Some of these routes end right at the foot of a page."""
    sizes = range(16, 46)
    applied(pd.concat(orders(n, route=f"R{n}", departure="08:00", address=ADDRESS) for n in sizes)).write(
        tmp_path / "sheets.html"
    )
    viewer.page.goto((tmp_path / "sheets.html").as_uri())
    index, *pages = printed(viewer.page)
    assert re.findall(r"R(\d\d)", index) == list(map(str, sizes))
    assert len(pages) > len(sizes)
    for number, text in enumerate(pages, 2):
        assert "Kingfisher" in text.replace("ﬁ", "fi") and f"Page {number} of {len(pages) + 1}" in text
        assert len(set(re.findall(r"R\d\d", text))) == 1 and re.search(r"Printed .*\d:\d\d", text)
    assert "".join(pages).count("The way home:") == len(sizes)
