"""Open the dashboard. With a file, open the ECG lab on it."""

import argparse
import contextlib
import re

from eigenscope_app.commands.files import add_reading_arguments, channel_names, input_files
from eigenscope_app.commands.lesson_folders import add_lesson_arguments, check_meanwhile, load_lessons
from eigenscope_app.commands.streams import add_stream_arguments, opened_stream
from eigenscope_app.core.reading import OwnFile, RecordingSettings
from eigenscope_app.loading import load
from eigenscope_app.web.open_tabs import OpenTabs
from eigenscope_data.readers.parts import main_files


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_reading_arguments(parser, required=False)
    parser.add_argument("--port", type=int, help="default: 5006, or the next that is free")
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser")
    add_lesson_arguments(parser)
    add_stream_arguments(parser)
    group = parser.add_argument_group("serving others (off by default; there is no login)")
    group.add_argument("--host", default="127.0.0.1", help="the address to listen on; 0.0.0.0 for all")
    group.add_argument(
        "--origin", action="append", default=[], metavar="HOST[:PORT]",
        help="a name that visitors type to reach the server or its proxy; may be repeated",
    )  # fmt: skip
    group.add_argument("--prefix", default="", metavar="/PATH", help="the path that a proxy serves it under")
    for name, default in (("memory", 4), ("disk", 2)):
        group.add_argument(
            f"--{name}", type=float, default=default, metavar="GB",
            help=f"the {name} that all uploads together may take; default: {default}",
        )  # fmt: skip


def _recording(arguments: argparse.Namespace) -> tuple[RecordingSettings, str]:
    """The recording that every visitor starts with, and the page that it opens on."""
    if not arguments.file:
        return RecordingSettings(), ""
    first, *more = main_files(file.absolute() for file in input_files(arguments))
    settings = RecordingSettings().with_file(
        OwnFile(first, more=tuple(more)),
        rate=arguments.rate,
        part=arguments.choice or "",
        rows={None: "found", True: "channels", False: "samples"}[arguments.transpose],
        channels=channel_names(arguments) or [],
        start=arguments.start or 0.0,
        stop=arguments.stop,
    )
    if settings.readable() is None:
        return settings, "recording"
    recording = settings.prepared()
    suits_ecg = recording.rate and len(recording.channels) > 1 and not recording.is_complex
    return settings, "ecg" if suits_ecg else "recording"


def run(arguments: argparse.Namespace) -> None:
    if arguments.port is not None and not 0 <= arguments.port < 2**16:
        raise ValueError(f"A port lies between 0 and 65535, not at {arguments.port}.")
    if arguments.host in ("0.0.0.0", "::") and not arguments.origin:
        raise ValueError("Say which name or address visitors will type, as in --origin 192.168.1.20.")
    for origin in arguments.origin:
        if not re.fullmatch(r"[\w.-]+(:\d{1,5})?", origin):
            raise ValueError(f"Write an origin as HOST or HOST:PORT, not as {origin!r}.")
    if not (arguments.memory >= 0 and arguments.disk >= 0):
        raise ValueError("--memory and --disk are gigabytes, from 0 up.")
    recording, first = _recording(arguments)
    added = load_lessons(arguments)
    server = load("eigenscope_app.web.server")  # takes a second, so bad input is refused first
    origins = [origin.lower() for origin in arguments.origin]
    address = server.Address(arguments.port, arguments.host, origins, arguments.prefix)
    tabs = OpenTabs(recording, arguments.memory * 1e9, arguments.disk * 1e9)
    with (
        contextlib.closing(tabs.store),
        opened_stream(arguments, recording) as stream,
        check_meanwhile(added, arguments),
    ):
        server.serve(tabs, first, address, not arguments.no_browser, stream)
