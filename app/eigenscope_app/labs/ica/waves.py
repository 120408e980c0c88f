"""The stages as waveforms."""

from eigenscope.scores import kurtosis
from eigenscope_app.core.drawing import numbered, signed
from eigenscope_app.core.outcome import Outcome
from eigenscope_app.core.picture import Picture
from eigenscope_app.labs.ica.outcome import Unmixing
from eigenscope_app.labs.ica.plots import picture
from eigenscope_app.labs.ica.settings import METHOD, RULE, SCENE, IcaView
from eigenscope_app.labs.ica.signals import (
    excerpt,
    scrolling,
    timeline_of,
    turning_outputs,
    waveforms,
    window_on,
)


class Waves(IcaView):
    name, title = "waves", "Waves"
    controls = {**SCENE, "method": METHOD, **RULE}

    def draw(self, outcome: Outcome[Unmixing], playhead: float) -> Picture:
        run = outcome.detail
        problem, scene, size = run.problem, run.problem.truth, len(run.arrangement)
        if scene and not problem.rate:
            picks = excerpt(self, problem)
            plots = [
                waveforms("1 Sources", picks, scene.sources[picks], scene.names),
                waveforms("2 Mixtures", picks, problem.samples[picks], problem.channels, coloured=False),
                waveforms("3 Whitened", picks, run.whitened(picks), numbered("z", size), coloured=False),
                turning_outputs(self, run, "4 Separated"),
            ]
            return picture(self, outcome, plots)
        window, (whitened, outputs), names = (
            window_on(problem, playhead),
            run.signals,
            numbered("y", size),
        )
        title = "4 Separated"
        if not scene:
            peaked = kurtosis(outputs[problem.spread(20_000)].T)
            names = [f"{name} ({signed(value, 1)})" for name, value in zip(names, peaked, strict=True)]
            title = "Separated (kurtosis)"
        plots = [
            scrolling(
                "2 Mixtures" if scene else "Channels",
                problem,
                window,
                problem.samples,
                problem.channels,
                ranges=problem.ranges,
            ),
            scrolling("3 " * bool(scene) + "Whitened", problem, window, whitened, numbered("z", size)),
            scrolling(title, problem, window, outputs, names, coloured=True),
        ]
        if scene:
            plots.insert(
                0, scrolling("1 Sources", problem, window, scene.sources, scene.names, coloured=True)
            )
        grid = {} if scene else {"columns": (1, 1, 1.3), "rows": (1,)}
        return picture(self, outcome, plots, timeline=timeline_of(problem, window), **grid)
