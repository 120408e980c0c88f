"""One visitor's stay in a lab: requests in, pictures out. Requests are checked, since they come from outside."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from eigenscope_app.core.controls import finite_number
from eigenscope_app.core.drawing import listed
from eigenscope_app.core.following import Feed
from eigenscope_app.core.lab import Lab
from eigenscope_app.core.picture import Picture
from eigenscope_app.core.pinning import Pin
from eigenscope_app.core.reading import RecordingSettings
from eigenscope_app.core.rule_settings import RuleSettings
from eigenscope_app.core.rulebook import Rulebook
from eigenscope_app.core.settings import MAX_CHANGES, Change, Settings
from eigenscope_app.core.stored import RECORDING_PREFIX, Experiment, restored
from eigenscope_app.core.stream_view import StreamView
from eigenscope_app.core.view import IN_USE, View
from eigenscope_app.web import refusals
from eigenscope_app.web.budget import KEPT_SHARE, MOST_BYTES_A_TAB, working_bytes
from eigenscope_app.web.editor import typed
from eigenscope_app.web.tab_files import TabFiles

LARGE_BYTES = 4_000_000  # of a recording; past it, the results of the view before are not kept
MOST_NOTICES = 8


class Session:
    def __init__(
        self, lab: Lab, settings: Settings, tab: TabFiles | None = None, feed: Feed | None = None
    ) -> None:
        self.lab, self.settings, self.tab = lab, settings.replace(feed=feed), tab
        self.playhead = 0.0
        self.restarts = 0  # the browser plays from the start whenever this grows
        self.refusal = ""  # of the last request
        self.notices: list[str] = []
        self.pin: Pin | None = None
        self.awaited: Experiment | None = None  # opened, but its recording is not here yet
        self.has_new_file = False  # the last request brought one that nothing waited for
        self._unusable: Picture | None = None  # says what is wrong with the tab's recording
        self._shown: tuple[Settings, Picture] | None = None
        self._steady: tuple[Settings, View] | None = None

    @property
    def view(self) -> View:
        """That of a stream is asked for many times a second, so it lasts as long as its settings."""
        settings, steady = self.settings, self._steady
        if steady and steady[0] is settings:
            return steady[1]
        given = settings.feed and settings.feed.given
        is_known = not given or given.is_ready  # a view depends on the stream's rate and channels
        view = self.lab.view(settings)
        self._steady = (settings, view) if view.is_endless and is_known else None
        return view

    def pictures(self) -> Iterator[Picture]:
        settings, view, playhead, pin = self.settings, self.view, self.playhead, self.pin
        if obstacle := self.obstacle():
            yield obstacle
            return
        for picture in view.pictures(playhead):
            # A picture holds its whole traces, and the preview has no Pin that would need them.
            self._shown = (
                None
                if picture.timeline.is_endless or isinstance(settings, RecordingSettings)
                else (settings, picture)
            )
            yield pin.under(picture, settings, playhead) if pin else picture

    def obstacle(self, is_mapping: bool = False) -> Picture | None:
        """Says why nothing can run. Otherwise the memory for the run is claimed."""
        tab, recording = self.tab, self.settings.recording
        if tab and tab.lost and tab.is_missing and tab.in_use and not self.awaits_a_link:
            return refusals.lost(tab.lost["file"])
        if self.awaited:
            missing = self.awaited.missing_rule(self.settings)
            return refusals.saying(missing) if missing else refusals.awaiting(self.awaited)
        if self.view.is_endless:
            return None
        if self._unusable or not tab:
            return self._unusable
        needed: float = tab.read_bytes()  # the preview's filtered copy
        if recording and tab.runs_on_upload and not (view := self.view).is_simulated:
            needed, room = working_bytes(self.lab.name, view.name, recording), MOST_BYTES_A_TAB - needed
            needed *= 1 + KEPT_SHARE * (bool(self.pin) + is_mapping)
            if needed > room:
                return refusals.too_long(recording, room / needed)
        try:
            tab.claim_memory(needed)
        except ValueError as error:
            return refusals.unusable(error)
        return None

    @property
    def awaits_a_link(self) -> bool:
        """Whether it waits for another recording than the tab's own."""
        return bool(self.awaited and self.awaited.recording != (self.tab and self.tab.lost))

    def waiting_changes(self) -> list[str]:
        if self.view.is_live or not self.settings.changes:
            return []
        live = listed([view.title for view in self.lab.views if view.is_live])
        return [f"Your live changes are kept for {live}. This view runs on the values at the start."]

    def experiment(self) -> Experiment:
        source = self.tab.settings if self.tab and self.settings.recording else None
        return self.awaited or Experiment.of(self.lab.name, self.settings, source)

    def apply(self, request: Mapping[str, Any]) -> None:
        # Asking for the next window of a trace is no reason to forget a notice.
        if request.keys() & {
            "link",
            "uploaded",
            "remove",
            "own",
            "preset",
            "reset",
            "click",
            "set",
            "type",
            "keep",
            "pause",
            "trouble",
            "again",
        }:
            self.refusal, self.notices = "", []
        self._follow_rules()
        self.playhead, self.has_new_file = max(0, finite_number(request.get("playhead", 0))), False
        if "link" in request:
            self.awaited = Experiment.from_query(self.lab.name, str(request["link"]))
        values = dict(request.get("set", {}))
        if tab := self.tab:
            if self.awaited and request.get("revisit"):
                self.awaited = self._on_tabs_recording(self.awaited, tab)
            if "uploaded" in request:
                self._take_upload(tab, str(request["uploaded"]))
            if "remove" in request:
                is_own = not self.awaits_a_link
                tab.remove_upload()
                if self.awaited and is_own:
                    self.awaited = self._on_tabs_recording(self.awaited, tab)
            for name in [name for name in values if name.startswith(RECORDING_PREFIX)]:
                short = name.removeprefix(RECORDING_PREFIX)
                tab.settings = tab.settings.throughout(**{short: tab.settings.admit(short, values.pop(name))})
        if self.awaited:
            self._open(self.awaited, request)
        elif self.tab:
            self._follow_tab(self.tab, request.get("own"))
        if "pin" in request:
            self.pin = Pin(self.lab, *self._shown) if request["pin"] and self._shown else None
        if "preset" in request:
            self._take_preset(self.lab.presets.get(request["preset"], {}))
        if "reset" in request:
            self.restart(restored(self.settings, request["reset"])[0])
        if "type" in request:
            self.settings = typed(self.view, self.settings, str(request["type"]))
        if "click" in request:
            name, x, y = request["click"]
            self.set(self.view.click(str(name), finite_number(x), finite_number(y)))
        self.set(values, None if request.get("at") is None else max(0, finite_number(request["at"])))
        if self.tab and isinstance(self.settings, RecordingSettings):
            self.tab.settings = self.settings
        if self.settings.feed:
            self._tend(self.settings.feed, request)

    def _tend(self, feed: Feed, request: Mapping[str, Any]) -> None:
        feed.can_keep = bool(self.tab)
        if not isinstance(view := self.view, StreamView):
            feed.rest()
        elif "keep" in request and self.tab:
            self.tab.keep(view.source())
            self.has_new_file = True
        else:
            view.act(request)

    def _follow_rules(self) -> None:
        if isinstance(before := self.settings, RuleSettings):
            self.settings = now = before.with_rules(Rulebook.now(self.lab.families))
            if gone := sorted(before.in_choosers - now.registry.keys()):
                self.notices.append(
                    f"The rule {listed(gone)} went from its file, so another method was chosen."
                )

    def _take_preset(self, values: Mapping[str, Any]) -> None:
        """One that names a scene would mislead on a recording, so it goes back to the simulation."""
        if not values and self.settings.feed and self.settings.feed.given:
            values = self.lab.on_stream  # Reset goes back to how the page opened
        self.awaited, reasons = None, self.lab.view(self.settings.reset(**values)).unavailable()
        if self.tab and any(reasons.get(name) == IN_USE for name in values if name in ("scene", "scenario")):
            self._follow_tab(self.tab, False)
        self.restart(self.settings.reset(**values))

    def _on_tabs_recording(self, experiment: Experiment, tab: TabFiles) -> Experiment:
        """Back, Forward and Reload bring an address that may be older than the tab's choice of recording."""
        now, then = tab.described() if tab.in_use else None, experiment.recording or {}
        if bool(now) == bool(then) and all(then.get(name) == value for name, value in (now or {}).items()):
            return replace(experiment, recording=now)
        chosen_by_data = {name: None for name, each in self.settings.controls.items() if each.default is None}
        return Experiment(experiment.lab, experiment.values | chosen_by_data, [], now)

    def _take_upload(self, tab: TabFiles, batch: str) -> None:
        wanted = self.awaited.recording if self.awaited else tab.lost
        try:
            tab.open_upload(batch)
        except ValueError as error:
            self.refusal = str(error)
            return
        if not (wanted and "file" in wanted and tab.settings.own and tab.settings.own.matches(wanted)):
            self.awaited, self.has_new_file = None, True

    def _open(self, experiment: Experiment, request: Mapping[str, Any]) -> None:
        notices: list[str] = []
        if experiment.missing_rule(self.settings):
            return
        if tab := self.tab:
            use = bool(experiment.recording) and request.get("own", True)
            if use:
                own = tab.settings.own
                if experiment.wanted_file and not (own and own.matches(experiment.recording or {})):
                    return
                source, notices = experiment.restore_recording(tab.settings)
                if source.file is None:
                    return
                tab.settings = source
            self._follow_tab(tab, use)
        settings, more = experiment.restore(self.settings)
        self.awaited = None
        self.notices += (notices + more)[:MOST_NOTICES]
        self.restart(settings)

    def _follow_tab(self, tab: TabFiles, own: object) -> None:
        if isinstance(self.settings, RecordingSettings):
            self.settings, tab.in_use = tab.settings, True
            return
        tab.in_use = tab.in_use if own is None else bool(own)
        try:
            recording, self._unusable = tab.recording(), None
        except ValueError as error:
            recording, self._unusable = None, refusals.unusable(error)
        if recording is not self.settings.recording:
            self.pin = self._shown = None
            self.settings.memo.clear()
            opening = {} if self.view.is_endless else self.lab.opening(recording)
            self.restart(self.settings.on_recording(recording).replace(**opening))

    def set(self, values: Mapping[str, Any], live_at: float | None = None) -> None:
        for name, raw in values.items():
            name, value, settings = self.settings.spelt(name), self.settings.admit(name, raw), self.settings
            if name == "view" and settings.recording and settings.recording.samples.nbytes > LARGE_BYTES:
                settings.memo.clear()
            if live_at is None or value is None or name == "view" or not self.view.is_live:
                self.settings = settings.throughout(**{name: value})
            elif not settings.can_change_live(name):
                latest = {change.name: change.value for change in settings.changes}
                self.restart(settings.replace(**latest, changes=()).throughout(**{name: value}))
            else:
                kept = [change for change in settings.changes if change.name != name or change.at < live_at]
                if len(kept) >= MAX_CHANGES:
                    raise ValueError(f"A run holds at most {MAX_CHANGES} live changes. Reset to go on.")
                changes = sorted([*kept, Change(live_at, name, value)], key=lambda change: change.at)
                self.settings = settings.replace(changes=tuple(changes))

    def close(self) -> None:
        if not isinstance(self.settings, RecordingSettings):  # that memo belongs to the tab
            self.settings.memo.clear()

    def restart(self, settings: Settings) -> None:
        self.settings, self.playhead = settings, 0.0
        self.restarts += 1
