"""What a lab shows when it cannot run on the visitor's recording. The simulation would be taken for the file."""

import math

from eigenscope_app.core.picture import Action, Picture, Timeline
from eigenscope_app.core.recording_summary import spoken_duration
from eigenscope_app.core.stored import RECORDING_PREFIX, Experiment
from eigenscope_data import Recording

TO_PREVIEW = Action("Choose under Your recording", address="recording")


def saying(sentence: str, *actions: Action) -> Picture:
    return Picture([], Timeline(1), sentence, tone="bad", actions=actions)


def lost(name: object) -> Picture:
    return saying(f"{name} is no longer on the server. Drop it here again, and your choices come back.")


def awaiting(experiment: Experiment) -> Picture:
    if name := experiment.wanted_file:
        return Picture([], Timeline(1), f"This experiment ran on {name}. Drop that file here to open it.")
    sentence = (
        f"This experiment ran on {(experiment.recording or {}).get('source')}, which is not on this machine."
    )
    return Picture(
        [], Timeline(1), sentence, actions=[Action("Get it under Your recording", address="recording")]
    )


def unusable(error: ValueError) -> Picture:
    return saying(str(error), TO_PREVIEW)


def too_long(recording: Recording, share: float) -> Picture:
    """`share` of it would fit."""
    sentence = (
        f"This would need over 1 GB of memory for so much of {recording.name}. Choose a shorter stretch or "
        "fewer channels, or open the file with: eigenscope FILE"
    )
    if not recording.duration:
        return saying(sentence, TO_PREVIEW)
    grain = 10 ** math.floor(math.log10(fitting := share * recording.duration) - 1)
    seconds = fitting // grain * grain
    stop: dict[str, object] = {f"{RECORDING_PREFIX}stop": recording.start + seconds}
    return saying(sentence, Action(f"Use the first {spoken_duration(seconds)}", values=stop), TO_PREVIEW)
