"""`FetalMonitor` on the recordings in EIGENSCOPE_DATA and in trouble, pushed 30 times a second. It takes some minutes."""

import os
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks import fetal_troubles as troubles
from benchmarks.bench_fetal_ecg import HELD_OUT, annotated_records
from eigenscope.ecg import FetalMonitor, fetal_ecg, match_beats
from eigenscope_data import read
from eigenscope_data.scenes.abdominal import simulate

FIRST_SEED = 50_000  # constants were chosen on lower seeds
WARM_UP, PROMPT = 10.0, 2.0  # seconds


class Watched(NamedTuple):
    beats: np.ndarray
    delays: np.ndarray  # seconds from each beat to the end of the chunk that confirmed it
    costs: np.ndarray  # processor seconds of each push
    seconds: float

    def f1(self, reference, start=WARM_UP):
        """The last 2 s are left out: their beats are not yet due when the samples end."""
        is_right, is_found = match_beats(self.beats, reference)
        counted = [(beats > start) & (beats < self.seconds - PROMPT) for beats in (self.beats, reference)]
        return np.r_[is_right[counted[0]], is_found[counted[1]]].mean()


def watch(samples, rate):
    monitor, size, beats, delays, costs = FetalMonitor(rate), round(rate / 30), [], [], []
    for start in range(0, len(samples), size):
        began = time.process_time()
        new = monitor.push(samples[start : start + size])
        costs.append(time.process_time() - began)
        beats.extend(new)
        delays.extend((start + size) / rate - new)
    return Watched(np.array(beats), np.array(delays), np.array(costs), len(samples) / rate)


def cost(runs):
    shares, pushes = (
        [run.costs.sum() / run.seconds for run in runs],
        np.concatenate([run.costs for run in runs]),
    )
    return (
        f"{np.mean(shares):.1%} of a core, at most {max(shares):.1%}; "
        f"99.9 % of pushes in {1000 * np.quantile(pushes, 0.999):.0f} ms, the longest {1000 * pushes.max():.0f} ms"
    )


def report_accuracy(records):
    runs = {name: (watch(samples, rate), beats) for name, samples, rate, beats in records}
    set_a = {name for name in runs if name.startswith("a")}
    groups = {"set A": set_a, "set A, held out": set_a & HELD_OUT, "ADFECGDB": runs.keys() - set_a}
    for group, names in groups.items():
        if scores := {name: runs[name][0].f1(runs[name][1]) for name in names}:
            delays, worst = (
                np.concatenate([runs[name][0].delays for name in names]),
                min(scores, key=scores.get),
            )
            print(
                f"{group}: mean F1 {np.mean(list(scores.values())):.4f}, worst {scores[worst]:.3f} ({worst}); "
                f"{np.mean(delays <= PROMPT):.2%} within 2 s, median {np.median(delays):.2f} s; "
                f"{cost([runs[name][0] for name in names])}"
            )
    return runs


def report_unannotated(folder):
    for name in ("tokarev/*.mat", "nifecgdb/*.edf", "nifea/*.hea", "no-fetus/*.mat"):
        for path in sorted(folder.glob(name)):
            recording = read(path)
            samples, rate = recording.samples, recording.rate or 1000
            run, whole = watch(samples, rate), fetal_ecg(samples, rate).fetal_beats
            agreement = f", F1 {run.f1(whole):.3f} against fetal_ecg" if len(whole) else ""
            print(f"{path.stem}, {samples.shape[1]} leads: {len(run.beats)} beats{agreement}; {cost([run])}")


def report_no_fetus(seeds):
    cases = {seed: troubles.without_fetus(seed) for seed in seeds}
    runs = {seed: watch(samples, rate) for seed, (_, samples, rate) in cases.items()}
    false = [(seed, cases[seed][0], len(run.beats)) for seed, run in runs.items() if len(run.beats)]
    minutes = sum(run.seconds for run in runs.values()) / 60
    print(f"No fetus: beats in {len(false)} of {len(runs)} runs, {minutes:.0f} minutes in all {false}")
    if four := [run for seed, run in runs.items() if cases[seed][1].shape[1] == 4]:
        print(f"No fetus, four leads: {cost(four)}")


def report_interruptions(title, cases):
    """Each case is the samples, their rate, the interruption and the true beats."""
    invented, scores, waits = [], [], []
    for samples, rate, (start, end), beats in cases:
        run = watch(samples, rate)
        invented.append(troubles.count_within(run.beats, (start, end)))
        if len(beats := beats[(beats < start) | (beats > end)]) and end < run.seconds - WARM_UP:
            scores.append(run.f1(beats))
            waits.append(run.beats[run.beats > end].min(initial=run.seconds) - end)
    print(
        f"{title}: {sum(invented)} beats in {np.count_nonzero(invented)} of {len(invented)}; F1 {np.mean(scores):.3f}; "
        f"beats again after a median of {np.median(waits):.1f} s, at most {max(waits):.1f} s"
    )


def pauses(seeds):
    for seed in seeds:
        samples, pause, beats = troubles.with_pause(seed)
        yield samples, 250, pause, beats


def losses(records, seeds):
    for seed in seeds:
        _, samples, rate, beats = records[seed % len(records)]
        damaged, loss = troubles.with_loss(samples, rate, seed)
        yield damaged, rate, loss, beats


def report_changes(seeds):
    for kind in troubles.CHANGES:
        false, scores = 0, []
        for seed in seeds:
            samples, moment, beats = troubles.with_change(kind, seed)
            run = watch(samples, 250)
            false += np.count_nonzero(~match_beats(run.beats, beats)[0])
            scores.append(run.f1(beats, start=moment + WARM_UP))
        print(f"{kind}: {false} false beats in {len(scores)} runs; from 10 s later F1 {np.mean(scores):.3f}")


def main():
    watch(simulate(leads=4).recording.samples, 250)  # compile before timing
    folder = os.environ.get("EIGENSCOPE_DATA")
    if records := list(annotated_records(Path(folder))) if folder else []:
        report_accuracy(records)
        report_unannotated(Path(folder))
        minutes = [record for record in records if record[0] in HELD_OUT and record[0].startswith("a")]
        report_interruptions("Losses", losses(minutes, range(FIRST_SEED, FIRST_SEED + 44)))
    else:
        print("No annotated recordings: point EIGENSCOPE_DATA at a folder of them.")
    report_no_fetus(range(FIRST_SEED, FIRST_SEED + 100))
    report_interruptions("Pauses", pauses(range(FIRST_SEED, FIRST_SEED + 40)))
    report_changes(range(FIRST_SEED, FIRST_SEED + 10))
    print(
        f"32 leads at 1 kHz: {cost([watch(simulate(seconds=60, rate=1000, leads=32).recording.samples, 1000)])}"
    )


if __name__ == "__main__":
    main()
