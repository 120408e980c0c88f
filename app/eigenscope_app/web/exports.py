"""The files that a visitor can take away."""

import io
import json
import shlex
import tempfile
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from eigenscope_app.applying import experiment_document
from eigenscope_app.core.file_names import WFDB_ENDINGS, portable_stem
from eigenscope_app.core.picture import FIGURE_ENDINGS, Picture, Timeline
from eigenscope_app.core.results import Result
from eigenscope_app.core.series import write_curves
from eigenscope_app.core.tables import TABLE_ENDINGS, write_table
from eigenscope_app.core.tuning import CELLS, TuneRequest, map_plot
from eigenscope_app.web.script import script_of
from eigenscope_app.web.session import Session
from eigenscope_data.writers.text import text_file

# A download travels as one message, which both ends hold in memory.
MOST_BYTES, MOST_POINTS = 200_000_000, 2_000_000

Request = Mapping[str, Any]


def offer(session: Session) -> dict[str, Any]:
    """What Share lists for the run on the recording: each result, and the command that makes them for a folder."""
    results = session.view.results() if not session.awaited else {}
    words = ["eigenscope", "apply", f"{_name(session)}.json", "FOLDER", "--out", "results"]
    return {
        "results": [[kind, result.label, result.endings] for kind, result in results.items()],
        "command": shlex.join(words) if results and session.experiment().recording else None,
    }


def export(session: Session, request: Request) -> dict[str, Any]:
    """A file's name and content, with what its format could not hold. Several files come as one zip."""
    kind, name = request["kind"], _name(session)
    of_recording = session.view.results()
    if not (result := of_recording.get(kind) or _of_any_run(session, request).get(kind)):
        raise ValueError("There is no such export here.")
    if (ending := request.get("ending") or result.endings[0]) not in result.endings:
        raise ValueError("There is no such format for this export.")
    if kind in of_recording:
        name = portable_stem(Path(session.settings.recording.name).stem, ending in WFDB_ENDINGS) or name
    if kind not in ("experiment", "script", "plots"):
        name = f"{name}-{kind}"
    with tempfile.TemporaryDirectory(prefix="eigenscope-") as folder:
        notices, files = (
            list(result.writer(Path(folder, name + ending)) or ()),
            sorted(Path(folder).iterdir()),
        )
        if sum(file.stat().st_size for file in files) > MOST_BYTES:
            advice = "For a recording on disk, save the experiment and run eigenscope apply."
            raise ValueError(f"This file is too large for the page. {advice}")
        if len(files) == 1:
            return {"name": files[0].name, "content": files[0].read_bytes(), "notices": notices}
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            for file in files:
                archive.write(file, file.name)
        return {"name": f"{name}.zip", "content": packed.getvalue(), "notices": notices}


def _name(session: Session) -> str:
    return f"eigenscope-{session.lab.name}"


def _of_any_run(session: Session, request: Request) -> dict[str, Result]:
    lab, settings, playhead = session.lab, session.settings, max(0.0, float(request.get("playhead", 0)))
    columns = request.get("columns", 2)

    def save(path: Path, text: str) -> None:
        path.write_bytes(text.encode())

    def experiment(path: Path) -> None:
        save(path, json.dumps(experiment_document(session.experiment(), session.view), indent=1) + "\n")

    def script(path: Path) -> None:
        save(path, script_of(session, _name(session)))

    def plots(path: Path) -> None:
        lab.picture(settings, playhead).save(path, request.get("plot"), columns, playhead)

    def curves(path: Path) -> None:
        picture = lab.picture(settings)
        if (
            sum(np.size(mark.measured.y) for plot in picture.plots for mark in plot.marks if mark.measured)
            > MOST_POINTS
        ):
            raise ValueError("These curves are too long for the page. The Python script writes them.")
        with text_file(path) as stream:
            write_curves(stream, picture)

    def table(path: Path) -> None:
        if (shown := lab.picture(settings).table) is None:
            raise ValueError("This view has no table.")
        write_table(
            (shown.worded if path.suffix == ".tex" else shown.numbers) or [shown.header, *shown.rows], path
        )

    return {
        "experiment": Result("", (".json",), experiment),
        "script": Result("", (".py",), script),
        "plots": Result("", FIGURE_ENDINGS, plots),
        "curves": Result("", (".csv",), curves),
        "table": Result("", TABLE_ENDINGS, table),
        "map": Result(
            "", (*FIGURE_ENDINGS, ".csv"), lambda path: _write_map(session, request["map"], columns, path)
        ),
    }


def _write_map(session: Session, shown: Request, columns: int, path: Path) -> None:
    """The browser sends back the cells that it was given, which spares measuring them again."""
    (across, up), xs, ys = shown["names"], shown["xs"], shown["ys"]
    values = np.array(shown["values"], dtype=float)
    is_whole = values.shape == (len(ys), len(xs)) and 0 < values.size <= CELLS**2
    if (
        not is_whole
        or shown["score"] not in session.lab.scores
        or {across, up or across} - session.settings.controls.keys()
    ):
        raise ValueError("This is no map of this lab.")
    request = TuneRequest(across, up or None, shown["score"], int(shown["trials"]))
    if path.suffix == ".csv":
        cells = [
            [x, *[y] * bool(up), request.trials, value]
            for y, row in zip(ys, values.tolist(), strict=True)
            for x, value in zip(xs, row, strict=True)
        ]
        write_table([[across, *[up] * bool(up), "trials", f"median_{request.score}"], *cells], path)
        return
    plot = map_plot(session.lab, session.settings, request, xs, ys, values)
    plot.title += f", median of {request.trials} trials" * (bool(up) and request.trials > 1)
    Picture([plot], Timeline(1), "").save(path, 0, columns)
