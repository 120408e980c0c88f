import numpy as np
import param
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from eigenscope_app.core.picture import Dots, Image, Line
from eigenscope_app.core.settings import Change
from eigenscope_app.labs.ica import LAB
from eigenscope_app.labs.ica import problem as problems
from eigenscope_app.web.packet import pack
from eigenscope_app.web.session import Session
from eigenscope_data.recording import Recording
from eigenscope_data.scenes.independent import waveforms

SCENES = list(LAB.controls["scene"].objects)
VIEWS = [view.name for view in LAB.views if not view.is_endless]


def picture(**values):
    return LAB.picture(LAB.settings(**values))


def separation_of(settings):
    return LAB.view(settings).result.detail


def marked(plot, label):
    return next(mark for mark in plot.marks if mark.label == label)


def assert_drawn(shown):
    """Every plot has something inside its axes, and the picture can be sent."""

    def inside(values, axis):
        return ((np.asarray(values) >= axis.low) & (np.asarray(values) <= axis.high)).any()

    assert 0 < len(shown.plots) <= LAB.plots
    for plot in shown.plots:
        assert plot.x.low < plot.x.high and plot.y.low < plot.y.high, plot.title
        assert any(
            isinstance(mark, Image) or (inside(mark.y, plot.y) and (plot.scrolls or inside(mark.x, plot.x)))
            for mark in plot.marks
            if isinstance(mark, Line | Dots | Image)
        ), plot.title
    assert shown.timeline.end > 0
    assert "nan" not in shown.sentence.replace("dominan", "")
    assert len(pack(shown)) < 4e6


def recording(samples=6000, rate=250.0):
    X = waveforms(("sine", "sawtooth", "square"), sensors=4, snr=30, samples=samples).samples * [
        1,
        1e-6,
        1e3,
        1,
    ]
    X[:40] = X[2000:2300, 1] = np.nan
    return Recording(np.c_[X, np.ones(samples)], rate, ["a", "b", "c", "d", "flat"], "mine")


def random_values(generator):
    values = {}
    for name, control in LAB.controls.items():
        if isinstance(control, param.Number):
            low, high = control.get_soft_bounds()
            value = [low, high, generator.uniform(low, high), control.default, control.default][
                generator.integers(5)
            ]
            values[name] = round(value) if value is not None and isinstance(control, param.Integer) else value
        elif isinstance(control, param.ListSelector):
            values[name] = generator.choice(control.objects, 2, replace=False).tolist()
        elif isinstance(control, param.Selector):
            values[name] = str(generator.choice(control.objects))
        elif isinstance(control, param.Boolean):
            values[name] = bool(generator.integers(2))
    return {
        **values,
        "trials": min(values["trials"], 2),
        "removed": str(generator.choice(["", "2", "1, 2, 9"])),
    }


@pytest.mark.parametrize("view", VIEWS)
def test_random_settings_and_slider_ends_draw_or_refuse_in_words(view):
    generator, drawn, own = np.random.default_rng(list(view.encode())), 0, recording()
    for trial in range(16):
        values = {**random_values(generator), "view": view, "scene": SCENES[trial % len(SCENES)]}
        try:
            shown = next(LAB.draw(LAB.settings(**values, recording=own if trial > 11 else None), 0.0))
        except ValueError as error:
            assert any(remedy in str(error) for remedy in ("Use ", "Shorten ")), values
        else:
            assert_drawn(shown)
            drawn += 1
    assert drawn >= 12


@pytest.mark.parametrize("view", VIEWS)
def test_a_default_view_is_small_and_a_pure_function_of_its_settings(view):
    first, second = picture(view=view), picture(view=view)
    assert_drawn(first)
    assert first.tone != "bad"
    assert len(pack(first)) < 300_000
    assert pack(first.plots[0]) == pack(second.plots[0])


@pytest.mark.parametrize("name", LAB.presets)
def test_a_preset_shows_what_its_name_says(name):
    shown = picture(**LAB.presets[name])
    assert_drawn(shown)
    assert (shown.tone == "bad") == any(
        word in name for word in ("fails", "blind", "Nothing", "lags behind", "noisy")
    )


@pytest.mark.parametrize("family", ["lags", "windows", "cumulants"])
@pytest.mark.parametrize("scene", ["waves", "white", "radio", "ar", "power", "sounds", "gaussian"])
def test_the_statistic_is_blamed_only_where_it_fails_and_another_does_better(scene, family):
    outcome = picture(scene=scene, method="joint", family=family, n_sources=3, samples=10_000, tau=1).outcome
    is_blamed = outcome.cause is not None and "statistic" in outcome.cause.words
    hopeless = scene == "gaussian" or outcome.scores["amari"] < 0.05
    assert is_blamed != hopeless


def test_the_sentence_names_the_statistic_that_can():
    assert "diagonalisation of lags" in picture(scene="ar", seed=1).sentence
    assert picture(scene="gaussian").outcome.cause is None


def test_controls_apply_to_their_own_family_only():
    def off(**values):
        return LAB.view(LAB.settings(**values)).unavailable().keys() & {"n_lags", "tau", "n_windows"}

    assert off(method="joint", family="lags") == {"n_windows"}
    assert off(view="matrices", family="windows") == {"n_lags", "tau"}
    assert off(method="amuse") == {"n_lags", "n_windows"}
    assert off(view="race", methods=["sobi", "joint"], family="windows") == set()


@pytest.mark.parametrize("scene", ["white", "radio"])
def test_a_click_on_the_star_separates_and_fastica_starts_from_the_hand(scene):
    session = Session(LAB, LAB.settings(view="contrast", scene=scene))
    before = LAB.picture(session.settings)
    star = marked(before.plots[0], "true sources")
    session.apply({"click": ["angle", float(star.x[0]), float(star.y[0])]})
    assert (before.tone, LAB.picture(session.settings).tone) == ("neutral", "good")
    climber = marked(picture(view="contrast", scene=scene, angle=-20.0, climb=True).plots[0], "FastICA")
    assert climber.x[0, 0] == pytest.approx(-20)
    assert np.abs(climber.x[-1, 0] - star.x).min() < 3


def test_the_heat_maps_go_diagonal():
    tiles = [
        mark.values[:, ::-1] for mark in picture(view="matrices").plots[0].marks if isinstance(mark, Image)
    ]
    off_diagonal = (np.array(tiles[1:]) * (1 - np.eye(4))).max(axis=(0, 2, 3))
    assert off_diagonal[0] > 0.3 > 0.05 > off_diagonal[-1]


def test_a_live_change_of_block_length_leaves_the_past_alone():
    steady, changed = (
        separation_of(LAB.settings(view="blocks", changes=changes)).path
        for changes in ((), (Change(5000, "block_length", 500),))
    )
    assert_array_equal(changed.unmixing[:25], steady.unmixing[:25])
    assert set(np.diff(changed.ends[24:])) == {500}


def test_removing_a_component_leaves_the_other_sources():
    session = Session(LAB, LAB.settings(view="rebuild", snr=60.0, removed="1"))
    session.apply({"click": ["remove", 100.0, -2.1]})
    assert session.settings.removed == "1, 3"
    run = separation_of(session.settings)
    scene = run.problem.truth
    assert_allclose(run.without([0, 2]), np.outer(scene.sources[:, 1], scene.mixing[:, 1]), atol=0.03)
    with pytest.raises(ValueError, match="such as 1, 3"):
        picture(view="rebuild", removed="first")


def test_the_sounds_are_the_separated_sources():
    settings = LAB.settings(scene="sounds", snr=50.0)
    heard = {sound.label: sound.samples for sound in LAB.picture(settings).sounds}
    melody = separation_of(settings).problem.truth.sources[:, 0]
    assert np.corrcoef(heard["Output 1"], melody)[0, 1] > 0.999
    assert abs(np.corrcoef(heard["Mixture 1"], melody)[0, 1]) < 0.99


@pytest.mark.parametrize("rate", [250.0, None])
@pytest.mark.parametrize("view", VIEWS)
def test_every_view_serves_a_recording_with_gaps_and_a_flat_channel(view, rate):
    settings = LAB.settings(view=view, recording=recording(rate=rate))
    shown = LAB.picture(settings)
    assert_drawn(shown)
    assert "Amari" not in shown.sentence
    assert LAB.view(settings).unavailable()["scene"] == "Your recording is in use."
    assert view in ("contrast", "race") or "left out: flat" in " ".join(shown.notices)


def test_a_long_recording_is_fitted_once_on_a_part_and_travels_in_windows(monkeypatch):
    monkeypatch.setattr(problems, "MOST_TRAINING_VALUES", 60_000)
    settings = LAB.settings(view="waves", recording=recording(200_000))
    early, run = LAB.picture(settings), separation_of(settings)
    late = LAB.picture(settings, playhead=600.0)
    assert separation_of(settings) is run
    assert "Learnt from 12,000 of the 200,000" in early.notices[0]
    assert early.timeline.window[1] < late.timeline.window[0] < 600 < late.timeline.window[1]
    assert len(pack(late)) < 300_000


def test_one_signal_in_two_channels_is_refused():
    twice = np.random.default_rng(0).laplace(size=(1000, 1)) * [1, 2]
    for view in ("stages", "contrast", "blocks", "race"):
        with pytest.raises(ValueError, match="one signal only"):
            picture(view=view, recording=Recording(twice, None, ["a", "b"]))
