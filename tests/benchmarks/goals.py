"""The table of speed goals, after the details of each part. It needs EIGENSCOPE_DATA, and a quiet machine.

python -m benchmarks.goals                        # everything
python -m benchmarks.goals map start --lab ica    # some parts, in one lab
"""

import argparse
import asyncio
import os
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright
from threadpoolctl import threadpool_limits

from benchmarks import bench_fetal_ecg, bench_ica, bench_sliders, bench_start, bench_tools
from driving import launch, running_server
from eigenscope_app.labs import LABS

EEG = ("../user-files/mne_test.edf", "../user-files/mne_test.bdf")


def spread(values, unit, decimals=0):
    low, high = (f"{value:,.{decimals}f}" for value in (np.nanmin(values), np.nanmax(values)))
    return f"{low} {unit}" if low == high else f"{low} to {high} {unit}"


def sliders(source, labs, quick=False):
    rows = list(bench_sliders.rows([source], labs, quick))
    for goal in dict.fromkeys(row.goal for row in rows):
        own = [row for row in rows if row.goal == goal]
        _, firsts, finished = zip(*(row.timing for row in own), strict=True)
        over = ", ".join(row.view for row in own if goal and row.timing.first > goal)
        yield (
            f"The slowest slider, {source}, {len(own)} views{', in processor time' * quick}",
            f"{spread(firsts, 'ms')}, median {np.nanmedian(firsts):.0f}"
            + f"; over the goal: {over}" * bool(over),
            spread(np.array(finished) / 1000, "s", 2),
            f"{goal} ms" if goal else "–",
        )


def maps(labs):
    with sync_playwright() as playwright, running_server() as server:
        browser = launch(playwright)
        partial, whole = zip(*(bench_tools.tuning(browser, server, lab) for lab in labs), strict=True)
    yield (
        "A 20 x 20 map at 10 trials",
        f"{spread(partial, 's', 1)}, at one trial",
        spread(whole, "s", 1),
        "2.5 s",
    )


def start(labs):
    with tempfile.TemporaryDirectory() as cache:
        waits = asyncio.run(bench_start.first_visits(cache, labs))
        cold, warm = zip(*bench_start.launches(cache, labs).values(), strict=True)
    yield "First launch to the first plot", spread(cold, "s", 1), "", "4 s"
    yield "Later launches", spread(warm, "s", 1), "", "–"
    for what, later in waits.items():
        most = f"at most {max(later.values()):,.0f} ms over a second visit"
        yield f"First visit to {len(later)} {what}, after a minute", most, "", "No wait"


def methods(labs):
    folder = Path(os.environ["EIGENSCOPE_DATA"])
    with threadpool_limits(1):
        for name in EEG:
            ratio, bits, peer_bits = bench_ica.race_on_recording(folder / name, starts=5)
            found = f"{ratio:.1f} x, removing {bits:.2f} bits against {peer_bits:.2f}"
            yield f"`FastICA()` against scikit-learn's defaults, {Path(name).name}", "", found, "2 x"
        records = [record for _, *record in bench_fetal_ecg.annotated_records(folder)]
        bench_fetal_ecg.measure(*records[0])  # loads the kernels
        costs = [bench_fetal_ecg.measure(*record)[1] for record in records]
    found = f"{np.median(costs):.3f} s in the median, {spread(costs, 's', 2)}"
    yield f"`fetal_ecg`, a minute of four leads, {len(costs)} records", "", found, "0.1 s"


PARTS = {
    "simulation": lambda labs: sliders("simulation", labs),
    "5min": lambda labs: sliders("5 min", labs),
    "map": maps,
    "start": start,
    "methods": methods,
    "50min": lambda labs: sliders("50 min", labs, quick=True),  # a browser would take minutes more
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", help=", ".join(PARTS))
    parser.add_argument("--lab", action="append", choices=LABS)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    rows = [("What", "First picture", "Finished", "Goal"), ("---",) * 4]
    try:
        for name in arguments.parts or PARTS:
            print(f"\n== {name} ==", flush=True)
            began = time.perf_counter()
            rows += PARTS[name](arguments.lab or list(LABS))
            print(f"({time.perf_counter() - began:.0f} s)")
    finally:  # what was measured survives Ctrl+C
        print("", *(f"| {' | '.join(row)} |" for row in rows), sep="\n")


if __name__ == "__main__":
    main()
