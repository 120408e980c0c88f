"""The controls that views of the ICA lab share, and how a view runs its methods."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from eigenscope import State
from eigenscope.ica import METHODS, BlockICA, FastICA, JointDiagonalization
from eigenscope.rules import ONLINE_ICA_METHODS, WrittenRule
from eigenscope.terms import Term
from eigenscope_app.core.controls import (
    ALGORITHM,
    SEED,
    choice,
    control,
    method_choice,
    method_colours,
    slider,
    with_method_controls,
)
from eigenscope_app.core.job import Work, finish
from eigenscope_app.core.outcome import Cause, Outcome
from eigenscope_app.core.picture import Hint, Picture, Plot, Timeline
from eigenscope_app.core.reading import FILTERS as FILTER_GROUP
from eigenscope_app.core.rule_settings import RuleSettings
from eigenscope_app.core.runner import Plan, is_streaming, learn, padded, terms_at
from eigenscope_app.core.settings import Settings
from eigenscope_app.core.view import IN_USE, Separation, View
from eigenscope_app.labs.ica.outcome import Unmixing, of_batch, require_two
from eigenscope_app.labs.ica.problem import Mixtures, problem_of
from eigenscope_app.labs.ica.tracking import Track, of_blocks, of_samples
from eigenscope_data.scenes.independent import Statistic

MOST_COMPONENTS, MOST_BLOCKS, BLOCKS_A_STEP = 24, 2000, 16
SAMPLES_A_FRAME, MOST_FRAMES = 50, 600  # of a rule that learns sample by sample
WIDEST_MATRIX = 4  # real numbers in a row, for three matrices side by side in slow motion
FEW_ITERATIONS, MORE_ITERATIONS = 50, 200  # the limit on a scene, and when that is the suspect
QUIET = 60.0  # dB, the end of its slider
FAMILIES: dict[str, str] = {
    Statistic.NON_GAUSSIANITY: "cumulants",
    Statistic.LAGS: "lags",
    Statistic.WINDOWS: "windows",
}
RACERS = METHODS | ONLINE_ICA_METHODS
COLOURS = method_colours(RACERS)
SCENE_OF = {"spacing": "radio", "phase": "radio", "spread": "ar", "depth": "power", "speed": "moving"}

SCENE = {
    "scene": choice(
        {
            "waves": "Simple waveforms", "white": "Uniform and Laplace", "radio": "Radio symbols",
            "ar": "Gaussian AR", "power": "Changing power", "moving": "Moving mixture", "sounds": "Sounds",
            "gaussian": "White Gaussian noise",
        },
        "Scene", "The sources. Each statistic separates some of them, and none separates all.",
    ),
    "n_sources": slider(None, (2, 4), "Sources", "How many are mixed. Until you choose, it suits the view."),
    "snr": slider(30.0, (0.0, 60.0), "Signal to noise", "One source over the noise at a sensor.", unit="dB"),
    "spacing": slider(30.0, (2.0, 45.0), "Bearings apart", "The angle between the transmitters.", unit="°"),
    "spread": slider(0.8, (0.0, 0.95), "AR coefficients ±", "They are spaced evenly. At 0 all sources are white."),
    "depth": slider(0.8, (0.0, 1.0), "Swing in power", "From steady, to fading to silence."),
    "speed": slider(5.0, (0.0, 60.0), "Turning speed", "Degrees in 1000 samples.", unit="°"),
    "samples": slider(3000, (300, 30_000), "Samples", "The length of the recording.", scale="log"),
    "extra_sensors": slider(0, (0, 4), "Extra sensors", "More sensors than sources lower the noise.", rare=True),
    "seed": SEED,
}  # fmt: skip
METHOD = method_choice(RACERS)
FILTERS = {
    "high_pass": slider(
        0.0, (0.0, 1e6), "High-pass for the fit",
        "Keeps slow drift from taking up components. For EEG, 1 Hz is usual. 0 is off.",
        FILTER_GROUP, unit="Hz", softbounds=(0.0, 10.0), step=0.1,
    ),
    "low_pass": slider(
        0.0, (0.0, 1e7), "Low-pass for the fit", "Removes fast noise. 0 is off.",
        FILTER_GROUP, unit="Hz", softbounds=(0.0, 120.0), step=1,
    ),
    "notch": choice({"0": "Off", "50": "50 Hz", "60": "60 Hz"}, "Mains notch for the fit", "Removes hum.", FILTER_GROUP),
}  # fmt: skip
RULE = dict(with_method_controls(METHODS, {
    "block_length": control(BlockICA.param.block_length, ALGORITHM, scale="log"),
    "n_blocks": control(BlockICA.param.n_blocks, ALGORITHM),
    "n_components": control(
        FastICA.param.n_components, ALGORITHM, default=12, softbounds=(2, MOST_COMPONENTS), allow_None=False,
        doc="How many sources to look for, in the strongest directions.",
    ),
    "contrast": control(BlockICA.param.contrast, ALGORITHM),
    "algorithm": control(FastICA.param.algorithm, ALGORITHM),
    "as_printed": control(FastICA.param.as_printed, ALGORITHM),
    "family": control(JointDiagonalization.param.family, ALGORITHM),
    "solver": control(JointDiagonalization.param.solver, ALGORITHM),
    "n_lags": control(JointDiagonalization.param.n_lags, ALGORITHM, default=11, softbounds=(1, 50)),
    "tau": control(JointDiagonalization.param.tau, ALGORITHM, label="Lag τ", default=2),
    "n_windows": control(JointDiagonalization.param.n_windows, ALGORITHM),
    "max_iter": control(
        FastICA.param.max_iter, ALGORITHM, default=None, allow_None=True, softbounds=(1, 1000), scale="log", rare=True
    ),
    "tol": control(FastICA.param.tol, ALGORITHM, default=None, allow_None=True, rare=True),
}, handled=("seed",), taken=SCENE | FILTERS)) | FILTERS  # fmt: skip


class StreamingSettings(RuleSettings):
    """The views of one method show its iterations, so choosing one that streams leads to Online."""

    def _chose(self, chooser: str) -> None:
        if chooser == "method" and is_streaming(self.registry[self.method]):
            trackers = list(dict.fromkeys(["block-ica", self.method]))
            self._values |= {"view": "online", "trackers": trackers, "method": METHOD.default}


class IcaView(View):
    registry, colours = RACERS, COLOURS
    usual_sources = 3  # until the visitor chooses
    early_values = 120_000

    @property
    def scene(self) -> str:
        """Empty for the visitor's own recording."""
        return "" if self.settings.recording else self.settings.scene

    @property
    def size(self) -> int:
        """How many components this view looks for."""
        settings = self.settings
        return settings.n_components if settings.recording else settings.n_sources or self.usual_sources

    def reconciled(self) -> dict[str, Any]:
        recording = self.settings.recording
        return (
            {"n_components": max(2, min(self.settings.n_components, len(recording.channels)))}
            if recording
            else {}
        )

    def hidden(self) -> set[str]:
        chooser = self.chooser_in(self.settings)
        offered = (
            [self.registry[name] for name in self.settings.control(chooser).objects]
            if chooser
            else self.kinds
        )
        hidden = {
            *self.of_other_methods(
                [kind for kind in offered if chooser != "method" or not is_streaming(kind)]
            )
        }
        hidden |= {name for name, scene in SCENE_OF.items() if self.scene != scene}
        hidden |= {"samples"} if self.scene in ("sounds", "moving") else set()  # their length is fixed
        recording = self.settings.recording
        hidden |= set() if recording and recording.rate and not recording.is_complex else {*FILTERS}
        return hidden | {"n_components"} if self.scene else hidden

    def unavailable(self) -> dict[str, str]:
        models, reasons = [self.unfitted(name) for name in self.methods], self.of_other_methods()
        for model in models:
            for name, reason in model.unused_parameters().items():
                if all(name in each.unused_parameters() for each in models if name in each.param):
                    reasons[name] = reason
        return reasons if self.scene else reasons | dict.fromkeys((*SCENE, "trials"), IN_USE) | {"seed": ""}

    def problem(self, trial: int = 0) -> Mixtures:
        return problem_of(self.settings, self.scene, self.size, trial)

    def samples_shown(self, playhead: float) -> int | None:
        """A batch method's answer serves at any playhead."""
        return 0

    def iteration_limit(self, method: str) -> int:
        """Real recordings need the method's own limit. A scene that needs as many is there to show a failure."""
        kind = self.registry[method]
        is_patient = self.settings.recording and not is_streaming(kind)
        return self.settings.max_iter or (
            getattr(kind, "max_iter", FEW_ITERATIONS) if is_patient else FEW_ITERATIONS
        )

    def arguments(self, method: str, now: Settings) -> dict[str, Any]:
        own_tolerance = getattr(self.registry[method], "tol", None)
        return {
            "n_components": self.size,
            "record": True,
            "record_every": max(
                SAMPLES_A_FRAME, len(self.settings.recording.samples) // MOST_FRAMES if now.recording else 0
            ),
            "max_iter": self.iteration_limit(method),
            "tol": own_tolerance if now.tol is None else now.tol,
        }

    def measure(self, method: str, trial: int) -> Work[Outcome[Any]]:
        plan = self.plan(method, self.problem(trial))
        return iter(self.memo.job(measured, plan, slot=(method, bool(self.stop))))

    def suspects(self, outcome: Outcome[Any]) -> Iterator[Cause]:
        """With a statistic that the sources do not differ in, a rerun could succeed only by chance."""
        settings, model, scene = self.settings, self.unfitted(self.method), self.problem().truth
        shown = {*self.shown()} - self.unavailable().keys()
        if scene and self.scene != "moving" and model.statistic not in scene.separable_by:
            for statistic in (each for each in Statistic if each in scene.separable_by):
                yield from self._with_statistic(statistic, "The cause is the statistic")
            return
        if "as_printed" in shown and settings.as_printed:
            words = "The printed rule assumes circular sources: with the term that it drops"
            yield self.suspect(words, as_printed=False)
        if outcome.status.state == State.MOVING and self.iteration_limit(self.method) < MORE_ITERATIONS:
            yield self.suspect(
                f"It stops too soon: with a limit of {MORE_ITERATIONS}", max_iter=MORE_ITERATIONS
            )
        if not scene:
            return
        if "speed" in shown and settings.speed:
            yield self.suspect(
                "One matrix cannot fit a moving mixture (see Blocks): if it stands still", speed=0.0
            )
        if settings.snr < QUIET:
            yield self.suspect(f"The cause is the noise: at {QUIET:g} dB", snr=QUIET)
        if model.step_name != "sweep" and outcome.detail.path.stack is not None:
            yield from self._with_statistic(model.statistic, "One matrix tells too little")
        if (
            "samples" in shown
            and (more := min(8 * settings.samples, SCENE["samples"].bounds[1])) > settings.samples
        ):
            yield self.suspect(f"The samples are too few: with {more:,}", samples=more)

    def _with_statistic(self, statistic: str, blame: str) -> Iterator[Cause]:
        if "method" in self.controls or "family" in self.shown():
            values = {"method": "joint", "family": FAMILIES[statistic], "solver": "jacobi", "tau": 1}
            yield self.suspect(f"{blame}: by joint diagonalisation of {values['family']}", **values)

    def hints(self) -> dict[str, Hint]:
        """The values in use, of the sliders that leave them to the view or the method."""
        tolerance = next((kind.tol for kind in self.kinds if "tol" in kind.param), 1e-3)
        return {
            "n_sources": Hint(value=self.size if self.scene else None),
            "tol": Hint(value=tolerance),
            "max_iter": Hint(value=max(map(self.iteration_limit, self.methods))),
        }

    def notices_of(self, outcome: Outcome[Any]) -> list[str]:
        problem, model = self.problem(), getattr(outcome.detail, "model", None)
        if problem.truth:
            return [problem.truth.lesson]
        learnt = (
            [f"Learnt from the first {self.stop:,} samples so far."]
            if self.stop
            else problem.training_notices
        )
        return [*learnt, *(model.notices(problem.channels) if model else ())]

    def framed(
        self, outcome: Outcome[Any], plots: Sequence[Plot], timeline: Timeline, **options: Any
    ) -> Picture:
        usual = {
            "hints": self.hints(),
            "notices": self.notices_of(outcome),
            "subject": self.scene or self.problem().name,
        }
        return super().framed(outcome, plots, timeline, **usual | options)

    def terms(self, playhead: float) -> list[Term]:
        if issubclass(self.registry[self.method], WrittenRule):
            plan = self.plan(self.method, self.problem())
            return [*map(_narrow, terms_at(plan, int(playhead * (plan.problem.rate or 1))))]
        found = finish(self.measure(self.method, 0)).detail
        steps, step = found.path.steps, int(playhead)
        if isinstance(found, Track):
            step = int(np.searchsorted(steps, playhead * (found.problem.rate or 1), side="right")) - 1
        return [_narrow(term) for term in found.model.explain_step(max(0, min(step, len(steps) - 2)))]

    def fitted(self) -> Any:
        return finish(self.measure(self.method, 0)).detail.model

    def separation(self) -> Separation:
        found = finish(self.measure(self.method, 0)).detail
        if isinstance(found, Unmixing):
            return Separation(found.rotations[-1] @ found.model.whitening_.matrix, found.outputs())
        if found.model.status_.state == State.DIVERGED:
            raise ValueError(f"{found.model.status_}, so there is nothing to save.")
        components, samples = found.path.weights[-1], found.problem.samples
        final = (samples - found.path.means[-1]) @ components.T
        return Separation(components, final, padded(found.outputs, len(samples)))


def measured(plan: Plan) -> Work[Outcome[Any]]:
    if not is_streaming(plan.kind):
        return of_batch((yield from learn(plan)))
    if issubclass(plan.kind, WrittenRule):
        if np.iscomplexobj(plan.problem.samples):
            raise ValueError(
                f"{plan.kind.title} is for real signals, and these are complex. Use another method."
            )
        return of_samples((yield from learn(plan)))
    left = MOST_BLOCKS
    for span, arguments in plan.legs:
        starts = range(span.start, span.stop, arguments["block_length"])
        if len(starts) > left:
            plan = plan.until(starts[left])
            break
        left -= len(starts)
    run = yield from learn(plan, BLOCKS_A_STEP * arguments["block_length"], so_far=of_blocks)
    if not run.model.__sklearn_is_fitted__():
        raise ValueError("No block of this length can be used. Shorten T, or choose other channels.")
    require_two(run.path.weights.shape[1])
    return of_blocks(run)  # type: ignore[return-value]


def _narrow(term: Term) -> Term:
    value = np.asarray(term.value)
    if value.ndim < 2 or value.shape[1] * (1 + np.iscomplexobj(value)) <= WIDEST_MATRIX:
        return term
    return Term(f"{term.label}, first row", value[0])
