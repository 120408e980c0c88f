"""Each lab on an endless stream, with a clock that the test turns."""

import gc
import re
import tracemalloc

import numpy as np
import pytest

import eigenscope as es
from eigenscope.rules import USER_RULES
from eigenscope_app import show
from eigenscope_app.core.following import MOST_BEHIND_SECONDS, Feed
from eigenscope_app.core.reading import RecordingSettings
from eigenscope_app.labs import LABS
from eigenscope_app.web.answers import TOPICS
from eigenscope_app.web.open_tabs import OpenTabs
from eigenscope_app.web.session import Session
from eigenscope_data import Recording, live, read
from eigenscope_data.live.stream import FedStream
from eigenscope_data.scenes.abdominal import simulate
from outlet import until
from stirring import check

pytestmark = pytest.mark.filterwarnings("ignore::eigenscope.EigenscopeWarning")


class Page:
    def __init__(self, lab, stream=None, tab=None, **values):
        self.now = 0.0
        settings = LABS[lab].settings(**{"view": "stream", **values})
        self.feed = Feed(stream, lambda: self.now)
        self.session = Session(LABS[lab], settings, tab, self.feed)
        self.ask()

    def ask(self, **request):
        self.answer = list(TOPICS["picture"](self.session, request))[-1]
        assert "error" not in self.answer and not self.answer["refusal"], self.answer
        return self.answer["picture"]

    def wait(self, seconds, every=1.0):
        for _ in range(round(seconds / every)):
            self.now += every
            picture = self.ask()
        return picture

    def press(self, label):
        return self.ask(
            **next(each.request for each in self.answer["picture"].actions if each.label == label)
        )

    @property
    def samples(self):
        return self.feed.follower.stream.kept().samples


class Device(FedStream):
    """A real stream whose samples the test hands over."""

    def __init__(self, rate, channels):
        super().__init__("device")
        self._describe(Recording(np.empty((0, channels)), rate, list("abcdefgh"[:channels]), self.name))
        self.is_off = False

    def _is_silent(self):
        return self.is_off

    def play(self, page, X, missing=0):
        for chunk in np.array_split(X, 8):
            self._append(chunk, missing)
            picture, missing = page.ask(), 0
        return picture


def mixed(count, channels):
    rng = np.random.default_rng(0)
    return rng.laplace(size=(count, channels)) @ rng.standard_normal((channels, channels))


def said(picture):
    return float(re.findall(r"-?\d+\.?\d*", picture.sentence.replace("−", "-"))[-1])


@pytest.mark.parametrize(
    ("lab", "model"),
    [
        ("minor", es.WeightedMoller(eta=0.02, beta=0.999, seed=0)),
        ("extraction", es.QuasiNewtonCCA(beta=0.999)),
        ("ica", es.ica.BlockICA(seed=0)),
    ],
)
def test_it_learns_what_the_library_does_however_often_the_page_asks(lab, model):
    often, seldom = Page(lab), Page(lab)
    pictures = often.wait(12, 0.125), seldom.wait(12, 12)
    model.partial_fit(often.samples)
    for page in (often, seldom):
        np.testing.assert_allclose(page.session.view.fitted().components_, model.components_, atol=1e-8)
    for one, other in zip(*(picture.plots[-1].marks for picture in pictures), strict=True):
        np.testing.assert_allclose(one.y, other.y, atol=1e-8)
    check(pictures[0], LABS[lab])


def test_the_sentences_state_what_numpy_finds():
    page = Page("minor")
    picture, (W, stream) = page.wait(20), (page.session.view.fitted().components_, page.feed.follower.stream)
    cosines = np.abs(np.sum(W * np.linalg.eigh(stream.covariance)[1].T[:3], axis=1))
    assert said(picture) == pytest.approx(cosines.min(), abs=6e-4)
    page = Page("extraction")
    picture = page.wait(20)
    power = (page.session.view.fitted().components_[0] @ page.feed.follower.stream.mixing) ** 2
    assert picture.sentence.startswith("Source 1 comes out")
    assert said(picture) == pytest.approx(10 * np.log10(power[1:].mean() / power[0]), abs=0.6)


@pytest.mark.parametrize(
    ("lab", "values"), [("minor", {}), ("extraction", {}), ("ica", {}), ("ica", {"tracker": "easi"})]
)
def test_trouble_is_felt_and_then_overcome(lab, values):
    page = Page(lab, **values)
    assert page.wait(30).tone == "good"
    page.press("Change the mixture")
    assert page.wait(0.2, 0.2).tone != "good"
    assert page.wait(60, 5).tone == "good"


def test_a_slider_acts_at_once_and_keeps_what_was_learnt():
    page, model = Page("minor"), es.WeightedMoller(eta=0.02, beta=0.999, seed=0)
    page.wait(4)
    page.ask(set={"eta": 0.005, "memory": 2.0})
    page.wait(4)
    model.partial_fit(page.samples[:1000]).set_params(eta=0.005, beta=0.998).partial_fit(page.samples[1000:])
    np.testing.assert_allclose(page.session.view.fitted().weights_, model.weights_)
    page.ask(set={"eta": 5.0})
    assert page.wait(1).sentence.startswith("Diverged")
    page.ask(set={"eta": 0.02, "r": 2})
    assert "lowest cosine" in page.wait(2).sentence and len(page.feed.follower.rows) == 2


def test_pause_freezes_the_picture_and_not_the_learning():
    page = Page("extraction")
    before = page.wait(3)
    page.press("Pause")
    np.testing.assert_array_equal(page.wait(5).plots[0].marks[0].y, before.plots[0].marks[0].y)
    assert page.session.view.fitted().n_samples_seen_ == 2000
    assert not np.array_equal(page.press("Resume").plots[0].marks[0].y, before.plots[0].marks[0].y)


def test_a_page_that_was_away_for_long_skips_to_the_present():
    page = Page("extraction")
    page.wait(3)
    assert "fell behind" in page.wait(20 * MOST_BEHIND_SECONDS, 20 * MOST_BEHIND_SECONDS).notices[0]
    assert page.session.view.fitted().n_samples_seen_ < 1000 and page.wait(2).tone == "good"


def test_memory_stays_flat():
    page = Page("extraction")
    page.wait(70, 5)
    tracemalloc.start()
    held = []
    for _ in range(2):
        page.wait(40, 2)
        gc.collect()
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[1] - held[0] < 30_000  # the outputs of these 40 s alone would be 80,000


def test_the_monitor_follows_the_fetus_and_says_when_it_cannot():
    page = Page("ecg")
    assert page.wait(1).sentence == "Warming up."
    picture = page.wait(24, 2)
    assert "F1 is 1.000" in picture.sentence and picture.tone == "good"
    true, _, fetal = (mark.y[-1] for mark in picture.plots[2].marks[-3:])
    assert fetal == pytest.approx(true, abs=4)
    check(picture, LABS["ecg"])


def test_the_last_minutes_become_the_tabs_file():
    tabs = OpenTabs(RecordingSettings(), 1e9, 1e9)
    page = Page("ica", tab=tabs.enter(None))
    page.wait(5)
    page.press("Keep the last ten minutes")
    kept = page.session.tab.recording()
    assert page.answer["hasNewFile"] and kept.rate == 250 and kept.channels == page.feed.follower.channels
    np.testing.assert_array_equal(kept.samples, page.samples)
    tabs.store.close()


@pytest.mark.parametrize("lab", LABS)
def test_visitors_share_a_real_stream_in_any_unit_with_their_own_settings(lab):
    X = 1e-6 * np.random.default_rng(0).laplace(size=(4000, 14)) + 1e-3
    X[1000:1100] = np.nan
    with live.from_chunks(iter([X]), 8000) as stream:
        until(lambda: stream.count == len(X))
        pages = [
            Page(lab, stream, memory=memory, stream_high_pass=20.0, first_shown=3) for memory in (0.1, 5.0)
        ]
        assert "3 to 14 of 14" in pages[0].answer["picture"].plots[0].title
        assert pages[0].feed.follower is not pages[1].feed.follower
        assert not [action for action in pages[0].answer["picture"].actions if "trouble" in action.request]
        assert "Change the mixture" in [
            action.label for action in pages[0].ask(set={"simulated": True}).actions
        ]


def test_show_takes_an_iterator_of_chunks():
    X = np.random.default_rng(0).laplace(size=(3000, 2)) @ [[1, 2], [0, 1]]
    with pytest.raises(ValueError, match="rate"):
        show("ica", iter([X]))
    lab = show("ica", iter(np.split(X, 30)), rate=2500, stream_high_pass=0.0)
    until(lambda: lab.stream.state == "ended")
    assert es.ica.amari_index(lab.model.components_, np.array([[1, 0], [2, 1]])) < 0.1
    assert "has ended" in lab.picture.sentence


def test_the_simulation_is_never_taken_for_the_visitors_recording():
    page = Page("ica", recording=simulate(seconds=6).recording)
    assert page.wait(1).sentence.startswith("This view is simulated")


def test_a_filter_acts_from_the_next_sample_and_keeps_what_was_learnt():
    page = Page("extraction", stream_high_pass=1.0)
    page.wait(4)
    page.ask(set={"stream_high_pass": 5.0})
    page.wait(2)
    X, inputs = page.samples, page.feed.follower.latest(6)
    np.testing.assert_allclose(inputs[:1000], es.causal_filter(X[:1000], 250, high_pass=1))
    np.testing.assert_allclose(inputs[1000:], es.causal_filter(X[1000:], 250, high_pass=5))
    assert page.session.view.fitted().n_samples_seen_ == 1500
    page.ask(set={"stream_high_pass": 0.0})
    page.wait(1)
    assert page.session.view.fitted().n_samples_seen_ == 250


def test_the_monitor_needs_neither_the_rule_nor_its_filter():
    X, monitor = simulate(seconds=10, rate=250, leads=4).recording.samples[:, :1], es.FetalMonitor(250)
    page = Page("ecg", device := Device(250, 1))
    device.play(page, X[:1200])
    page.ask(set={"stream_high_pass": 5.0, "stream_notch": "50"})
    assert "several channels" in device.play(page, X[1200:]).notices[-1]
    assert list(page.feed.follower.beats) == monitor.push(X).tolist()
    np.testing.assert_array_equal(page.feed.follower.monitor.trace, monitor.trace)


def test_a_rule_that_fails_in_mid_stream_says_why_and_can_start_again(monkeypatch):
    monkeypatch.setattr("eigenscope.rules.function.COMPILE_DELAY", 3600)
    monkeypatch.setitem(USER_RULES, "minor", {})

    @es.rule("minor", limit=(100, 1, 1e6))
    def tiring(w, t, limit):
        if t > limit:
            raise RuntimeError("too tired")
        return w

    page = Page("minor", method="tiring")
    picture = page.wait(2)
    assert "too tired" in picture.sentence and picture.tone == "bad" and page.feed.follower.at == 500
    page.ask(set={"limit": 1e5})
    assert "lowest cosine" in page.wait(1).sentence


def test_a_channel_without_values_is_named():
    page, X = Page("minor", device := Device(250, 4), method="guarded-moller"), mixed(1000, 4)
    assert device.play(page, X * [1, 1, np.nan, 1]).sentence.startswith("No values come from c.")
    assert "lowest cosine" in device.play(page, X).sentence


@pytest.mark.parametrize(("rate", "scale"), [(2, 1), (10, 1), (250, 1e200)])
def test_slow_and_huge_streams_are_separated(rate, scale):
    page = Page("ica", device := Device(rate, 2), stream_high_pass=0.0, block_length=100)
    assert said(device.play(page, scale * mixed(600, 2))) > 1  # that of a Laplace source is 3


def test_a_long_silence_is_not_blamed_on_the_learning():
    page = Page("extraction", device := Device(250, 3))
    device.play(page, mixed(500, 3))
    device.is_off = True
    assert "stopped sending" in page.ask().sentence
    device.is_off = False
    picture = device.play(page, mixed(500, 3), missing=250 * 300)
    assert "autocorrelation" in picture.sentence and not picture.notices


def test_reset_stays_on_the_servers_stream_and_no_script_stands_in_for_it():
    page = Page("minor", Device(250, 4), memory=1.0)
    page.ask(preset="")
    assert page.session.settings.values() == LABS["minor"].settings(**LABS["minor"].on_stream).values()
    with pytest.raises(ValueError, match="cannot be run again"):
        next(TOPICS["file"](page.session, {"kind": "script"}))


def test_the_controls_follow_the_settings_and_a_stream_that_comes_late():
    def described(name):
        return next(each["value"] for each in page.answer["controls"] if each["name"] == name)

    page = Page("minor", stream := FedStream("late"))
    assert described("r") == 3
    stream._describe(Recording(np.empty((0, 2)), 250, ["a", "b"], "late"))
    page.ask()
    assert described("r") == 2
    page.ask(set={"memory": 2.5})
    assert described("memory") == 2.5 and "memory=2.5" in page.answer["query"]


def test_a_refusal_outlasts_the_next_picture():
    page = Page("extraction")
    requests = [{"set": {"memory": "much"}}, {}, {"pause": True}]
    first, second, third = (next(TOPICS["picture"](page.session, each))["refusal"] for each in requests)
    assert first and second == first and not third


def test_share_saves_the_last_minutes_under_the_streams_name(tmp_path):
    page, X = Page("extraction", device := Device(250, 3)), mixed(500, 3)
    device.play(page, X)
    ((kind, _, endings),) = next(TOPICS["file"](page.session, {}))["results"]
    files = {
        ending: next(TOPICS["file"](page.session, {"kind": kind, "ending": ending})) for ending in endings
    }
    assert all(file["name"].startswith("device-last-minutes") for file in files.values())
    (path := tmp_path / "kept.mat").write_bytes(files[".mat"]["content"])
    np.testing.assert_array_equal(read(path).samples, X)
    assert page.session.settings.recording is None
