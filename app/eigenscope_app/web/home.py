"""The home page, and a small picture of each lab drawn from its default run."""

import asyncio
import functools
from urllib.parse import quote

import numpy as np
from tornado.web import RequestHandler

from eigenscope_app import lessons
from eigenscope_app.core.picture import Axis, Dots, Line
from eigenscope_app.labs import LABS
from eigenscope_app.web.open_tabs import OpenTabs
from eigenscope_app.web.stage import WORKERS
from eigenscope_app.web.templates import TEMPLATES

WIDTH, HEIGHT = 480, 240


class HomeHandler(RequestHandler):
    def get(self) -> None:
        if not self.request.path.endswith("/"):  # links are relative, so that any prefix works
            return self.redirect(f"{self.request.path}/")
        listed = [(f"{each.lab}?lesson={quote(name)}", each) for name, each in lessons.offered().items()]
        wrong = [
            f"Lesson {name}: {claim}"
            for name, claims in list(lessons.WRONG_CLAIMS.items())
            for claim in claims
        ]
        page = TEMPLATES.get_template("home.html")
        return self.write(page.render(lessons=listed, faults=[*lessons.faults().values(), *wrong]))


class TabHandler(RequestHandler):
    """The home page has no socket, so it says here that its tab is still open."""

    def initialize(self, tabs: OpenTabs) -> None:
        self._tabs = tabs

    def post(self) -> None:
        tab = self._tabs.claimed_by(self.request.body)
        if self.get_query_argument("remove", None):
            tab.remove_upload()
            self._tabs.tidy()
        self.write(tab.state())


class PosterHandler(RequestHandler):
    """Apart from the page, which therefore never waits for the compiler."""

    async def get(self, name: str) -> None:
        self.set_header("Content-Type", "image/svg+xml")
        self.write(await asyncio.get_running_loop().run_in_executor(WORKERS, poster, name))


@functools.cache
def poster(name: str) -> str:
    plot = LABS[name].picture().plots[LABS[name].poster]
    strokes = []
    for mark in plot.marks:
        if isinstance(mark, Line | Dots):
            x, y = (np.atleast_2d(np.asarray(values, dtype=float))[-1] for values in (mark.x, mark.y))
            points = np.c_[WIDTH * _share(x, plot.x), HEIGHT * (1 - _share(y, plot.y))]
            shown = (np.abs(points - (WIDTH / 2, HEIGHT / 2)) < WIDTH).all(axis=1)
            joined = np.r_[False, shown[:-1]] & isinstance(mark, Line)
            path = "".join(
                f"L{px:.1f} {py:.1f}" if join else f"M{px:.1f} {py:.1f}h0"
                for (px, py), join in zip(points[shown], joined[shown], strict=True)
            )
            width = 1.3 * mark.width if isinstance(mark, Line) else 2 * mark.size
            strokes.append({"path": path, "colour": mark.colour, "width": width, "alpha": mark.alpha})
    return TEMPLATES.get_template("poster.svg").render(strokes=strokes, width=WIDTH, height=HEIGHT)


def _share(values: np.ndarray, axis: Axis) -> np.ndarray:
    scale = np.log if axis.log else np.asarray
    return (scale(values) - scale(axis.low)) / (scale(axis.high) - scale(axis.low))
