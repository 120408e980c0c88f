"""Open the dashboard. With a file, open the ECG lab on it."""

import argparse

from eigenscope_app.commands.files import add_reading_arguments, open_recording


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_reading_arguments(parser, required=False)
    parser.add_argument("--port", type=int, help="default: 5006, or the next that is free")
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser")


def run(arguments: argparse.Namespace) -> None:
    if arguments.port is not None and not 0 <= arguments.port < 2**16:
        raise ValueError(f"A port lies between 0 and 65535, not at {arguments.port}.")
    recording = open_recording(arguments) if arguments.file else None

    from eigenscope_app.page.server import serve  # takes seconds, so bad input is refused first

    serve(recording, arguments.port, not arguments.no_browser)
