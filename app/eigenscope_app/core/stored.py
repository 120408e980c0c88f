"""An experiment as it is kept: in a link, or in a small JSON file. Both hold every value, so that a later
change of a default cannot change what they show."""

import json
from dataclasses import dataclass, field
from typing import Any, Self, TypeVar
from urllib.parse import parse_qsl, urlencode

import param

from eigenscope.rules import RuleError
from eigenscope_app.core.controls import admissible, brief, finite_number
from eigenscope_app.core.format_1 import read_as_then
from eigenscope_app.core.reading import NONE, OWN, RecordingSettings
from eigenscope_app.core.settings import MAX_CHANGES, Change, Settings

FORMAT = 3
# What a format left unsaid because it was the only behaviour then: the last such format, the lab and the values.
VALUES_THEN: list[tuple[int, str, dict[str, Any]]] = [
    (1, "ecg", {"cancel_first": False, "power_forgetting": 1.0}),
    (1, "extraction", {"power_forgetting": 1.0}),
    (1, "minor", {"compress": False}),
    (2, "ica", {"stop_early": False}),
]
RECORDING_PREFIX = "recording."
NO_CONTROLS = ("file", "more_files", "bytes", "checksum", "used_part", "used_channels", "download")

Kind = TypeVar("Kind", bound=Settings)


@dataclass(frozen=True)
class Experiment:
    """Values are as they were stored: `restore` checks them."""

    lab: str
    values: dict[str, Any]
    changes: list[Any] = field(default_factory=list)  # [at, name, value]
    # How the recording was read and cut, what that came to (`used_part`, `used_channels`), and for the
    # visitor's own, its `OwnFile.identity`.
    recording: dict[str, Any] | None = None
    format: int = FORMAT  # an older one is migrated by `restore`, since that may need the recording
    rules: dict[str, Any] = field(default_factory=dict)  # the user's that it runs, each with its file's name

    @classmethod
    def of(cls, lab: str, settings: Settings, recording: RecordingSettings | None = None) -> Self:
        described = None
        if recording is not None and recording.source != NONE:
            described = recording.described()
            if whole := recording.readable():
                used = recording.channels or whole.default_channels
                described |= {"used_part": recording.part_in_use, "used_channels": used}
        values = {name: value for name, value in settings.values().items() if settings.is_stored(name)}
        changes = [list(change) for change in settings.changes if settings.is_stored(change.name)]
        return cls(lab, values, changes, described, rules=settings.needed_files())

    def document(self) -> dict[str, Any]:
        parts = {name: part for name, part in vars(self).items() if name != "rules" or part}
        return {"eigenscope": parts.pop("format"), **parts}

    @classmethod
    def from_document(cls, document: Any) -> Self:
        if not isinstance(document, dict) or "eigenscope" not in document:
            raise ValueError("This is not a saved Eigenscope experiment.")
        version = _known_format(document["eigenscope"])
        parts = [document.get(name) for name in ("lab", "values", "changes", "recording", "rules")]
        kinds: list[Any] = [str, dict, list | None, dict | None, dict | None]
        if not all(map(isinstance, parts, kinds)):
            raise ValueError("This saved experiment is damaged: it needs a lab and its values.")
        return cls(
            document["lab"],
            document["values"],
            document.get("changes") or [],
            document.get("recording"),
            version,
            document.get("rules") or {},
        )

    def query(self) -> str:
        pairs = {"v": self.format, **self.values, **({"live": self.changes} if self.changes else {})}
        pairs |= {"rules": self.rules} if self.rules else {}
        pairs |= {RECORDING_PREFIX + name: value for name, value in (self.recording or {}).items()}
        return urlencode({name: _spelt(value) for name, value in pairs.items()}, safe=",")

    @classmethod
    def from_query(cls, lab: str, query: str) -> Self:
        pairs = {
            name: understood(text)
            for name, text in parse_qsl(query.removeprefix("?"), keep_blank_values=True)
        }
        version = _known_format(pairs.pop("v", FORMAT))
        changes, rules = pairs.pop("live", []), pairs.pop("rules", {})
        recording = {
            name.removeprefix(RECORDING_PREFIX): pairs.pop(name)
            for name in list(pairs)
            if name.startswith(RECORDING_PREFIX)
        }
        changes, rules = (
            changes if isinstance(changes, list) else [changes],
            rules if isinstance(rules, dict) else {},
        )
        return cls(lab, pairs, changes, recording or None, version, rules)

    def missing_rule(self, settings: Settings) -> str:
        """Says which rule it needs and these settings lack, if any."""
        for name, file in self.rules.items():
            if name not in settings.added:
                needs = f"This experiment needs the rule {brief(name)}"
                if not file:
                    return f"{needs}, which was defined in a notebook. Define it first, or give its file with --rules."
                return f"{needs}, from the file {brief(file)}. Whoever starts Eigenscope gives that file with --rules."
        return ""

    def restore(self, blank: Kind) -> tuple[Kind, list[str]]:
        """The settings, and a notice for each stored value that had to give way."""
        if missing := self.missing_rule(blank):
            raise ValueError(missing)
        then = [values for last, lab, values in VALUES_THEN if lab == self.lab and self.format <= last]
        implied = {name: value for values in then for name, value in values.items() if name in blank.controls}
        settings, notices = restored(blank, implied | self.values)
        changes = []
        for change in self.changes[:MAX_CHANGES]:
            try:
                at, name, value = change
                value = settings.admit(name, value)
                if not settings.can_change_live(name) or finite_number(at) < 0:
                    raise ValueError
                changes.append(Change(at, settings.spelt(name), value))
            except (ValueError, TypeError):
                notices.append(f"Left out the live change {brief(change)}.")
        if len(self.changes) > MAX_CHANGES:
            notices.append(f"Left out all live changes after the first {MAX_CHANGES}.")
        return settings.replace(changes=tuple(sorted(changes, key=lambda change: change.at))), notices

    def restore_recording(self, own: RecordingSettings) -> tuple[RecordingSettings, list[str]]:
        """The stored corrections, on the visitor's own file or a public one. A link never starts a download."""
        stored = self.recording or {}
        settings, notices = corrected(own, stored)
        if settings.source == OWN and own.own and stored.get("bytes") not in (None, own.own.size):
            notices.append("This file has another size than the one that the experiment was made on.")
        if self.format == 1:
            settings, renamed = read_as_then(settings)
            return settings, notices + renamed
        is_same = settings.source != OWN or (own.own and own.own.matches(stored))
        return _as_used(settings, stored) if is_same else settings, notices

    @property
    def wanted_file(self) -> str | None:
        stored = self.recording or {}
        return str(stored.get("file")) if stored.get("source") == OWN else None


def corrected(own: RecordingSettings, stored: dict[str, Any]) -> tuple[RecordingSettings, list[str]]:
    """The controls of a stored recording. Its file is not read."""
    values = {name: value for name, value in stored.items() if name not in NO_CONTROLS}
    return restored(own.throughout(source=NONE), values)


def _as_used(settings: RecordingSettings, stored: dict[str, Any]) -> RecordingSettings:
    """Choices that were left to the reader are spelt out, if it would now make others."""
    part, channels = stored.get("used_part"), stored.get("used_channels")
    if isinstance(part, str) and not settings.part and part != settings.part_in_use:
        settings = settings.replace(part=part)
    whole = settings.readable()
    if whole and isinstance(channels, list) and not settings.channels and channels != whole.default_channels:
        settings = settings.replace(channels=channels)
    return settings


def restored(blank: Kind, stored: dict[str, Any]) -> tuple[Kind, list[str]]:
    return amended(blank.reset(), stored)


def amended(settings: Kind, stored: dict[str, Any]) -> tuple[Kind, list[str]]:
    """With these values from outside, and a notice for each that had to give way."""
    notices = []
    for name in sorted(stored, key=settings.precedence):
        own, is_shared = settings.spelt(name), settings.means_shared(name, stored)
        parameter, value = settings.controls.get(name if is_shared else own), stored[name]
        if parameter is None:
            notices.append(f"Left out {brief(name)}, which is no setting here.")
            continue
        try:
            held = admissible(parameter, value) if is_shared else settings.admit(name, value)
            settings = settings.replace(
                **{name: held, **({own: getattr(settings, own)} if is_shared else {})}
            )
        except (ValueError, TypeError) as error:
            why = f" {error}" if isinstance(error, RuleError) else ""
            notices.append(f"{parameter.label} cannot be {brief(value)}, so it has its default.{why}")
        else:
            if isinstance(parameter, param.Number) and held != value:
                notices.append(f"{parameter.label} cannot be {brief(value)}, so it is {held:g}.")
    return settings, notices


def _known_format(version: Any) -> int:
    if version not in range(1, FORMAT + 1):
        raise ValueError(
            f"This experiment has format {brief(version)}, and this Eigenscope reads {FORMAT}. Upgrade it."
        )
    return int(version)


def _spelt(value: Any) -> str:
    """JSON, but for the quotes around a word that cannot be mistaken."""
    if isinstance(value, str) and understood(value) == value:
        return value
    return json.dumps(value, separators=(",", ":"))


def understood(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text
