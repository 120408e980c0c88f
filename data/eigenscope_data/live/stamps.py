"""Tell lost samples from jitter, by their time stamps.

Many senders stamp a sample when they get round to it. A stamp that jumps ahead is then no loss, and the
stamps after it fall back. So samples after a jump are held for a moment, and only a jump that stays is a gap.
"""

import numpy as np

from eigenscope_data.live.ring import Floats

LEARNING_SECONDS = 2.0  # until then, the jitter is not known
LEAST_LOSS_SECONDS = 0.05  # unless the stamps are exact
EXACT = 0.05  # stamps that keep within this share of a sample's period show the loss of a single sample
HALF_LIFE_SECONDS = 10.0  # of the memory of jitter
PATIENCE_SECONDS = (0.3, 3.0)  # the least and the most that samples are held
RECOVERY = 0.02  # a sender that gains this share on its clock is still catching up
RESET_SECONDS = 5.0  # a jump this far beyond the time that has passed means that a clock was set


class GapFinder:
    """For the samples of one outlet. `now` is the receiver's clock."""

    def __init__(self, rate: float, channels: int) -> None:
        self._rate = rate
        self._samples = np.empty((0, channels))  # held back
        self._stamps, self._arrivals = np.empty(0), np.empty(0)
        self.last_stamp = self.last_arrival = np.nan  # of the last sample let through
        self._began = self._heard = np.nan
        self._count = 0
        self._jitter = 0.0  # the largest recent step of the stamps that was no loss
        self._pause = 0.0  # the longest recent wait between chunks

    def push(self, samples: Floats, stamps: Floats, now: float) -> list[tuple[int, Floats]]:
        """The runs of samples that are settled, each after the number lost before it. Push nothing, too."""
        if len(stamps):
            if np.isnan(self._began):
                self._began = self._heard = self.last_arrival = now
                self.last_stamp = stamps[0] - 1 / self._rate
            fading = 0.5 ** (len(stamps) / self._rate / HALF_LIFE_SECONDS)
            pause, self._heard = now - self._heard, now
            self._jitter *= fading
            self._pause = max(self._pause * fading, pause if pause < PATIENCE_SECONDS[1] / 2 else 0)
            self._samples = np.concatenate([self._samples, samples])
            self._stamps = np.concatenate([self._stamps, stamps])
            self._arrivals = np.concatenate([self._arrivals, np.full(len(stamps), now)])
        return self._settled(now)

    def flush(self) -> list[tuple[int, Floats]]:
        """What is still held, when the outlet has gone."""
        return self._settled(np.inf)

    def _settled(self, now: float) -> list[tuple[int, Floats]]:
        runs = []
        while len(self._stamps):
            steps = np.nan_to_num(np.diff(self._stamps, prepend=self.last_stamp) - 1 / self._rate)
            is_jump = self._jumps(steps)
            missing = self._lost(np.cumsum(steps), now) if is_jump[0] else 0
            if missing is None:
                break
            is_jump[0] = False
            stop = int(is_jump.argmax()) or len(steps)
            # A rare long delay, or a clock that was set, must not hide the losses that follow.
            seen = np.abs(steps[bool(missing) : stop]).max(initial=0)
            self._jitter = max(self._jitter, min(seen, 2 * LEAST_LOSS_SECONDS))
            runs.append((missing, self._samples[:stop]))
            self._count += missing + stop
            self.last_stamp, self.last_arrival = self._stamps[stop - 1], self._arrivals[stop - 1]
            self._samples, self._stamps = self._samples[stop:], self._stamps[stop:]
            self._arrivals = self._arrivals[stop:]
        return runs

    def _jumps(self, steps: Floats) -> np.ndarray:
        """Which of these steps, in seconds beyond a sample's period, are too large for jitter."""
        is_learning = self._count < LEARNING_SECONDS * self._rate
        is_jump = steps > max(
            LEAST_LOSS_SECONDS * (5 if is_learning else 1), 2 * self._jitter, 0.5 / self._rate
        )
        if not is_learning and self._jitter * self._rate < EXACT:
            periods = steps * self._rate
            is_whole = np.abs(periods - periods.round()) < EXACT
            is_jump |= np.logical_and.accumulate(is_whole) & (periods > 0.5)
        return is_jump

    def _lost(self, lateness: Floats, now: float) -> int | None:
        """How many samples are missing before those held, or None if it is too soon to say."""
        stays = lateness.min(keepdims=True)
        if not self._jumps(stays)[0]:
            return 0
        since = self._arrivals[0]
        least, most = PATIENCE_SECONDS
        if now - since < min(max(least, 2.5 * self._pause), most):
            return None
        if now - since < most:
            earlier = lateness[self._arrivals <= (since + now) / 2].min()
            if earlier - stays[0] > RECOVERY * (now - since) / 2:
                return None
        silence = since - self.last_arrival
        behind = since - self._began - self._count / self._rate
        return round(self._rate * (silence if stays[0] > max(silence, behind) + RESET_SECONDS else stays[0]))
