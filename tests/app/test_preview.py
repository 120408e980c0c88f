"""What the preview says of a recording, and offers to do about it."""

import numpy as np
import pytest

from eigenscope_app.core.hum import mains_hum
from eigenscope_app.core.reading import OwnFile, RecordingSettings
from eigenscope_app.core.traces import short_names
from eigenscope_app.labs import LABS
from eigenscope_app.labs.recording import LAB
from eigenscope_data import Limits, Recording
from eigenscope_data.scenes.abdominal import simulate
from stirring import check

NOISE = np.random.default_rng(0).laplace(size=(5000, 6))


@pytest.fixture
def opened(tmp_path):
    def open_array(data, fs=250, limits=Limits(), **values):  # noqa: B008
        np.savez(tmp_path / "x.npz", data=data, fs=fs)
        return RecordingSettings().with_file(OwnFile(tmp_path / "x.npz", limits), **values)

    return open_array


@pytest.mark.parametrize(
    "pattern",
    ["Abdominal electrode {}", "Lead {} on the upper abdomen", "The upper lead {} on the abdomen, raw"],
)
def test_long_names_stay_distinct(pattern):
    short = short_names([pattern.format(number) for number in range(1, 13)])
    assert len(set(short)) == 12
    assert max(map(len, short)) <= 21


def test_hum_is_noticed_and_its_button_removes_it(opened):
    hum = np.sin(2 * np.pi * 60 * np.arange(5000) / 250)[:, None] * [0, 0, 1, 0, 0, 0]
    settings = opened(NOISE + hum)
    button = LAB.picture(settings).actions[-1]
    assert "60 Hz hum" in button.label
    assert mains_hum(settings.replace(**button.values).prepared()) is None
    hearts = np.tile(simulate(seconds=2).recording.samples[:125], (40, 1)) + 1e-4 * NOISE[:, :1]
    assert [mains_hum(Recording(each, 250, [])) for each in (NOISE, hearts, 0 * NOISE)] == [None] * 3


def test_long_recordings_last_hours(opened):
    assert "2 h 47 min at 0.5 Hz" in LAB.picture(opened(NOISE, fs=0.5)).sentence


def test_a_file_with_too_many_channels_offers_a_choice(opened):
    settings = opened(NOISE, limits=Limits(channels=4))
    assert len(LAB.view(settings).adjustments()["channels"]["options"]) == 6
    assert len(settings.replace(**LAB.picture(settings).actions[0].values).prepared().channels) == 4
    np.testing.assert_array_equal(
        settings.replace(channels=["ch2", "ch6"]).prepared().samples, NOISE[:, [1, 5]]
    )


def test_closing_gaps_up_moves_the_beats_and_says_so(opened, tmp_path):
    samples = NOISE.copy()
    samples[250:500, 0] = np.nan
    (tmp_path / "x.fqrs.txt").write_text("100 300 1000")
    settings = opened(samples, gaps="close")
    np.testing.assert_allclose(settings.prepared().beats, [0.4, 3])
    notices = " ".join(LAB.picture(settings).notices)
    assert ("closed up" in notices, "does not shift" in notices) == (True, False)


def test_complex_recordings_open_in_the_ica_lab_alone(opened):
    sources = np.exp(0.5j * np.pi * np.random.default_rng(0).integers(4, size=(3000, 2)))
    settings = opened(sources @ [[1, 0.5j], [0.3, 1 - 1j]], high_pass=0.5)
    check(preview := LAB.picture(settings), LAB)
    assert [action.address for action in preview.actions] == ["ica"]
    for name, lab in LABS.items():
        for view in (view for view in lab.views if not view.is_endless):
            chosen = lab.settings(recording=settings.prepared(), view=view.name)
            if name == "ica" and view.name not in ("race", "online"):
                check(lab.picture(chosen), lab)
            elif name != "ica" and not lab.view(chosen).is_simulated:
                with pytest.raises(ValueError, match=r"x\.npz holds complex numbers"):
                    lab.picture(chosen)


def test_every_lab_keeps_the_files_clock(opened):
    settings = opened(NOISE, start=6.0)
    pictures = [lab.picture(lab.settings(recording=settings.prepared())) for lab in LABS.values()]
    assert [picture.timeline.start for picture in (*pictures, LAB.picture(settings))] == [6] * 5


def test_a_high_pass_leaves_no_gap_where_it_starts(opened):
    samples = NOISE.copy()
    for missing in (0, 100):
        samples[1000 : 1000 + missing] = np.nan
        lab, recording = LABS["ica"], opened(samples, high_pass=0.5).prepared()
        said = [each for each in lab.picture(lab.settings(recording=recording)).notices if "gaps" in each]
        assert said == ["Left out as gaps or constant stretches: 100 of 5,000 samples."] * bool(missing)
