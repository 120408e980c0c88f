"""A real server and a real browser, for tests and benchmarks."""

import contextlib
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from urllib.parse import urlsplit

from playwright.sync_api import expect

PATIENCE_MS = int(os.environ.get("EIGENSCOPE_PATIENCE_MS", 60_000))  # the first use of a method compiles it
# Point this at another installation to run the browser tests against it.
COMMAND = shlex.split(os.environ.get("EIGENSCOPE_COMMAND", "")) or [sys.executable, "-m", "eigenscope_app"]
# The shell has no windows to draw, which saves a second a page.
BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@contextlib.contextmanager
def running_server(*arguments, port=0, command=COMMAND, warm_up=False, **options):
    """Yields the process, with `.opening` (the address it printed), `.address` and `.log()`."""
    options["env"] = {**options.get("env", os.environ), "EIGENSCOPE_WARM_UP": str(int(warm_up))}
    with tempfile.TemporaryFile("w+") as log:
        words = [*command, *map(str, arguments), "--port", str(port), "--no-browser"]
        process = subprocess.Popen(words, stdout=subprocess.PIPE, stderr=log, text=True, **options)

        def read_log():
            log.seek(0)
            return log.read()

        try:
            found = re.search(r"(http://[^/\s]+)\S*", process.stdout.readline())
            assert found, read_log()
            process.opening, process.address, process.log = found[0], found[1], read_log
            yield process
        finally:
            process.terminate()
            process.wait(30)
            process.stdout.close()


def launch(playwright):
    path = next(filter(None, map(shutil.which, BROWSERS)), None)
    return playwright.chromium.launch(executable_path=path, args=QUIET)


class LabPage:
    """One tab. Outside requests are blocked, and they and console errors are kept in `complaints`."""

    def __init__(self, browser, address, guarded=True, plays=False, **options):
        # A page that plays by itself takes most of a core.
        motion = "no-preference" if plays else "reduce"
        self.context = browser.new_context(
            **{"viewport": {"width": 1366, "height": 768}, "reduced_motion": motion, **options}
        )
        self.page = page = self.context.new_page()
        self.complaints = []
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: self.complaints.append(str(error)))
        page.on(
            "console", lambda line: line.type in ("error", "warning") and self.complaints.append(line.text)
        )
        if guarded:
            self.context.route(
                lambda url: urlsplit(url).hostname not in (None, "localhost", "127.0.0.1"), self._block
            )
        page.goto(address)

    def _block(self, route):
        self.complaints.append(f"asked for {route.request.url}")
        route.abort()

    def settle(self):
        expect(self.page.locator(".frame")).to_have_attribute("data-settled", "true", timeout=PATIENCE_MS)
        self.page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
        return self

    def control(self, name):
        control = self.page.locator(f'.control[data-name="{name}"]')
        if not control.is_visible():
            self.page.get_by_text("More", exact=True).click()
        return control

    def value(self, name):
        return float(self.control(name).locator("[type=text]").input_value())

    def type(self, name, value):
        field = self.control(name).locator("[type=text]")
        field.fill(str(value))
        field.press("Enter")
        return self.settle()

    def choose(self, name, caption):
        self.control(name).locator("select").select_option(label=caption)
        return self.settle()

    def tick(self, name, on=True):
        self.control(name).locator("input").set_checked(on)
        return self.settle()

    def press(self, caption):
        self.page.get_by_role("button", name=caption, exact=True).click()
        return self.settle()

    def preset(self, caption):
        self.page.get_by_label("Presets").select_option(label=caption)
        return self.settle()

    def drag(self, name, by):
        """Take the thumb and pull it by a share of the track."""
        track = self.control(name).locator("[type=range]")
        track.scroll_into_view_if_needed()
        box, share = track.bounding_box(), float(track.input_value()) / 1000
        x, y = box["x"] + 7 + share * (box["width"] - 14), box["y"] + box["height"] / 2
        self.page.mouse.move(x, y)
        self.page.mouse.down()
        self.page.mouse.move(x + by * box["width"], y, steps=4)
        self.page.mouse.up()
        return self.settle()

    def seek(self, share):
        self.page.get_by_label("Playhead", exact=True).fill(str(round(1000 * share)))
        return self.settle()

    def export(self, caption, folder):
        self.page.get_by_text("Share", exact=True).click()
        with self.page.expect_download() as started:
            self.page.get_by_role("button", name=caption, exact=True).click()
        started.value.save_as(path := folder / started.value.suggested_filename)
        return path

    def give(self, *paths, saying):
        self.page.locator("input[type=file]").set_input_files(paths)
        expect(self.page.locator(".sentence")).to_contain_text(saying, timeout=PATIENCE_MS)
        return self.settle()

    def point(self, plot, across, down):
        box = self.page.locator(".surface").nth(plot).bounding_box()
        return box["x"] + across * box["width"], box["y"] + down * box["height"]

    def click_plot(self, plot, across, down):
        self.page.mouse.click(*self.point(plot, across, down))
        return self.settle()

    @property
    def sentence(self):
        return self.page.locator(".sentence").inner_text()

    @property
    def clock(self):
        return self.page.locator(".transport output").inner_text()

    def paintings(self):
        """For each visible plot, how many pixels are painted and a checksum of them."""
        return self.page.locator(".plot:visible").evaluate_all(
            """plots => plots.map(plot => {
                let [count, sum] = [0, 0]
                for (const canvas of plot.querySelectorAll(".surface > canvas")) {
                    const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d")
                    copy.drawImage(canvas, 0, 0)
                    for (const word of new Uint32Array(copy.getImageData(0, 0, canvas.width, canvas.height).data.buffer)) {
                        count += word > 0
                        sum = (Math.imul(sum, 31) + word) | 0
                    }
                }
                return [count, sum]
            })"""
        )
