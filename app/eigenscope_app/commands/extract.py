"""Run one method over a recording and write its outputs."""

import argparse
from pathlib import Path
from typing import Any

from eigenscope import State, causal_filter, extraction, ica, minor
from eigenscope.estimator import Estimator
from eigenscope.rules import ONLINE_ICA_METHODS, PRINCIPAL_METHODS, USER_RULES
from eigenscope.streaming import StreamingEstimator
from eigenscope_app.commands.files import (
    RECORDING_FORMATS,
    add_reading_arguments,
    drafts_for,
    open_recording,
    planned,
    progress_bar,
    report,
)
from eigenscope_app.commands.flags import add_flags, flag, given_flags
from eigenscope_app.core.results import signals_result, weights_result
from eigenscope_app.core.rulebook import Rulebook, named
from eigenscope_data import Recording

BUILT_IN = {**extraction.METHODS, **ica.METHODS, **minor.METHODS, **PRINCIPAL_METHODS, **ONLINE_ICA_METHODS}
FILTERS = ("high_pass", "low_pass", "notch")


def _methods() -> dict[str, type[Estimator]]:
    return BUILT_IN | named(Rulebook.now(list(USER_RULES)).rules, BUILT_IN)


def _parameters(kind: type[Estimator]) -> dict[str, Any]:
    declared = kind.param.objects(False)
    return {name: p for name, p in declared.items() if name != "name" and (p.precedence or 0) >= 0}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--method", choices=_methods(), default="quasi-newton", help="default: %(default)s")
    parser.add_argument(
        "--out", type=Path, required=True, metavar="FILE", help=f"the signals: {RECORDING_FORMATS}"
    )
    parser.add_argument("--weights-out", type=Path, metavar="FILE", help="the final weights: .csv or .tex")
    parser.add_argument(
        "--running", action="store_true", help="use the weights known at each moment, not the final ones"
    )
    add_reading_arguments(parser)
    filters = parser.add_argument_group("causal filters, off unless given")
    for name in FILTERS:
        filters.add_argument(flag(name), type=float, default=0, metavar="HZ")
    group = parser.add_argument_group("parameters of the methods")
    merged: dict[str, Any] = {}
    for kind in _methods().values():
        merged = _parameters(kind) | merged
    add_flags(group, dict(sorted(merged.items())))


def _estimator(arguments: argparse.Namespace) -> Any:
    kind = _methods()[arguments.method]
    given = given_flags(arguments)
    if foreign := sorted(given.keys() - _parameters(kind).keys()):
        raise ValueError(
            f"{arguments.method} has no {flag(foreign[0])}. Leave it out, or choose another method."
        )
    if arguments.running:
        if not issubclass(kind, StreamingEstimator):
            raise ValueError(f"{arguments.method} has no running weights. Leave out --running.")
        given["record_every"] = 2**62  # the running output, with none of the weights
    return kind(**given)


def run(arguments: argparse.Namespace) -> None:
    model, recording = _estimator(arguments), open_recording(arguments)
    recording = recording.select(recording.default_channels)
    with drafts_for(arguments, recording) as drafts:
        results = {
            "signals": signals_result(
                recording, lambda: signals, "running" if arguments.running else "final"
            ),
            "weights": weights_result(recording, lambda: model.components_),
        }
        write = planned(drafts, results, {"signals": arguments.out, "weights": arguments.weights_out})
        signals = _outputs(model, recording, arguments)
        notices = [*recording.notices, *model.notices(recording.channels), *write()]
    report(drafts, f"{model.status_}, with {signals.shape[1]} x {len(signals):,} samples.", notices)


def _outputs(model: Any, recording: Recording, arguments: argparse.Namespace) -> Any:
    recording.require_several_channels()
    samples, rate = recording.samples, recording.rate
    filters = {name: getattr(arguments, name) for name in FILTERS}
    if any(filters.values()):
        if rate is None:
            raise ValueError(
                f"{recording.name} states no sampling rate, which filters need. Give one with --rate."
            )
        samples = causal_filter(samples, rate, **filters)
    with progress_bar("learning", len(samples)) as bar:
        model.fit_quietly(
            samples, **({"progress": bar.update} if isinstance(model, StreamingEstimator) else {})
        )
    if model.status_.state == State.DIVERGED:
        raise ValueError(f"{model.status_}, so nothing was written. Try a smaller step or a longer memory.")
    return model.running_output_ if arguments.running else model.transform(samples)
