"""Compiled loops over (samples, columns). The stages call them hundreds of times on short signals, where
SciPy's equivalents spend most of their time checking arguments."""

import numpy as np

from eigenscope.arrays import Floats
from eigenscope.compiled import inlined, kernel


@kernel
def there_and_back(X: Floats, sections: Floats, at_rest: Floats, margin: int) -> Floats:
    """`scipy.signal.sosfiltfilt` for two sections, with the ends mirrored for `margin` samples."""
    count, n = X.shape
    Y, line = np.empty((count, n)), np.empty(count + 2 * margin)
    for i in range(n):
        for t in range(len(line)):
            line[t] = X[count - 1 - abs(count - 1 - abs(t - margin)), i]
        _in_place(line, sections, at_rest)
        _in_place(line[::-1], sections, at_rest)
        for t in range(count):
            Y[t, i] = line[t + margin]
    return Y


@inlined
def _in_place(line: Floats, sections: Floats, at_rest: Floats) -> None:
    b0, b1, b2, _, a1, a2 = sections[0]
    d0, d1, d2, _, c1, c2 = sections[1]
    p, q, r, s = at_rest.ravel() * line[0]
    for t in range(len(line)):
        x = line[t]
        y = b0 * x + p
        p, q = b1 * x - a1 * y + q, b2 * x - a2 * y
        line[t] = z = d0 * y + r
        r, s = d1 * y - c1 * z + s, d2 * y - c2 * z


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
