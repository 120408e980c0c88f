"""The cost of the live sources, and how soon an LSL stream shows a sample, a stall and a return."""

import time

import numpy as np
import psutil

from eigenscope_data import live
from outlet import Outlet, until


def simulated(kind):
    now = [0.0]
    stream, began = live.simulation(kind, clock=lambda: now[0]), time.process_time()
    for _ in range(120 * 60):
        seen = stream.count
        now[0] += 1 / 60
        stream.read(seen, stream.count)
    share, sizes, waits = (time.process_time() - began) / now[0], [], []
    for _ in range(48):
        now[0] += 600
        began = time.process_time()
        stream.wait(0)
        waits.append(time.process_time() - began)
        sizes.append(psutil.Process().memory_info().rss / 1e6)
    print(
        f"{kind}: {share:.2%} of a core at 60 reads a second; ten minutes caught up in "
        f"{1000 * np.median(waits):.0f} ms; {sizes[-1] - sizes[0]:+.1f} MB from ten minutes to 8 hours"
    )


def received():
    with Outlet("bench", channels=32, rate=1000.0) as outlet, live.lsl("bench") as stream:
        stream.wait(0, 10)
        ages, began, used = [], time.monotonic(), time.process_time()
        while time.monotonic() < began + 20:
            stream.wait(stream.count, 1)
            count = stream.count
            ages.append(time.time() - outlet.began - stream.read(count - 1, count)[0, 0] / 1000)
        share = (time.process_time() - used) / 20
        median, worst = 1000 * np.percentile(ages, [50, 99])
        print(
            f"LSL, 32 channels at 1 kHz: newest sample {median:.1f} ms old, {worst:.1f} at the 99th percentile"
        )
        print(f"{share:.1%} of a core with the sender and a reader; {len(stream.kept().gaps)} gaps")
        stalls, returns = [], []
        for pause in np.linspace(0, 0.6, 8):
            began = time.monotonic()
            outlet.stop()
            until(lambda: stream.state == "stalled")
            stalls.append(time.monotonic() - began)
            time.sleep(pause)
            count, began = stream.count, time.monotonic()
            outlet.start()
            stream.wait(count, 10)
            returns.append(time.monotonic() - began)
        print(f"at worst of 8: stalled after {max(stalls):.2f} s, picked up after {max(returns):.2f} s")


def main():
    for kind in live.KINDS:
        simulated(kind)
    received()


if __name__ == "__main__":
    main()
