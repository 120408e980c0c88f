"""Block-adaptive ICA along a recording, with T and N changed on the way."""

import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass

from eigenscope.arrays import Array, Floats
from eigenscope.ica import BlockICA, BlockPath, amari_index
from eigenscope_app.experiments.ica.problem import Problem, problem_of
from eigenscope_app.experiments.ica.run import recording_notices, require_two
from eigenscope_app.experiments.ica.settings import IcaSettings
from eigenscope_app.experiments.trials import BATCH_SECONDS

MOST_BLOCKS = 2000


@dataclass(frozen=True, eq=False)
class Track:
    problem: Problem
    path: BlockPath
    outputs: Array  # running, for the samples seen so far
    total: int  # the samples that the finished run covers
    notices: list[str]

    @property
    def progress(self) -> float:
        return len(self.outputs) / self.total

    @property
    def errors(self) -> Floats:
        """Each block's Amari index against the mixture as it was then."""
        assert self.problem.scene
        return amari_index(self.path.unmixing, self.problem.scene.mixing_at(self.path.ends - 1))


class _Resumable:
    """Each new window of a long recording drops the request before it, but must not drop its work."""

    def __init__(self, tracks: Iterator[Track]) -> None:
        self._tracks, self._lock = tracks, threading.Lock()
        self._latest: Track | None = None

    def __iter__(self) -> Iterator[Track]:
        shown = None
        while shown is None or shown.progress < 1:
            with self._lock:
                if self._latest is shown:
                    self._latest = next(self._tracks, None)
                shown = self._latest
            if shown is None:
                raise ValueError("No block of this length can be used. Shorten T, or choose other channels.")
            yield shown


def tracks_of(settings: IcaSettings, trial: int = 0) -> Iterator[Track]:
    key = (settings.run_key("block-ica"), settings.changes, trial)
    return iter(
        settings.memo("ica blocks", key, lambda: _Resumable(track(settings, problem_of(settings, trial))))
    )


def track(settings: IcaSettings, problem: Problem) -> Iterator[Track]:
    """The run so far, every so often; nothing if no block can be solved."""
    pieces: list[tuple[slice, IcaSettings]] = []
    for span, now in settings.segments(len(problem.samples), problem.rate or 1):
        starts = range(span.start, span.stop, now.block_length)[: MOST_BLOCKS - len(pieces)]
        pieces += [(slice(start, min(start + now.block_length, span.stop)), now) for start in starts]
    total = pieces[-1][0].stop
    cut = [f"Only the first {MOST_BLOCKS:,} blocks are run. Lengthen T to cover more."]
    model, applied, shown = BlockICA(), None, time.perf_counter()
    for span, now in pieces:
        if now is not applied:
            model.set_params(**now.method_arguments("block-ica"))
            applied = now
        model.partial_fit(problem.samples[span])
        due = span.stop == total or time.perf_counter() - shown > BATCH_SECONDS
        if due and model.__sklearn_is_fitted__() and (path := model.path_):
            if span.stop == total:
                require_two(path.unmixing.shape[1])
            notices = recording_notices(model, problem) + cut * (total < len(problem.samples))
            if path.unmixing.shape[1] > 1:
                yield Track(problem, path, path.outputs(problem.samples[: span.stop]), total, notices)
            shown = time.perf_counter()
