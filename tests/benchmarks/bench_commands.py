"""Each command from start to end, and each export, on recordings of 5 and 50 minutes."""

import json
import os
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

from eigenscope_app.core.picture import FIGURE_ENDINGS
from eigenscope_app.labs import LABS
from eigenscope_app.web.exports import export, offer
from eigenscope_app.web.session import Session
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


def exports(title, recording):
    """What Share offers on each lab's opening view, once its picture is there, in processor time."""
    for lab in LABS.values():
        session, times = Session(lab, lab.settings(recording=recording, **lab.opening(recording))), []
        lab.picture(session.settings)
        wanted = [("plots", ending) for ending in FIGURE_ENDINGS] + [("curves", ".csv"), ("script", ".py")]
        for kind, ending in wanted + [(kind, endings[0]) for kind, _, endings in offer(session)["results"]]:
            start = time.process_time()
            try:
                export(session, {"kind": kind, "ending": ending})
                times.append(f"{kind}{ending} {time.process_time() - start:.2f} s")
            except ValueError:
                times.append(f"{kind}{ending} refused")
        print(f"/{lab.name} exports on {title}: {', '.join(times)}", flush=True)


def main(lengths=(5, 50)):
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        exports("the simulation", None)
        for minutes in lengths:
            leads = simulate(seconds=60 * minutes, rate=1000, leads=4, seed=5).recording
            write(leads, path := folder / f"leads-{minutes}.edf")
            exports(f"{minutes} min", read(path))  # and the kernels are compiled
            for title, words in on_recording(folder, path).items():
                print(f"{title}, {minutes} min of 4 leads at 1 kHz: {command(*words)}", flush=True)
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
