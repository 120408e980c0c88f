"""A lab inside a Jupyter notebook, or a Panel app of one's own."""

import copy
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import panel as pn
import param

from eigenscope import EigenscopeWarning
from eigenscope_app.core.following import Feed
from eigenscope_app.core.picture import Picture
from eigenscope_app.replay import lab_named
from eigenscope_app.web.session import Session
from eigenscope_app.web.stage import Stage
from eigenscope_data import as_recording, live


class ReportingStage(Stage):
    """Bokeh would not send the definition of a class whose name begins with an underscore."""

    _on_answered: Callable[[], None]

    async def _handle_msg(self, request: Any) -> None:  # type: ignore[override]
        await super()._handle_msg(request)
        self._on_answered()


class ShownLab(pn.viewable.Viewer):
    """It displays itself, and follows the controls: `lab.param.watch(callback, "settings")`."""

    settings: Any = param.Parameter(
        constant=True,
        doc="The controls' values, read as `settings.eta` or `settings.values()`. Each move replaces it.",
    )

    def __init__(self, session: Session, height: int) -> None:
        super().__init__(settings=session.view.settings)
        self._session = session
        self._stage = ReportingStage(session, height=height, sizing_mode="stretch_width")
        self._stage._on_answered = self._follow
        if pn.state.curdoc and pn.state.curdoc.session_context:
            pn.state.on_session_destroyed(lambda context: self._stage.close())

    def __panel__(self) -> Stage:
        return self._stage

    @property
    def model(self) -> Any:
        """The fitted estimator, as tuned. It is a copy, so it may go on learning."""
        return copy.deepcopy(self._session.view.fitted())

    @property
    def stream(self) -> live.Stream | None:
        """The one that was given, whose `kept()` is its last ten minutes and whose `close()` ends it."""
        return self._session.settings.feed.given

    @property
    def picture(self) -> Picture:
        return self._session.view.picture(self._session.playhead)

    def _follow(self) -> None:
        if (settings := self._session.view.settings).key != self.settings.key:
            with param.parameterized.edit_constant(self):
                self.settings = settings


def show(
    lab: str, recording: Any = None, height: int = 720, *, rate: float | None = None, **values: Any
) -> ShownLab:
    """The lab "minor", "extraction", "ica" or "ecg", with these settings.

    `recording` is a Recording, a path, an MNE Raw, a DataFrame or an array of (samples, channels), whose sampling
    rate is `rate`. A live Stream, or an iterator of such arrays, is learnt from as it comes.
    """
    chosen, stream = lab_named(lab), _as_stream(recording, rate)
    if stream:
        recording, values = None, {**chosen.on_stream, **values}
    if recording is not None:
        recording = as_recording(recording, rate)
        if lab == "ecg" and recording.rate is None:
            raise ValueError('The ECG lab needs the sampling rate: show("ecg", X, rate=...), in Hz.')
        recording = recording.select(recording.default_channels)
    pn.extension(inline=True)
    # On the page divergence is a sentence; the notebook's own fits still warn.
    warnings.filterwarnings("ignore", category=EigenscopeWarning, module=r"eigenscope_app\.")
    return ShownLab(
        Session(chosen, chosen.settings(recording=recording, **values), feed=Feed(stream)), height
    )


def _as_stream(source: Any, rate: float | None) -> live.Stream | None:
    if not isinstance(source, Iterator):
        return source if isinstance(source, live.Stream) else None
    if rate is None:
        raise ValueError("An iterator of chunks needs its sampling rate: show(lab, chunks, rate=...), in Hz.")
    return live.from_chunks(source, rate)
