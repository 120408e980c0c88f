"""Makes the README's animation from the running dashboard, on simulated scenes."""

import io
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright

from driving import LabPage, launch, running_server


def main():
    frames = []

    def shoot(page):
        frames.append(
            Image.open(io.BytesIO(page.page.screenshot())).convert("RGB").resize((1093, 614), Image.LANCZOS)
        )

    with sync_playwright() as playwright, running_server() as server:
        browser = launch(playwright)
        page = LabPage(browser, f"{server.address}/ecg", plays=True).settle()
        for share in np.linspace(0.27, 0.37, 14):
            shoot(page.seek(share))
        page = LabPage(browser, f"{server.address}/minor", plays=True).settle()
        for share in np.linspace(0.02, 0.7, 10):
            shoot(page.seek(share))
        for eta in (0.016, 0.012, 0.009, 0.007, 0.005, 0.007, 0.012, 0.02, 0.028):
            shoot(page.type("eta", eta))
        page = LabPage(browser, f"{server.address}/ica", plays=True).settle()
        for share in (*np.linspace(0, 0.4, 9), 1, 1, 1):
            shoot(page.seek(share))
    target = Path(__file__).parent.parent / "docs" / "dashboard.webp"
    frames[0].save(
        target, save_all=True, append_images=frames[1:], duration=160, loop=0, quality=70, method=6
    )


if __name__ == "__main__":
    main()
