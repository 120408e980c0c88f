import numpy as np
import pytest
from scipy import signal

from eigenscope.ecg import NO_RHYTHM, STAGES, beat_f1, fetal_ecg
from eigenscope_data.scenes.abdominal import simulate

RATE = 250.0


@pytest.fixture(scope="module")
def scene():
    return simulate(leads=4, seconds=24, snr=20, seed=1)


@pytest.fixture(scope="module")
def plain(scene):
    return fetal_ecg(scene.recording.samples, RATE)


def f1_on(**settings):
    scene = simulate(**{"leads": 4} | settings)
    return beat_f1(fetal_ecg(scene.recording.samples, scene.recording.rate).fetal_beats, scene.fetal_beats)


def test_both_hearts_are_found_on_their_complexes(scene, plain):
    assert beat_f1(plain.fetal_beats, scene.fetal_beats, tolerance=0.012) == 1
    assert beat_f1(plain.maternal_beats, scene.maternal_beats, tolerance=0.02) > 0.98
    assert np.nanmedian(plain.fetal_heart_rate) == pytest.approx(138, abs=2)
    assert np.nanmedian(plain.maternal_heart_rate) == pytest.approx(80, abs=3)
    assert plain.found and plain.confidence.min() > 0.9 and plain.notices == ()
    assert plain.message.startswith(f"{len(scene.fetal_beats)} fetal beats")


def test_each_trace_is_made_of_its_own_heart(scene, plain):
    high_pass = signal.butter(2, 3, "highpass", fs=RATE, output="sos")
    for trace, truth in ((plain.fetal, scene.fetal), (plain.maternal, scene.maternal)):
        truth = signal.sosfiltfilt(high_pass, truth, axis=0)
        explained = truth @ np.linalg.lstsq(truth, trace, rcond=1e-3)[0]
        assert np.corrcoef(trace, explained)[0, 1] > 0.85
    np.testing.assert_allclose(plain.filtered, plain.maternal_estimate + plain.residue, atol=1e-9)
    average = plain.average_fetal_beat
    assert abs(average.offsets[average.mean.argmax()]) < 0.02


@pytest.mark.parametrize("rate", [250, 1000])
@pytest.mark.parametrize("fetal_rate", [90, 120, 180, 220])
def test_the_whole_range_of_fetal_rates(rate, fetal_rate):
    assert f1_on(rate=rate, fetal_rate=fetal_rate, seed=fetal_rate) > 0.98


@pytest.mark.parametrize("rate", [128, 360, 512.5])
def test_awkward_sampling_rates_keep_time(rate):
    assert f1_on(rate=rate) > 0.98


@pytest.mark.parametrize("scenario", ["movement", "deceleration", "ectopic", "twins"])
@pytest.mark.parametrize("leads", [4, 8])
def test_scenarios(scenario, leads):
    assert f1_on(scenario=scenario, leads=leads) > 0.95


@pytest.mark.parametrize("settings", [{"leads": 1}, {"leads": 20}, {"fetal_strength": 2}, {"seconds": 5}])
def test_unusual_recordings(settings):
    assert f1_on(**settings) > 0.95


@pytest.mark.parametrize("fetal_rate", [156, 160, 163])
def test_an_independent_fetus_near_twice_her_rate_is_found(fetal_rate):
    assert f1_on(maternal_rate=80, fetal_rate=fetal_rate, seed=fetal_rate) > 0.98


def test_a_long_recording_is_joined_without_seams_while_the_fetus_turns():
    scene = simulate(scenario="movement", seconds=200, leads=4)
    result = fetal_ecg(scene.recording.samples, RATE)
    assert beat_f1(result.fetal_beats, scene.fetal_beats) > 0.998
    assert beat_f1(result.maternal_beats, scene.maternal_beats) > 0.995
    assert np.isfinite(result.fetal).all() and len(result.fetal) == 200 * RATE


def without_a_fetus():
    rng = np.random.default_rng(0)
    noise = rng.standard_normal((5000, 4))
    hum = np.sin(2 * np.pi * np.arange(5000)[:, None] / RATE * 50 + np.arange(4))
    yield "white noise", noise
    yield "drift", noise.cumsum(axis=0)
    yield "spiky noise", rng.standard_t(2, (5000, 4))
    yield "pure hum", hum
    yield "hum and noise", hum + 0.01 * noise
    for seed, (snr, leads, per_minute) in enumerate([(10, 4, 70), (26, 8, 80), (40, 2, 120), (80, 4, 100)]):
        scene = simulate(scenario="mother alone", snr=snr, leads=leads, maternal_rate=per_minute, seed=seed)
        yield f"mother alone at {snr} dB", scene.recording.samples


@pytest.mark.parametrize("samples", [pytest.param(x, id=name) for name, x in without_a_fetus()])
def test_no_fetal_rhythm_is_invented(samples):
    result = fetal_ecg(samples, RATE)
    assert result.message == NO_RHYTHM == "No fetal rhythm found"
    assert not result.found and result.fetal_beats.shape == result.fetal_heart_rate.shape == (0,)
    assert not result.confidence.any() and result.average_fetal_beat.count == 0


def test_beats_stop_when_the_fetus_is_lost():
    scene = simulate(seconds=60, leads=4)
    samples = scene.recording.samples.copy()
    samples[7500:] -= scene.fetal[7500:]
    result = fetal_ecg(samples, RATE)
    assert beat_f1(result.fetal_beats, scene.fetal_beats[scene.fetal_beats < 30]) > 0.95
    assert result.confidence[:7000].min() > 0.9 and result.confidence[8500:].mean() < 0.2


def read_only(x):
    x = np.asfortranarray(x).astype(">f8")
    x.flags.writeable = False
    return x


SAME_RECORDING = {
    "tiny unit": lambda x: x * 1e-12,
    "huge unit": lambda x: x * 1e6,
    "mixed units and offsets": lambda x: x * [1e-6, 1, 1e3, 5] + [1, -4e3, 0, 7],
    "upside down": lambda x: -x,
    "reordered": lambda x: x[:, [2, 0, 3, 1]],
    "read-only and big-endian": read_only,
}


@pytest.mark.parametrize("change", SAME_RECORDING)
def test_the_form_of_the_samples_does_not_matter(scene, plain, change):
    result = fetal_ecg(SAME_RECORDING[change](scene.recording.samples), RATE)
    np.testing.assert_allclose(result.fetal_beats, plain.fetal_beats, atol=1e-4)
    np.testing.assert_allclose(result.maternal_beats, plain.maternal_beats, atol=1e-4)


def test_int16_near_full_scale_is_read_as_its_values(scene):
    samples = scene.recording.samples
    counts = np.round(samples / np.abs(samples).max() * 32767)
    as_integers, as_floats = fetal_ecg(counts.astype(np.int16), RATE), fetal_ecg(counts, RATE)
    np.testing.assert_array_equal(as_integers.fetal_beats, as_floats.fetal_beats)
    assert beat_f1(as_integers.fetal_beats, scene.fetal_beats) == 1


@pytest.mark.parametrize(
    ("extra", "notice"),
    [
        (lambda x: np.full(len(x), 3.0), "left out: E"),
        (lambda x: np.full(len(x), np.nan), "left out: E"),
        (lambda x: x[:, 1], "redundancy among B, E"),
        (lambda x: -x.sum(axis=1).astype(np.float32), "rank is 4"),
    ],
)
def test_a_useless_lead_is_named_and_harmless(scene, plain, extra, notice):
    samples = scene.recording.samples
    result = fetal_ecg(np.column_stack([samples, extra(samples)]), RATE, channels=list("ABCDE"))
    assert notice in " ".join(result.notices)
    np.testing.assert_allclose(result.fetal_beats, plain.fetal_beats, atol=0.004)


@pytest.mark.parametrize("filler", [np.nan, np.inf, 0.0])
def test_a_gap_holds_no_beats_and_moves_none(scene, plain, filler):
    samples = scene.recording.samples.copy()
    samples[2500:3750] = filler
    untouched = samples.copy()
    result = fetal_ecg(samples, RATE)
    np.testing.assert_array_equal(samples, untouched)
    for beats, before in (
        (result.fetal_beats, plain.fetal_beats),
        (result.maternal_beats, plain.maternal_beats),
    ):
        assert not ((beats >= 10) & (beats < 15)).any()
        np.testing.assert_allclose(
            beats[abs(beats - 12.5) > 3.5], before[abs(before - 12.5) > 3.5], atol=0.002
        )
    np.testing.assert_array_equal(np.flatnonzero(np.isnan(result.fetal)), np.arange(2500, 3750))
    assert not result.confidence[2500:3750].any()
    assert np.nanmin(result.fetal_heart_rate) > 130


def test_a_dropout_on_a_beat_loses_no_beat(scene, plain):
    samples = scene.recording.samples.copy()
    hit = np.round(plain.fetal_beats[[5, 20]] * RATE).astype(int)
    samples[hit] = np.nan
    result = fetal_ecg(samples, RATE)
    assert beat_f1(result.fetal_beats, plain.fetal_beats, tolerance=0.012) == 1
    assert np.isfinite(result.fetal[np.round(result.fetal_beats * RATE).astype(int)]).all()


def test_the_other_leads_carry_on_when_one_comes_off(scene):
    samples = scene.recording.samples.copy()
    samples[2000:4500, 0] = np.nan
    result = fetal_ecg(samples, RATE)
    assert beat_f1(result.fetal_beats, scene.fetal_beats) > 0.98
    assert np.isnan(result.residue[2000:4500, 0]).all() and np.isfinite(result.residue[:, 1:]).all()


def test_a_wild_sample_is_a_gap(scene, plain):
    samples = scene.recording.samples.copy()
    samples[3000, 1] = 1e12
    np.testing.assert_allclose(fetal_ecg(samples, RATE).fetal_beats, plain.fetal_beats, atol=0.002)


def test_hum_and_a_burst_of_noise_are_ridden_out(scene):
    samples = scene.recording.samples + 200 * np.sin(2 * np.pi * 59.9 * np.arange(6000) / RATE)[:, None]
    samples[3000:3250] += 300 * np.random.default_rng(0).standard_normal((250, 4))
    result = fetal_ecg(samples, RATE)
    assert beat_f1(result.fetal_beats, scene.fetal_beats) > 0.97
    assert result.confidence[3125] < result.confidence[1000]


@pytest.mark.parametrize("stage", STAGES)
def test_each_switch_changes_the_result(stage):
    samples = simulate(leads=4, snr=12, seed=2).recording.samples
    on, off = fetal_ecg(samples, RATE), fetal_ecg(samples, RATE, **{stage: False})
    assert np.isfinite(off.fetal).all() and np.isfinite(off.matched).all()
    assert not all(
        np.array_equal(getattr(on, name), getattr(off, name)) for name in ("fetal", "sources", "matched")
    )


def test_it_runs_with_every_stage_off(scene):
    result = fetal_ecg(scene.recording.samples, RATE, **dict.fromkeys(STAGES, False))
    np.testing.assert_array_equal(result.residue, result.filtered)
    assert beat_f1(result.fetal_beats, scene.fetal_beats) < 0.9


@pytest.mark.parametrize(
    ("samples", "rate", "words"),
    [
        (np.ones((3, 5000)), RATE, "transposed"),
        (np.ones((5000, 3)), RATE, "flat"),
        (np.full((5000, 3), np.nan), RATE, "flat or empty"),
        (np.ones((5000, 3), complex), RATE, "complex"),
        (np.ones((500, 3)), RATE, "too short"),
        (np.ones((0, 3)), RATE, "no samples"),
        (np.ones(5000), RATE, "2-D"),
        (np.ones((5000, 3)), None, "sampling rate"),
        (np.ones((5000, 3)), np.nan, "sampling rate"),
        (np.ones((5000, 3)), 20, "sampling rate"),
    ],
)
def test_bad_input_is_refused_by_name(samples, rate, words):
    with pytest.raises(ValueError, match=words):
        fetal_ecg(samples, rate)
