"""WAV and FLAC, scaled so that full scale is 1 at any bit depth."""

import re

from eigenscope_data.readers.request import Request
from eigenscope_data.readers.signals import Signals


def read_audio(request: Request) -> Signals:
    import soundfile

    with request.path.open("rb") as file, soundfile.SoundFile(file) as sound:
        request.limits.check_shape(sound.frames, sound.channels)
        # libsndfile reads what is there, and only its log tells that more was promised.
        if re.search(r"^data *: \d+ \(should be", sound.extra_info, re.M):
            request.notices.append("The file is cut off: read the samples that it has.")
        return Signals.unnamed(sound.read(dtype="float64", always_2d=True), sound.samplerate)
