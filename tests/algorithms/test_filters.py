import numpy as np
import pytest
import scipy.signal

import eigenscope as es

X = np.random.default_rng(0).standard_normal((3000, 2)) + np.array([500, -20])


def test_the_filters_are_scipys_started_at_rest():
    sections = np.vstack(
        [scipy.signal.butter(2, f, kind, fs=250, output="sos") for f, kind in [(3, "high"), (40, "low")]]
    )
    expected = scipy.signal.sosfilt(sections, X - X[0], axis=0)
    np.testing.assert_allclose(es.causal_filter(X, 250, high_pass=3, low_pass=40), expected, atol=1e-9)


def test_the_notch_removes_mains_and_keeps_the_rest():
    time = np.arange(5000)[:, None] / 500
    slow = 3 + np.sin(2 * np.pi * time)
    cleaned = es.causal_filter(slow + np.sin(2 * np.pi * 50 * time), 500, notch=50)
    np.testing.assert_allclose(cleaned[1000:], slow[1000:], atol=0.01)


@pytest.mark.parametrize("filler", [np.nan, 0])
def test_a_gap_stays_a_gap_and_does_not_ring(filler):
    holed = X.copy()
    holed[1000:1100] = filler
    filtered = es.causal_filter(holed, 250, high_pass=3)
    np.testing.assert_array_equal(np.flatnonzero(np.isnan(filtered[:, 0])), np.arange(1000, 1100))
    np.testing.assert_allclose(filtered[1350:], es.causal_filter(X, 250, high_pass=3)[1350:], atol=1e-4)


def test_a_corner_past_half_the_rate_is_refused():
    with pytest.raises(ValueError, match="half the rate"):
        es.causal_filter(X, 250, low_pass=125)


@pytest.mark.parametrize("corners", [{"high_pass": 3, "notch": 50}, {"low_pass": 40}, {}])
@pytest.mark.parametrize("cuts", [range(1, 3000), range(25, 3000, 25), [0, 1000, 1000, 1100, 2001]])
def test_any_chunking_gives_the_whole(corners, cuts):
    holed = X.copy()
    holed[:3], holed[1000:1100, 1], holed[1500:1520], holed[2000, 0] = np.nan, np.nan, 0, 1e6
    holed[2500:2600] = holed[2499]
    stream = es.CausalFilter(250, **corners)
    pieces = [stream.push(chunk) for chunk in np.split(holed, cuts)]
    np.testing.assert_array_equal(np.vstack(pieces), es.causal_filter(holed, 250, **corners))


def test_a_stream_keeps_its_channels():
    stream = es.CausalFilter(250, high_pass=3)
    stream.push(X)
    with pytest.raises(ValueError, match="same channels"):
        stream.push(X[:, :1])
