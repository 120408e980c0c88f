"""An LSL outlet of a test's own, and the configuration that keeps LSL's traffic on 127.0.0.1.

liblsl reads its configuration once, on first use, so call `confine()` before anything touches it. A server
in a subprocess inherits it through the environment, and then finds this process's outlets and no others.
liblsl has no setting for the address that its data ports bind to, so an outlet listens on every interface.
"""

import atexit
import contextlib
import functools
import os
import random
import socket
import sys
import tempfile
import threading
import time
import uuid
from pathlib import Path

import numpy as np

PORTS = 16
# liblsl falls back on its defaults, with multicast, if it cannot parse this: check a change with strace.
CONFIGURATION = """\
[ports]
MulticastPort = {first}
BasePort = {base}
PortRange = {count}
AllowRandomPorts = 0
IPv6 = disable

[multicast]
ResolveScope = machine
ListenAddress = 127.0.0.1
Interfaces = {{127.0.0.1}}
MachineAddresses = {{127.0.0.1}}
AddressesOverride = {{127.0.0.1}}
TTLOverride = 0

[lab]
KnownPeers = {{}}
SessionID = {session}

[log]
level = -2
"""


def _claim_ports():
    """A block of free ports, below those that the system hands out.

    LSL uses the first only for UDP, so holding it for TCP keeps other test processes off the block.
    """
    for first in random.SystemRandom().sample(range(20_000, 32_000, PORTS), 50):
        with contextlib.ExitStack() as probes, contextlib.suppress(OSError):
            for port in range(first, first + PORTS):
                for kind in (socket.SOCK_STREAM, socket.SOCK_DGRAM):
                    probe = probes.enter_context(socket.socket(type=kind))
                    probe.bind(("127.0.0.1", port))
                    if (port, kind) == (first, socket.SOCK_STREAM):
                        claim = probe
            atexit.register(claim.dup().close)
            return range(first, first + PORTS)
    raise RuntimeError("No block of ports is free for LSL.")


@functools.cache
def confine():
    """Set LSLAPICFG for this process and its children. Returns the ports that LSL may use."""
    if "pylsl" in sys.modules:
        raise RuntimeError("pylsl was imported before confine(), so it may be using the whole network.")
    ports = _claim_ports()
    folder = tempfile.TemporaryDirectory(prefix="lsl")
    atexit.register(folder.cleanup)
    path = Path(folder.name) / "lsl_api.cfg"
    path.write_text(
        CONFIGURATION.format(first=ports[0], base=ports[1], count=PORTS - 1, session=uuid.uuid4())
    )
    os.environ["LSLAPICFG"] = str(path)
    return ports


def until(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.01)


def ramp(indices, channels):
    """Each sample tells its own number: channel c holds it, plus c / 100."""
    return indices[:, None] + np.arange(channels) / 100


class Outlet:
    """An amplifier that sends `signal(indices, channels)` in real time, and keeps counting while it is off.

    `with Outlet("name") as outlet` starts it. `stop` takes the outlet away, and `start` makes a new one.
    While `is_muted`, the outlet stays and its samples are dropped. Sample i is due at `began + i / rate`,
    by `time.time()`.
    """

    def __init__(self, name, channels=4, rate=250.0, signal=ramp, labels=None, kind="double64"):
        confine()
        import pylsl

        self._pylsl, self._kind, self._thread = pylsl, kind, None
        self.name, self.channels, self.rate, self.signal = name, channels, rate, signal
        self.labels = [f"lead {number + 1}" for number in range(channels)] if labels is None else labels
        self.is_muted = False
        self.began, self._origin = time.time(), pylsl.local_clock()

    def start(self):
        info = self._pylsl.StreamInfo(
            self.name, "EEG", self.channels, self.rate, self._kind, uuid.uuid4().hex
        )
        described = info.desc().append_child("channels")
        for label in self.labels:
            channel = described.append_child("channel")
            channel.append_child_value("label", label)
            channel.append_child_value("unit", "microvolts")
        self._outlet, self._stopping = self._pylsl.StreamOutlet(info), threading.Event()
        self._thread = threading.Thread(target=self._send, daemon=True)
        self._thread.start()
        return self

    def stop(self):
        if self._thread:
            self._stopping.set()
            self._thread.join()
            self._thread = self._outlet = None

    def _due(self):
        return int((self._pylsl.local_clock() - self._origin) * self.rate)

    def _send(self):
        sent = self._due()
        while not self._stopping.wait(0.01):
            indices = np.arange(sent, sent := self._due())
            if len(indices) and not self.is_muted and self._kind != "string":
                stamp = self._origin + indices[-1] / self.rate
                self._outlet.push_chunk(self.signal(indices, self.channels), stamp)

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()
