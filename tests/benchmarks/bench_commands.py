"""Each command from start to end, and each figure export, on a small input and a large one."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from eigenscope_app.core.picture import FIGURE_ENDINGS
from eigenscope_app.labs import LABS
from eigenscope_data import read, write
from eigenscope_data.scenes.abdominal import simulate


def command(*words):
    """Processor time includes the workers'."""
    start, used = time.perf_counter(), sum(os.times()[2:4])
    subprocess.run(
        [sys.executable, "-m", "eigenscope_app", *map(str, words)], check=True, capture_output=True
    )
    seconds, used = time.perf_counter() - start, sum(os.times()[2:4]) - used
    return f"{seconds:.1f} s ({used:.1f} s of processor time)"


def on_recording(folder, path):
    experiment = folder / "tuned.json"
    experiment.write_text(json.dumps({"eigenscope": 1, "lab": "ecg", "values": {"view": "automatic"}}))
    return {
        "info": ["info", path],
        "extract to EDF": ["extract", path, "--tau", 430, "--out", folder / "out.edf"],
        "extract to CSV": ["extract", path, "--tau", 430, "--out", folder / "out.csv"],
        "ecg": ["ecg", path, "--beats", folder / "out.csv"],
        "clean": ["clean", path, "--remove", 1, "--out", folder / "out.edf"],
        "apply": ["apply", experiment, path, "--out", tempfile.mkdtemp(dir=folder)],
    }


def exports(folder, title, recording):
    for lab in LABS.values():
        picture, times = lab.picture(lab.settings(recording=recording)), []
        for ending in FIGURE_ENDINGS:
            start = time.process_time()
            picture.save(folder / f"figure{ending}")
            times.append(f"{ending} {time.process_time() - start:.2f} s")
        print(f"/{lab.name} figure on {title}: {', '.join(times)}")


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        exports(folder, "the simulation", None)
        for minutes in (1, 50):
            leads = simulate(seconds=60 * minutes, rate=1000, leads=4, seed=5).recording
            write(leads, path := folder / f"leads-{minutes}.edf")
            for words in on_recording(folder, path).values() if minutes == 1 else ():
                command(*words)  # compiles
            for title, words in on_recording(folder, path).items():
                print(f"{title}, {minutes} min of 4 leads at 1 kHz: {command(*words)}", flush=True)
        exports(folder, "50 min", read(path))
        for side, trials in ((2, 1), (20, 10)):
            grid = ["--vary", f"snr=0:40:{side}", "--vary", f"beta=0.9:1:{side}", "--trials", trials]
            print(
                f"sweep, {side} x {side} x {trials}:",
                command("sweep", "extraction", *grid, "--out", folder / "a.csv"),
            )
        for lab in ("minor", "ecg"):
            (experiment := folder / "tuned.json").write_text(
                json.dumps({"eigenscope": 1, "lab": lab, "values": {}})
            )
            print(f"handout of /{lab}:", command("handout", experiment, "--out", folder / "page.html"))
        print("reproduce:", command("reproduce", "--out", folder / "report"))
