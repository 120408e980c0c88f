"""Rules that learn sample by sample, racing block ICA on the moving mixture."""

from dataclasses import replace
from typing import Any

import numpy as np

from eigenscope_app.core.controls import TRIALS, method_race
from eigenscope_app.core.job import Work, converted
from eigenscope_app.core.outcome import Found, Outcome
from eigenscope_app.core.picture import Axis, Mark, Picture
from eigenscope_app.core.race import DIVERGED, Race, count_of, median_of, race, summed_up
from eigenscope_app.core.runner import is_streaming
from eigenscope_app.core.settings import Settings
from eigenscope_app.labs.ica.blocks import Blocks
from eigenscope_app.labs.ica.plots import FLOOR
from eigenscope_app.labs.ica.settings import COLOURS, RACERS, RULE, SCENE, IcaView
from eigenscope_app.labs.ica.tracking import TRACKING

STREAMING = {name: kind for name, kind in RACERS.items() if is_streaming(kind)}
ERROR, KURTOSIS = (
    median_of("Amari index along the run", "tracking", 3),
    median_of("mean |kurtosis|", "kurtosis", 2),
)
FOLLOWS = count_of(f"Under {TRACKING}", lambda outcome: outcome.found == Found.ANSWER)
TIME = median_of("time", lambda outcome: 1000 * outcome.seconds, 1, " ms")


class Online(Blocks):
    name, title = "online", "Online"
    controls = {
        **SCENE,
        "trials": TRIALS,
        "trackers": method_race(STREAMING, list(STREAMING), colours=COLOURS),
        **RULE,
    }
    methods = IcaView.methods  # type: ignore[assignment]
    raced_score, leading = "tracking", -1

    @classmethod
    def chooser_in(cls, settings: Settings) -> str:
        return "trackers"

    def run(self) -> Work[Race]:
        """The one whose signals are drawn goes first, and is shown while the others run."""
        order = sorted(self.methods, key=lambda name: name != self.method)
        work = race(order, self.settings.trials if self.scene else 1, self._raced, enough=1)
        return converted(work, self._as_chosen)

    def _as_chosen(self, result: Race) -> Race:
        return Race({name: result.trials[name] for name in self.methods if name in result.trials})

    def _raced(self, method: str, trial: int) -> Work[Outcome[Any]]:
        outcome = yield from self.measure(method, trial)
        return replace(outcome, detail=None) if trial else outcome

    def draw(self, result: Race, playhead: float) -> Picture:  # type: ignore[override]
        firsts: dict[str, Outcome[Any]] = {name: trials[0] for name, trials in result.trials.items()}
        drawn = next((name for name in (self.method, *firsts) if not firsts[name].diverged), self.method)
        rate, lines = self.problem().rate or 1, list[Mark]()
        for name, trials in result.trials.items():
            curves = [trial.curves["tracking" if self.scene else "error"] for trial in trials]
            style: dict[str, Any] = {"floor": FLOOR, "width": 1.5, "name": self.titles([name])}
            lines += summed_up(
                trials[0].steps / rate, curves, Axis("", FLOOR, 1), self.colours[name], **style
            )
        picture = self.tracked(firsts[drawn], lines, playhead)
        columns = [FOLLOWS, DIVERGED, ERROR, TIME] if self.scene else [DIVERGED, KURTOSIS, TIME]
        whose = [f"The signals are those of {self.titles([drawn])}."] * (len(firsts) > 1)
        return replace(
            picture, sentence=self._sentence(result), tone="neutral",
            table=result.table(columns, self.registry, self.colours),
            outcome=replace(firsts[self.method], detail=None), notices=[*picture.notices, *whose, *result.notices],
        )  # fmt: skip

    def _sentence(self, result: Race) -> str:
        lost = [name for name, count in result.values(DIVERGED).items() if count]
        tally = f" Diverged{' at times' * (len(result.first) > 1)}: {self.titles(lost)}." if lost else ""
        if not self.scene:
            return f"Each curve is the distance to its method's own last weights.{tally}"
        (leaders, least), typical = result.best(ERROR), " in the median trial" * (len(result.first) > 1)
        if np.isnan(least) or least >= TRACKING:
            return f"No method follows the mixture{typical}.{tally}"
        return (
            f"Follows most closely{typical}: {self.titles(leaders)} (median Amari index {least:.3f}).{tally}"
        )
