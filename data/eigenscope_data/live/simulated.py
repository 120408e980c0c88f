"""An endless simulation, with trouble on request. It has no thread: reading it brings it up to the clock."""

import time
from collections import deque
from collections.abc import Callable

import numpy as np

from eigenscope_data.live.endless import BLOCK, RATE, EndlessScene, Extraction, Independent, Minor
from eigenscope_data.live.endless_ecg import Abdomen
from eigenscope_data.live.ring import Floats
from eigenscope_data.live.stream import State, Stream
from eigenscope_data.recording import Recording
from eigenscope_data.scenes.independent import draws

_SCENES: dict[str, Callable[[int], EndlessScene]] = {
    "minor": Minor,
    "extraction": Extraction,
    "ica": Independent,
    "ecg": Abdomen,
}
KINDS = tuple(_SCENES)
REMIX, NOISE, LEAD, MOVE = "change the mixture", "add noise", "pull off a lead", "move the fetus"
UNDOING = {NOISE: "Take the noise away", LEAD: "Put the lead back"}
MOST_EVENTS = 100
LONGEST_NAP = 0.02  # seconds; a clock that was passed in may run at any pace


def simulation(kind: str, seed: int = 0, clock: Callable[[], float] = time.monotonic) -> Stream:
    """One of `KINDS`. Its samples depend only on the seed, and on when trouble was made."""
    if kind not in _SCENES:
        raise ValueError(f"There is no simulation {kind!r}. Choose from {', '.join(KINDS)}.")
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise ValueError(f"The seed is {seed!r}: give a whole number from 0 up.")
    return _Simulation(_SCENES[kind](seed), clock)


class _Simulation(Stream):
    def __init__(self, scene: EndlessScene, clock: Callable[[], float]) -> None:
        super().__init__(scene.title)
        self._scene, self._clock, self._origin = scene, clock, clock()
        names = [MOVE] * isinstance(scene, Abdomen) + [REMIX, NOISE, LEAD]
        self.troubles = {name: name.capitalize() for name in names}
        self._active: frozenset[str] = frozenset()
        self._events: deque[tuple[int, str]] = deque(maxlen=MOST_EVENTS)
        self._chance = draws(scene.seed, "trouble")
        self._made: tuple[int, Floats] | None = None  # the block under way, until trouble outdates it
        self._describe(
            Recording(np.empty((0, len(scene.channels))), RATE, list(scene.channels), self.name, scene.units)
        )

    @property
    def active(self) -> frozenset[str]:
        return self._active

    @property
    def events(self) -> list[tuple[int, str]]:
        with self._changed:
            return list(self._events)

    @property
    def mixing(self) -> Floats | None:
        with self._changed:
            return (
                None if isinstance(self._scene, Abdomen) else self._scene.mixing * self._sensors()[0][:, None]
            )

    @property
    def covariance(self) -> Floats | None:
        with self._changed:
            mixing = self.mixing
            return None if mixing is None else mixing @ mixing.T + np.diag(self._sensors()[1] ** 2)

    def beats(self, start_s: float, stop_s: float) -> Floats | None:
        if not isinstance(self._scene, Abdomen):
            return None
        start_s = max(start_s, 0.0)
        return self._scene.fetus.beats(start_s, max(start_s, stop_s))

    def make_trouble(self, name: str) -> None:
        """Act on every sample that is still to come. A toggle that is on goes off."""
        if name not in self.troubles:
            raise ValueError(f"There is no trouble {name!r}. Choose from {', '.join(self.troubles)}.")
        with self._changed:
            now = self.count
            self._events.append((now, UNDOING[name] if name in self._active else self.troubles[name]))
            if name in UNDOING:
                self._active ^= {name}
            elif name == MOVE and isinstance(self._scene, Abdomen):
                self._scene.move_fetus(now / RATE, self._chance)
            else:
                self._scene.remix(self._chance)
            self._made = None

    def wait(self, count: int, timeout: float | None = None) -> bool:
        deadline = time.monotonic() + (np.inf if timeout is None else timeout)
        while self.count <= count:
            due = self._origin + (count + 1) / RATE - self._clock()
            left = deadline - time.monotonic()
            if left <= 0 or self._closed.wait(min(max(due, 0.001), left, LONGEST_NAP)):
                return False
        return True

    def _status(self) -> tuple[State, str]:
        return self._verdict or ("live", "")

    def _catch_up(self) -> None:
        seconds = self._clock() - self._origin
        due, ring = int(seconds * RATE + 1e-6), self._ring
        if due <= ring.count or self._closed.is_set():
            return
        if due - ring.count > ring.size:
            ring.skip(due - ring.count - ring.size)
        while ring.count < due:
            block, offset = divmod(ring.count, BLOCK)
            if self._made is None or self._made[0] != block:
                gains, noise = self._sensors()
                hiss = draws(self._scene.seed, "noise", block).standard_normal((BLOCK, len(gains)))
                self._made = block, gains * self._scene.signals(block) + noise * hiss
            ring.append(self._made[1][offset : offset + due - ring.count])
        self._arrived = time.time() - (seconds - due / RATE)

    def _sensors(self) -> tuple[Floats, Floats]:
        """Each channel's gain, and the standard deviation of its noise. It is the last lead that comes off."""
        scene, gains = self._scene, np.ones(len(self._scene.channels))
        noise = gains * (scene.loud_noise if NOISE in self._active else scene.noise)
        if LEAD in self._active:
            gains[-1], noise[-1] = 0, scene.amplifier_noise
        return gains, noise
