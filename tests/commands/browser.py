"""The system's Chromium, driven by Playwright, and ways to read what a page shows."""
import contextlib
import shutil

from playwright.sync_api import sync_playwright

# The places, from 0 to 1 and from the top left, of a canvas's pixels of one colour.
PIXELS = """(canvas, color) => {
    const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
    copy.drawImage(canvas, 0, 0);
    const { data, width, height } = copy.getImageData(0, 0, canvas.width, canvas.height);
    const found = [];
    for (let i = 0; i < width * height; i++)
        if (data[4 * i + 3] > 128 && color.every((part, j) => Math.abs(data[4 * i + j] - part) < 9))
            found.push([i % width / width, Math.floor(i / width) / height]);
    return found;
}"""


@contextlib.contextmanager
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "chromium is not on PATH"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=program,
            args=["--disable-gpu", "--disable-quic", "--disable-background-networking"])
        yield browser
        browser.close()


def settle(page):
    """A chart is drawn in the frame after the one that gives it a size."""
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")


def rows(scope, selector):
    """The cells that have text, for each row of a table's body and foot."""
    return scope.locator(f"{selector} :is(tbody, tfoot) tr").evaluate_all(
        "rows => rows.map(row => [...row.cells].map(cell => cell.innerText).filter(Boolean))")


def pixels(scope, selector, color):
    return scope.locator(f"{selector} canvas").evaluate(PIXELS, list(bytes.fromhex(color)))


def spans(tracks):
    """Where each track's pieces lie in it, in whole percent."""
    return tracks.evaluate_all("""tracks => tracks.flatMap(track => [...track.children].map(
        piece => [piece.offsetLeft, piece.offsetLeft + piece.offsetWidth].map(
            place => Math.round(100 * place / track.offsetWidth))))""")


def overflows(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")
