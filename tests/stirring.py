"""Drives a lab through random settings, without a browser."""

import numpy as np
import param

from eigenscope_app.core.picture import Dots, Image, Line
from eigenscope_app.web.controls import describe
from eigenscope_app.web.packet import pack
from eigenscope_app.web.session import Session


def random_value(parameter, rng):
    if isinstance(parameter, param.Number):
        low, high = parameter.get_soft_bounds()
        return float(rng.choice([low, high, rng.uniform(low, high)]))
    if isinstance(parameter, param.ListSelector):
        return [option for option in parameter.objects if rng.random() < 0.3] or parameter.default
    if isinstance(parameter, param.Selector):
        return list(parameter.objects)[rng.integers(len(parameter.objects))]
    return bool(rng.integers(2)) if isinstance(parameter, param.Boolean) else parameter.default


def check(picture, lab):
    assert picture.sentence
    assert "nan" not in picture.sentence.lower().split(), picture.sentence
    assert 0 < len(picture.plots) <= lab.plots
    for plot in picture.plots:
        for axis in (plot.x, plot.y):
            assert np.isfinite([axis.low, axis.high]).all(), plot.title
            assert (0 if axis.log else -np.inf) < axis.low < axis.high, plot.title
        for mark in plot.marks:
            if isinstance(mark, Line) and not (mark.is_decoration or plot.scrolls):
                for axis, values in ((plot.x, mark.x), (plot.y, mark.y)):
                    known = np.asarray(values)[np.isfinite(values)]
                    assert not len(known) or (known.min() <= axis.high and known.max() >= axis.low), (
                        plot.title
                    )
        drawn = [mark for mark in plot.marks if isinstance(mark, Line | Dots | Image)]
        is_drawn = any(isinstance(mark, Image) or np.isfinite(mark.y).any() for mark in drawn)
        assert is_drawn or "No trial succeeded" in picture.sentence, plot.title
    pack(picture)


def stir(lab, seed, rounds, probe=None, **fixed):
    """Each round moves a few of the controls on offer, some of them live. Returns the refusals."""
    rng, refusals = np.random.default_rng(seed), []
    for _ in range(rounds):
        session = Session(lab, lab.settings(**fixed))
        for _ in range(rng.integers(1, 7)):
            offered = [
                spec["name"]
                for spec in describe(session.view)
                if not spec["reason"] and spec["name"] not in fixed
            ]
            name = offered[rng.integers(len(offered))]
            value = random_value(session.settings.controls[name], rng)
            session.apply(
                {"set": {name: value}, "at": int(rng.integers(1, 90)) if rng.random() < 0.25 else None}
            )
        changed = {
            name: value
            for name, value in session.settings.values().items()
            if value != session.settings.controls[name].default
        }
        try:
            probe(session.view) if probe else check(next(lab.draw(session.settings, 0.0)), lab)
        except ValueError as error:
            refusals.append(str(error))
        except BaseException as error:
            error.add_note(f"{changed} {session.settings.changes}")
            raise
    return refusals
