"""A morning's work on the dispatcher's page in Firefox, against the real server."""

import io
import shutil
from base64 import b64decode

import pandas as pd
import pytest

from tests.service.running import until

webdriver = pytest.importorskip("selenium.webdriver", reason="needs Selenium")

# Every name then stands for this machine, so the browser can reach no other.
OFFLINE = {
    "network.dns.forceResolve": "127.0.0.1",
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
}


@pytest.fixture
def firefox(tmp_path, monkeypatch):
    if not ((driver := shutil.which("geckodriver")) and (program := shutil.which("firefox"))):
        pytest.skip("needs firefox and geckodriver on PATH")
    monkeypatch.setenv("SE_OFFLINE", "true")  # With both paths given, Selenium Manager does not even run.
    monkeypatch.setenv("no_proxy", "localhost,127.0.0.1")
    options = webdriver.FirefoxOptions()
    options.binary_location = program
    options.add_argument("--headless")
    for name, value in (
        OFFLINE | {"browser.download.folderList": 2, "browser.download.dir": str(tmp_path)}
    ).items():
        options.set_preference(name, value)
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as firefox:
        firefox.set_window_size(1366, 850)
        firefox.implicitly_wait(60)
        yield firefox


def test_a_morning(firefox, service, firm, tmp_path):
    def find(selector):
        return firefox.find_element("css selector", selector)

    def press(name):
        buttons = firefox.find_elements("xpath", f"//button[normalize-space() = '{name}' or b = '{name}']")
        next(own for own in buttons if own.is_displayed()).click()

    def texts(selector):
        return firefox.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map((own) => own.innerText)", selector
        )

    def settled(status):
        until(lambda: "".join(texts("body:not(.busy):not(:has(dialog[open])) #status")).startswith(status))
        return find("#status").text

    def choose(van):
        find(f"#routes td[title='{van}']").click()
        until(lambda: texts("#route-name") == [van])
        return texts(".stop .about b")

    firm.stops().to_csv(tmp_path / "orders.csv", index=False)
    firm.vehicles().assign(capacity=40).to_csv(tmp_path / "vans.csv", index=False)
    firefox.get(service.url)
    find("#start[open] [name=table]").send_keys(str(tmp_path / "vans.csv"))
    press("Plan")
    assert find(".refusal:not(:empty)").text.startswith("vans.csv has no column for")
    find("#start [name=table]").send_keys(str(tmp_path / "orders.csv"))
    find("#start [name=vehicles]").send_keys(str(tmp_path / "vans.csv"))
    press("Plan")
    settled("Planned orders.csv")

    moved, cancelled, *_ = choose("Van 1")
    find("#proposed canvas").send_keys("n")
    assert texts("#chosen b") == [moved]
    press("Move…")
    find("#move option[value='Van 2']").click()
    find("#move option[value='first']").click()
    press("Move")
    assert " min" in settled(f"Moved {moved} to Van 2, first")
    find(".stop").click()
    press("Cancel order")
    settled(f"Cancelled {cancelled}")
    press("Add order")
    for name, text in {"stop_id": "New", "place": "45.02, 5.03", "0": "1"}.items():
        find(f"#add [name='{name}']").send_keys(text)
    press("Add")
    settled("Added New")
    choose("Van 3")
    press("Take out")
    settled("Took Van 3 out")

    firefox.refresh()
    settled("Took Van 3 out")
    press("Undo")
    settled("Added New")
    listed = {van: choose(van) for van in ("Van 1", "Van 2", "Van 3")}
    colours = """const { width, height } = arguments[0];
        const { data } = arguments[0].getContext("2d").getImageData(0, 0, width, height);
        return new Set(new Uint32Array(data.buffer)).size"""
    until(lambda: firefox.execute_script(colours, find("#proposed canvas")) > 50)
    pypdf = pytest.importorskip("pypdf", reason="needs pypdf")
    paper = "".join(
        page.extract_text() for page in pypdf.PdfReader(io.BytesIO(b64decode(firefox.print_page()))).pages
    )
    assert all(name in paper for name in (*listed, *listed["Van 3"]))

    press("Download")
    press("Table")
    table = pd.read_csv(
        until(lambda: next((own for own in tmp_path.glob("plan-*.csv") if own.stat().st_size), None))
    )
    assert table.query("sequence > 0").groupby("vehicle")["stop"].agg(list).to_dict() == listed
    assert moved in listed["Van 2"] and "New" in set(table["stop"]) and cancelled not in set(table["stop"])
