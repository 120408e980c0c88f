"""The live source that a server is given. No request can name one."""

import argparse
import contextlib

from eigenscope_app.commands.files import channel_names
from eigenscope_app.core.reading import RecordingSettings
from eigenscope_data import live


def add_stream_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("learning live").add_mutually_exclusive_group()
    group.add_argument("--stream", metavar="NAME", help="follow the Lab Streaming Layer stream of this name")
    group.add_argument("--replay", action="store_true", help="play the file as a stream, at its own pace")


def opened_stream(
    arguments: argparse.Namespace, recording: RecordingSettings
) -> contextlib.AbstractContextManager[live.Stream | None]:
    if arguments.stream is not None:
        return live.lsl(arguments.stream, None if arguments.file else channel_names(arguments))
    if not arguments.replay:
        return contextlib.nullcontext()
    if not arguments.file:
        raise ValueError("Name the recording to play, as in: eigenscope FILE --replay")
    return live.replay(recording.prepared())
