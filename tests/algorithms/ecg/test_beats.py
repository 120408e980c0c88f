import numpy as np
import pytest

from eigenscope.ecg import average_beat, beat_f1, heart_rate, match_beats


@pytest.mark.parametrize(
    ("found", "reference", "expected"),
    [
        ([2, 1], [1.05, 1.95], 1),
        ([1.051], [1], 0),
        ([0.99, 1.01], [1], 2 / 3),
        ([1.04, 1.12], [1.0, 1.07], 1),  # pairing nearest first would find one match only
        ([], [1], 0),
        ([], [], 1),
    ],
)
def test_f1_matches_each_beat_once(found, reference, expected):
    assert beat_f1(found, reference) == beat_f1(reference, found) == pytest.approx(expected)


@pytest.mark.parametrize("beats", [[np.nan], [[1, 2]], None, ["x"]])
def test_bad_beats_are_refused(beats):
    with pytest.raises(ValueError, match="flat list"):
        beat_f1(beats, [1])


def test_the_heart_rate_breaks_at_a_pause():
    np.testing.assert_allclose(heart_rate([0, 0.5, 0.9, 6, 7]), [np.nan, 120, 150, np.nan, 60])


def test_the_average_leaves_out_gaps_and_ends():
    sawtooth = np.arange(100.0) % 10
    sawtooth[31] = np.nan
    average = average_beat(sawtooth, 10, [0, 3, 5, 50], before=0.1, after=0.2)
    np.testing.assert_allclose(average.offsets, [-0.1, 0, 0.1, 0.2])
    np.testing.assert_allclose(average.mean, [9, 0, 1, 2])
    assert average.count == 3 and not average.deviation.any()


def test_matching_names_the_missed_and_the_extra_beats():
    is_right, is_found = match_beats([1.0, 1.02, 3.0], [1.01, 2.0, 3.04])
    assert is_right.tolist() == is_found.tolist() == [True, False, True]
