"""The streaming rule and its rivals on one lag, stacked as in Figures 12 and 13 of Zhang, Lou and Feng."""

from typing import Any

import numpy as np

from eigenscope.arrays import Floats
from eigenscope.ecg import MATERNAL_HEART
from eigenscope.extraction import METHODS, Liu
from eigenscope.periods import autocorrelation, correlation_at, highest_lag
from eigenscope_app.core.controls import (
    ALGORITHM,
    choice,
    control,
    method_colours,
    method_race,
    slider,
    with_method_controls,
)
from eigenscope_app.core.job import Work
from eigenscope_app.core.outcome import Found, Outcome
from eigenscope_app.core.picture import Axis, Hint, Mark, Picture, Plot
from eigenscope_app.core.race import Column, Race, median_of, race
from eigenscope_app.core.traces import Window
from eigenscope_app.labs.ecg.by_lag import (
    BY_LAG,
    FIGURED,
    LAG_AXIS,
    RIVALS,
    SNAP_MS,
    LagView,
    over_lags,
    periodicity_plot,
)
from eigenscope_app.labs.ecg.lanes import lane, lanes
from eigenscope_app.labs.ecg.outcome import WHOSE, Trace, state_in_time
from eigenscope_app.labs.ecg.problem import MATERNAL_RATES
from eigenscope_app.labs.ecg.ready import ReadyLeads
from eigenscope_app.labs.ecg.settings import LEAD, SCENE

COLOURS = method_colours(METHODS)
DRAWN = Column(
    "Drawn with",
    lambda runs: "final weights" if runs[0].detail.is_batch else "running weights",
)
HEIGHT = median_of("height of the beats", "height", 1)
REPEATS = median_of("final autocorrelation", "periodicity", 2)
OWN_NAMES = (*SCENE, "cancel_first", "high_pass", "lag", "final", "lead", "heart")


class Rivals(LagView):
    name, title = "rivals", "Rivals"
    controls = with_method_controls(RIVALS, {
        **BY_LAG,
        "lead": LEAD,
        "heart": choice(
            {"fetal": "The fetus", "maternal": "The mother"},
            "Listen for", "The heart that the outputs are judged by. τ takes its period until you move it.",
            ALGORITHM, rare=True,
        ),
        "methods": method_race(RIVALS, FIGURED, colours=COLOURS),
        "n_sources": slider(
            5, (1, 12), "Sources kept by whitening",
            "How many principal components the whitened rules keep. The paper takes 5 for the fetus and 2 for the mother.",
            ALGORITHM,
        ),
        "mu": control(Liu.param.mu, ALGORITHM, label="Liu's step μ", rare=True),
        "cichocki_mu": control(Liu.param.mu, ALGORITHM, default=0.01, label="Cichocki's step μ", rare=True),
    }, handled=("tau", "n_components", "predictor"), taken=OWN_NAMES)  # fmt: skip

    colours, raced_score = COLOURS, "height"
    leading = -1  # the paper draws its own rule last

    @property
    def sought(self) -> str:
        return self.settings.heart

    @property
    def seeks_mother(self) -> bool:
        return self.sought == MATERNAL_HEART

    def unavailable(self) -> dict[str, str]:
        reasons = self.of_other_methods()
        if self.seeks_mother:
            reasons["cancel_first"] = "She is the one sought."
        return reasons | super().unavailable()

    def lead_shown(self, leads: ReadyLeads) -> tuple[int, Floats]:
        """Its column, and its autocorrelation at `leads.lags`."""
        return self.memo(_lead_shown, leads, self.settings.lead, self.seeks_mother)

    def starting_lag(self, leads: ReadyLeads) -> int:
        """The mother is sought on one lead: among all their mixtures, twice the fetal period often beats hers."""
        return (
            highest_lag(self.lead_shown(leads)[1], leads.rate, MATERNAL_RATES)
            if self.seeks_mother
            else super().starting_lag(leads)
        )

    @property
    def mark_caption(self) -> str:
        hers = "The mark is the peak among {} to {} a minute, found in the lead's autocorrelation."
        return hers.format(*MATERNAL_RATES) if self.seeks_mother else super().mark_caption

    def click(self, plot: str, x: float, y: float) -> dict[str, Any]:
        curve = self.lead_shown(self.leads)[1] if plot == "autocorrelation" else self.leads.periodicity
        return self.snapped(curve, x, 2 * SNAP_MS)  # these plots are narrower

    def run(self) -> Work[Race]:
        return race(self.methods, 1, self.measure)

    def draw(self, result: Race, playhead: float) -> Picture:
        runs = {name: trials[0] for name, trials in result.trials.items()}
        leads, window, model = self.leads, self.window(playhead), runs[self.method].detail.run.model
        column, curve = self.lead_shown(leads)
        one_lead = Plot(
            f"Autocorrelation of {leads.channels[column]}: click a peak", LAG_AXIS,
            Axis.around("correlation", 1.4 * curve[leads.lags > 100], [0]), over_lags(leads, curve, model.tau, "ink"),
            help="As in the paper's Figure 11: each heart leaves a peak at its period. The peak at lag 0 is cut off.",
            click="autocorrelation",
        )  # fmt: skip
        plots = [
            _outputs(self, f"{leads.name}: what each rule extracts", runs, window, self.settings.final),
            one_lead,
            periodicity_plot("Periodicity of all leads", leads, model.tau),
        ]
        status = Column(
            "Status",
            lambda runs: (
                "batch"
                if runs[0].detail.is_batch
                else state_in_time(runs[0].status, leads.rate, self.start).removeprefix("not converged, ")
            ),
        )
        return self.framed(
            runs[self.method], plots, window.timeline(), sentence=_sentence(self, runs, model.tau),
            tone="neutral", columns=(5, 3), hints={"lag": self.lag_hint(model.tau), "lead": Hint(value=column + 1)},
            notices=self.notices_of(runs[self.method]),
            table=result.table([DRAWN, status, HEIGHT, REPEATS], self.registry, self.colours),
        )  # fmt: skip


def _lead_shown(leads: ReadyLeads, chosen: int | None, seeks_mother: bool) -> tuple[int, Floats]:
    """The one chosen, or else the one that repeats most at the fetal lag; for the mother, least."""
    if chosen:
        column = chosen - 1
    else:
        share = correlation_at(leads.samples, leads.peak)
        column = int(np.nanargmax(-share if seeks_mother else share))
    return column, autocorrelation(leads.samples[:, column], len(leads.periodicity))


def _outputs(
    view: Rivals, title: str, runs: dict[str, Outcome[Trace]], window: Window, with_final: bool
) -> Plot:
    marks: list[Mark] = []
    for row, (name, outcome) in enumerate(runs.items()):
        if with_final and not outcome.detail.is_batch:
            marks.append(
                lane(
                    window,
                    outcome.detail.final,
                    row,
                    colour="muted",
                    alpha=0.7,
                    name=f"{view.registry[name].title}, final weights",
                )
            )
        signal = outcome.detail.drawn
        # Each rule has its own scale, and is too large at first.
        marks.append(
            lane(
                window,
                signal,
                row,
                signal[len(signal) // 2 :],
                colour=view.colours[name],
                width=1.25,
                name=view.registry[name].title,
            )
        )
    return Plot(
        title, window.axis(), lanes([view.registry[name].title for name in runs]), marks, scrolls=True, rows=2
    )


def _sentence(view: Rivals, runs: dict[str, Outcome[Trace]], tau: int) -> str:
    leads, sought = view.leads, view.sought
    at, heart = f"At τ = {1000 * tau / leads.rate:.0f} ms", f"{WHOSE[sought]} heartbeat"
    if leads.doubt:
        return leads.doubt
    if all(run.diverged for run in runs.values()):
        return f"{at} every rule diverged."
    shows = [name for name, run in runs.items() if run.found in (Found.ANSWER, Found.NEAR)]
    if not shows:
        return f"{at} no rule brings out {heart} alone."
    best = max(shows, key=lambda name: runs[name].scores["height"])
    failed = "; ".join(view.registry[name].title for name in runs if name not in shows)
    return (
        f"{at} {heart} comes out of {len(shows)} of {len(runs)} rules. Highest is {view.registry[best].title}: "
        f"{runs[best].ending}.{f' It does not come out of: {failed}.' if failed else ''}"
    )
