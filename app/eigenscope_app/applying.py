"""A saved experiment on other recordings: what carries over, and the work on one of them."""

import dataclasses
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from eigenscope import EigenscopeWarning
from eigenscope_app.core.job import finish
from eigenscope_app.core.reading import OWN, OwnFile, RecordingSettings
from eigenscope_app.core.results import Result
from eigenscope_app.core.rulebook import Rulebook
from eigenscope_app.core.settings import Settings
from eigenscope_app.core.stored import Experiment
from eigenscope_app.core.view import View
from eigenscope_app.replay import lab_named
from eigenscope_data import Recording
from eigenscope_data.writers.drafts import Drafts
from eigenscope_data.writers.formats import ANY_SAMPLES

TUNED_ON = "tuned_on"
IN_SAMPLES = ("tau", "block_length")
READING = ("rows", "gaps", "channels", "start", "stop", "high_pass", "low_pass", "notch")


def experiment_document(experiment: Experiment, view: View) -> dict[str, Any]:
    """With what `apply` must know of the recording, so that it needs no copy of it."""
    document = experiment.document()
    if experiment.recording and view.settings.recording:
        try:
            return document | {TUNED_ON: view.portable()}
        except ValueError:  # settings that cannot run can still be saved
            pass
    return document


@dataclass(frozen=True)
class Application:
    """It travels to the workers, which read the recordings and write the results themselves."""

    document: Mapping[str, Any]
    out: Path
    ending: str = ".csv"  # of the results that are recordings
    rate: float | None = None  # in place of each file's own
    rulebook: Rulebook | None = None

    def settings(self, recording: Recording | None = None) -> Settings:
        stored = Experiment.from_document(self.document)
        settings, notices = stored.restore(lab_named(stored.lab).settings(self.rulebook, recording=recording))
        if notices:
            raise ValueError(f"The experiment cannot be restored as it was. {' '.join(notices)}")
        return settings

    def read(self, path: Path) -> tuple[Recording, tuple[str, ...]]:
        """A rate that was typed, or a part that was chosen, serves only a file that needs one."""
        stored = self.document.get("recording") or {}
        source = RecordingSettings(own=OwnFile(path), source=OWN, rate=self.rate)
        source = source.replace(
            **{name: source.admit(name, stored[name]) for name in READING if name in stored}
        )
        if source.readable() is None and stored.get("part") in source.parts:
            source = source.replace(part=stored["part"])
        if source.whole().rate is None and stored.get("rate"):
            source = source.replace(rate=source.admit("rate", stored["rate"]))
        return source.prepared(), source.whole().notices

    def view(self, recording: Recording) -> View:
        tuned_on, settings = self.document.get(TUNED_ON) or {}, self.settings(recording)
        if tuned_on.get("rate"):
            if recording.rate is None:
                raise ValueError(
                    "It states no sampling rate, so lags cannot carry over in seconds. Give --rate."
                )
            settings = _at_rate(
                settings, recording.rate / tuned_on["rate"], lab_named(self.document["lab"]).view(settings)
            )
        return lab_named(self.document["lab"]).view(settings).carried_over(tuned_on)

    def __call__(self, path: Path, name: str) -> dict[str, Any]:
        """The recording's row of the summary, with the files that were read and written."""
        warnings.filterwarnings("ignore", category=EigenscopeWarning)  # the row says it
        try:
            return self._run(path, name)
        except (ValueError, OSError) as error:
            return failure(str(error))
        except Exception as error:  # one odd file must not cost the rest
            return failure(f"{type(error).__name__}: {error}")

    def _run(self, path: Path, name: str) -> dict[str, Any]:
        recording, as_read = self.read(path)
        view = self.view(recording)
        outcome = finish(view.measure(view.method, 0))
        if outcome.diverged:
            raise ValueError(f"{outcome.status}, so nothing was written.")
        notices = [*as_read, *view.notices_of(outcome)]
        with Drafts(recording.files) as drafts:
            for kind, result in view.results().items():
                for ending in self._endings(result):
                    notices += result.write(drafts.draft(self.out / f"{name}-{kind}{ending}"))
        scores = {name: float(score) for name, score in outcome.scores.items()}
        words = {"summary": outcome.summary, "notices": " ".join(dict.fromkeys(notices))}
        return {
            "row": {"status": "done", "reason": "", "rate_hz": recording.rate, **scores, **words},
            "read": [str(file) for file in recording.files],
            "written": [file.name for file in drafts.written],
        }

    def _endings(self, result: Result) -> list[str]:
        if set(ANY_SAMPLES) <= set(result.endings):
            return [self.ending]
        return [ending for ending in result.endings if ending != ".tex"]

    def on_whole_recordings(self) -> "Application":
        recording = self.document.get("recording")
        document = {**self.document, "recording": recording and recording | {"start": 0.0, "stop": None}}
        return dataclasses.replace(self, document=document)


def failure(reason: str) -> dict[str, Any]:
    return {"row": {"status": "failed", "reason": reason}}


def _at_rate(settings: Settings, ratio: float, view: View) -> Settings:
    """Lags and lengths that count samples keep their seconds."""
    in_use = {*view.shown()} - view.unavailable().keys()

    def scaled(name: str, value: Any) -> Any:
        if name not in IN_SAMPLES or name not in in_use:
            return value
        if settings.admit(name, wanted := max(1, round(value * ratio))) != wanted:
            raise ValueError(
                f"At this sampling rate {settings.control(name).label} would be {wanted}, beyond its range."
            )
        return wanted

    changes = tuple(change._replace(value=scaled(change.name, change.value)) for change in settings.changes)
    return settings.replace(
        **{name: scaled(name, value) for name, value in settings.values().items()}, changes=changes
    )
