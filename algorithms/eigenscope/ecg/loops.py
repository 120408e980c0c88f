"""Compiled loops over (samples, columns). The stages call them hundreds of times on short signals, where
SciPy's equivalents spend most of their time checking arguments."""

import numpy as np

from eigenscope.arrays import Floats
from eigenscope.compiled import inlined, kernel


@kernel
def there_and_back(X: Floats, sections: Floats, at_rest: Floats, margin: int) -> Floats:
    """`scipy.signal.sosfiltfilt` for two sections, with the ends mirrored for `margin` samples."""
    count, n = X.shape
    # Columns go side by side, since each sample of one must wait for the sample before.
    Y, delays = np.empty((count + 2 * margin, n)), np.empty((4, n))
    for t in range(len(Y)):
        for i in range(n):
            Y[t, i] = X[count - 1 - abs(count - 1 - abs(t - margin)), i]
    b0, b1, b2, _, a1, a2 = sections[0]
    d0, d1, d2, _, c1, c2 = sections[1]
    for t, direction in ((0, 1), (len(Y) - 1, -1)):
        for k in range(4):
            for i in range(n):
                delays[k, i] = at_rest[k // 2, k % 2] * Y[t, i]
        for k in range(len(Y)):
            now = np.uint64(t + k * direction)
            for i in range(n):
                x = Y[now, i]
                y = b0 * x + delays[0, i]
                Y[now, i] = z = d0 * y + delays[2, i]
                delays[0, i], delays[1, i] = b1 * x - a1 * y + delays[1, i], b2 * x - a2 * y
                delays[2, i], delays[3, i] = d1 * y - c1 * z + delays[3, i], d2 * y - c2 * z
    return Y[margin : margin + count]


@kernel
def moving_mean(X: Floats, half: int) -> Floats:
    """Over `half` samples on either side, with the ends reflected."""
    count, n = X.shape
    Y, totals, weight = np.empty((count, n)), np.zeros(n), 1 / (2 * half + 1)
    for t in range(-half - 1, half if count else -half - 1):
        for i in range(n):
            totals[i] += X[_reflected(t, count), i]
    if n == 1:  # a total that stays in a register is several times faster
        total = totals[0]
        for t in range(count):
            total += X[_reflected(t + half, count), 0] - X[_reflected(t - half - 1, count), 0]
            Y[t, 0] = total * weight
        return Y
    for t in range(count):
        enters, leaves = _reflected(t + half, count), _reflected(t - half - 1, count)
        for i in range(n):
            totals[i] += X[enters, i] - X[leaves, i]
            Y[t, i] = totals[i] * weight
    return Y


@inlined
def _reflected(t: int, count: int) -> int:
    while not 0 <= t < count:
        t = -1 - t if t < 0 else 2 * count - 1 - t
    return t


@kernel
def spline_runs(coefficients: Floats, starts: Floats, length: int) -> Floats:
    """(starts, length, columns): a cubic spline at unit steps from each start, held beyond its ends."""
    count, n = coefficients.shape
    values = np.zeros((len(starts), length, n))
    for run, start in enumerate(starts):
        whole = int(np.floor(start))
        f, g = start - whole, whole + 1 - start
        for tap, weight in enumerate((g**3, 4 - 3 * f * f * (1 + g), 4 - 3 * g * g * (1 + f), f**3)):
            for k in range(length):
                t = min(max(whole + k + tap - 1, 0), count - 1)
                for i in range(n):
                    values[run, k, i] += weight * (1 / 6) * coefficients[t, i]
    return values
