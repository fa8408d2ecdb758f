"""Pages in a real browser."""

import io
import shutil

import pytest

LAPTOP = {"viewport": {"width": 1366, "height": 768}}
PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}

# Keeps the canvases' last painting as lists of texts and rings, for tests to read.
SPY = """
const pen = CanvasRenderingContext2D.prototype;
for (const [name, note] of Object.entries({
  scale() { this.canvas.painted = { texts: [], rings: [], images: 0 }; },
  fillText(text, x, y) { this.canvas.painted.texts.push([String(text), x, y, this.font]); },
  arc(x, y) { this.canvas.painted.rings.push([this.strokeStyle, x, y]); },
  drawImage() { this.canvas.painted.images += 1; },
})) {
  const original = pen[name];
  pen[name] = function (...values) { note.apply(this, values); return original.apply(this, values); };
}
"""


class Viewer:
    """A page open in Chromium."""

    def __init__(self, page):
        self.page, self.requests, self.errors = page, [], []
        page.add_init_script(SPY)
        page.on("request", lambda request: self.requests.append(request.url))
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("console", lambda message: message.type == "error" and self.errors.append(message.text))

    def open(self, path):
        self.page.goto(path if isinstance(path, str) else path.as_uri())
        self.page.wait_for_selector("#route-name:not(:empty)")
        return self

    def column(self, label):
        place = self.page.locator("#routes th").all_inner_texts().index(label) + 1
        return self.page.locator(f"#routes tbody td:nth-child({place})").all_inner_texts()

    def listed(self, part=".about b"):
        """That part of each stop's line."""
        return self.page.locator(f"#stop-list .stop {part}").all_inner_texts()

    def sort(self, label):
        self.page.get_by_role("button", name=label, exact=True).first.click()

    def choose(self, name):
        self.page.locator("#routes tbody").get_by_title(name, exact=True).first.click()
        self.page.locator("#route-name", has_text=name).wait_for()

    def painted(self, side):
        self.page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
        return self.page.locator(f"#{side} canvas").evaluate("(canvas) => canvas.painted")

    def spots(self, side):
        """Where each stop number was painted."""
        return {int(text): (x, y) for text, x, y, _ in self.painted(side)["texts"] if text.isdigit()}

    def point_at(self, side, spot):
        self.page.locator(f"#{side} canvas").hover(position={"x": spot[0], "y": spot[1]})
        return self.page.inner_text("#tooltip")


def printed(page):
    """The text of each sheet of A4."""
    pypdf = pytest.importorskip("pypdf", reason="needs pypdf")
    return [sheet.extract_text() for sheet in pypdf.PdfReader(io.BytesIO(page.pdf(format="A4"))).pages]


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="needs Playwright")
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium on PATH")
    # No name resolves, so nothing can be fetched from outside.
    offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(
            executable_path=chromium, args=["--disable-gpu", "--disable-quic", offline]
        )


def _viewing(browser, device):
    context = browser.new_context(**device)
    viewer = Viewer(context.new_page())
    yield viewer
    context.close()
    assert not viewer.errors


@pytest.fixture
def viewer(browser):
    yield from _viewing(browser, LAPTOP)


@pytest.fixture
def phone(browser):
    yield from _viewing(browser, PHONE)
