"""Holds a change of structure to what the labs drew before it.

    python tests/pictures.py record before.pickle      # on the old code
    python tests/pictures.py compare before.pickle     # on the new

It covers every view, preset, lesson step and method, with and without live changes, on the scenes and on
recordings from EIGENSCOPE_DATA. Whatever shows a measured time is left out.
"""

import argparse
import dataclasses
import os
import pickle
import re
import warnings
from pathlib import Path

import numpy as np

from eigenscope_app.core.picture import Table
from eigenscope_app.core.stored import Experiment
from eigenscope_app.labs import LABS
from eigenscope_app.lessons import built_in
from eigenscope_data import read

MOST_TRIALS = 6
RECORDINGS = ("daisy/foetal_ecg.dat", "challenge-2013/a01.hea")
# The views in which they act, and [at, name, value] with `at` in the units of a scene.
LIVE = {
    "minor": (
        ("curves", "race", "map", "geometry", "fit", "spectrum"),
        [[400, "eta", 0.01], [600, "ar", 0.6], [800, "d1", 5.0]],
    ),
    "extraction": (("watch", "race"), [[1500, "snr", 5.0], [2500, "ar1", 0.1], [3000, "tau", 2]]),
    "ica": (("blocks",), [[3000, "block_length", 400], [5000, "n_blocks", 2]]),
    "ecg": (("hand", "rivals"), [[4.0, "lag", 872.0], [6.0, "beta", 0.999]]),
}


def experiments():
    for name, lab in LABS.items():
        controls = lab.settings().controls
        live_views, changes = LIVE[name]
        for view in controls["view"].objects:
            yield name, view, {"view": view}, []
            if view in live_views:
                yield name, f"{view}, live", {"view": view}, changes
        for preset, values in lab.presets.items():
            yield name, preset, values, []
        for method in controls["method"].objects if "method" in controls else ():
            yield name, method, {"method": method}, []
    for name, lesson in built_in().items():
        for number, step in enumerate(lesson.steps, 1):
            yield lesson.lab, f"lesson {name} {number}", step.set | step.change, []


def untimed(rows):
    kept = [place for place, name in enumerate(rows[0] if rows else ()) if "time" not in name.lower()]
    return [[row[place] for place in kept] for row in rows]


def flattened(item, path):
    if isinstance(item, Table):
        item = dataclasses.replace(item, worded=untimed(item.worded), numbers=untimed(item.numbers))
    if dataclasses.is_dataclass(item):
        for name, value in vars(item).items():
            if name != "outcome":
                yield from flattened(value, f"{path}.{name}")
    elif isinstance(item, dict):
        for name, value in item.items():
            yield from flattened(value, f"{path}.{name}")
    elif isinstance(item, list | tuple) and not all(isinstance(each, int | float) for each in item):
        for index, value in enumerate(item):
            if (
                not re.search(r"time.* \(ms\)", getattr(getattr(value, "x", None), "label", ""))
                or "Averaged" in value.title
            ):
                yield from flattened(value, f"{path}[{index}]")
    elif isinstance(item, str):
        yield path, re.sub(r"[\d,.]+ ms$|Quickest to separate: [^.]*", "", item)
    else:
        yield path, item if item is None else np.asarray(item)


def drawn():
    folder = Path(os.environ["EIGENSCOPE_DATA"])
    for file in (None, *RECORDINGS):
        recording = file and read(folder / file)
        for name, title, values, changes in experiments():
            lab = LABS[name]
            few = {key: MOST_TRIALS for key in ("trials", "sweep_trials") if key in lab.settings().values()}
            values = {
                **values,
                **{key: min(most, values.get(key, 40 if "_" in key else 1)) for key, most in few.items()},
            }
            if recording and name in ("extraction", "ica"):
                changes = [[at / 1000, *change] for at, *change in changes]
            settings, _ = Experiment(name, values, changes).restore(lab.settings(recording=recording))
            try:
                found = {
                    "picture": lab.picture(settings, 3.0),
                    "scores": lab.score(settings, 0 if file else 1),
                }
            except ValueError as error:
                found = {"refusal": str(error)}
            yield f"/{name} {title}, on {file or 'the scene'}", dict(flattened(found, ""))


def differs(old, new):
    if not (isinstance(old, np.ndarray) and isinstance(new, np.ndarray)):
        return type(old) is not type(new) or old != new
    return old.shape != new.shape or not np.allclose(old, new, rtol=1e-5, atol=1e-7, equal_nan=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=("record", "compare"))
    parser.add_argument("file", type=Path)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    now = dict(drawn())
    if arguments.action == "record":
        arguments.file.write_bytes(pickle.dumps(now))
        return print(f"Recorded {len(now)} pictures.")
    before, changed = pickle.loads(arguments.file.read_bytes()), 0
    for title, old in before.items():
        new = now.get(title, {})
        if paths := [path for path in old | new if differs(old.get(path), new.get(path))]:
            changed += 1
            first = " ".join(f"{old.get(paths[0])} -> {new.get(paths[0])}".split())
            print(f"{title}: {len(paths)} differ, first {paths[0]}: {first[:240]}")
    return print(f"{changed} of {len(before)} pictures changed.")


if __name__ == "__main__":
    main()
