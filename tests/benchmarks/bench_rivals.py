"""The other estimators, each against the same method in plain NumPy or on its peer's solver."""

import timeit
import warnings

import numpy as np
import scipy.linalg
from pyriemann.geometry.ajd import rjd
from sklearn.decomposition import FastICA

from benchmarks.bench_kernels import quasi_newton_loop
from eigenscope import extraction, ica, minor

HEBBIAN = {
    "moller": lambda W, RW, G, S: W @ S - RW * (2 * G - 1),
    "moller-subspace": lambda W, RW, G, S: W @ S - 2 * RW @ G + RW,
    "sequential": lambda W, RW, G, S: W * S.diagonal() - RW * (2 * G.diagonal() - 1),
    "douglas": lambda W, RW, G, S: W @ S - RW @ G @ G,
    "mdouglas": lambda W, RW, G, S: W @ S - RW @ G @ G + 0.1 * (RW - W * S.diagonal()),
    "oja": lambda W, RW, G, S: W * S - RW,
    "ojan": lambda W, RW, G, S: W * S / G - RW,
    "peng": lambda W, RW, G, S: W * S / G - RW * G,
}


def hebbian_loop(X, name):
    W, R = np.eye(X.shape[1])[:, : minor.METHODS[name]().size], np.zeros((X.shape[1],) * 2)
    for count, x in enumerate(X, 1):
        R += (np.outer(x, x) - R) / count
        RW = R @ W
        W = W + 0.02 * HEBBIAN[name](W, RW, W.T @ W, W.T @ RW)


def eigh_loop(X):
    R = np.zeros((X.shape[1],) * 2)
    for start in range(0, len(X), 10):
        R += X[start : start + 10].T @ X[start : start + 10]
        np.linalg.eigh(R)


def predictor_loop(X):
    w = np.ones(X.shape[1])
    for x, earlier in zip(X[1:], X, strict=False):
        innovation = x - earlier
        w -= 0.002 * (w @ innovation) * innovation
        w /= np.sqrt(w @ w)


def gradient_loop(X):
    w, (R0, Rtau) = np.ones(X.shape[1]), np.zeros((2, X.shape[1], X.shape[1]))
    for count, (x, earlier) in enumerate(zip(X[1:], X, strict=False), 1):
        R0 += (np.outer(x, x) - R0) / count
        Rtau += (np.outer(x, earlier) - Rtau) / count
        w += 0.002 * (Rtau @ w - R0 @ w)


def whitened(X):
    X = X - X.mean(axis=0)
    values, vectors = np.linalg.eigh(X.T @ X / len(X))
    return X @ (vectors / np.sqrt(values))


def lagged(Z, lag):
    C = Z[lag:].T @ Z[:-lag] / len(Z)
    return (C + C.T) / 2


def jade(X):
    Z, identity = whitened(X), np.eye(X.shape[1])
    pairs = zip(*np.triu_indices(X.shape[1]), strict=True)
    crossed = ((i, j, np.outer(identity[i], identity[j])) for i, j in pairs)
    rjd(
        np.array(
            [Z.T * (Z[:, i] * Z[:, j]) @ Z / len(Z) - (i == j) * identity - E - E.T for i, j, E in crossed]
        )
    )


def sobi(X):
    Z = whitened(X)
    rjd(np.array([lagged(Z, lag) for lag in range(1, 13)]))


def fobi(X):
    Z = whitened(X)
    np.linalg.eigh(Z.T * np.sum(Z * Z, axis=1) @ Z)


def block_fastica(X):
    model = ica.BlockICA()
    for stop in range(model.block_length, len(X) + 1, model.block_length):
        FastICA(whiten_solver="eigh", random_state=0).fit(
            X[max(0, stop - model.block_length * model.n_blocks) : stop]
        )


def pencil(X):
    X = X - X.mean(axis=0)
    scipy.linalg.eigh(lagged(X, 1), X.T @ X)


BASELINES = {
    **{name: lambda X, name=name: hebbian_loop(X, name) for name in HEBBIAN},
    **dict.fromkeys(("liu", "liu-whitened", "cichocki"), predictor_loop),
    **dict.fromkeys(("quotient-gradient", "cost-gradient"), gradient_loop),
    **dict.fromkeys(("barros", "sda", "batch-cca", "amuse"), pencil),
    **dict.fromkeys(("sobi", "joint"), sobi),
    "batch-eigh": eigh_loop, "debiased": quasi_newton_loop, "jade": jade, "fobi": fobi, "block-ica": block_fastica,
}  # fmt: skip


def main():
    warnings.simplefilter("ignore")
    methods, rng = minor.METHODS | extraction.METHODS | ica.METHODS, np.random.default_rng(0)
    sizes = [(4, 5000), (12, 30_000)]
    mixtures = [
        rng.laplace(size=(count, n)) @ (np.eye(n) + 0.1 * rng.standard_normal((n, n))) / 3
        for n, count in sizes
    ]
    print(f"{'times faster at':<20}" + "".join(f"{f'{n} x {count:,}':>22}" for n, count in sizes))
    for name, baseline in BASELINES.items():
        cells, given = [], {"eta": 1e-5} if name == "oja" else {}  # or it diverges, and stops early
        for X in mixtures:
            ours = min(timeit.repeat(lambda: methods[name](**given).fit(X), number=1, repeat=4))  # noqa: B023
            theirs = min(timeit.repeat(lambda: baseline(X), number=1, repeat=2))  # noqa: B023
            cells.append(f"{theirs / ours:.1f} ({1000 * ours:.1f} ms)")
        print(f"{name:<20}" + "".join(f"{cell:>22}" for cell in cells))
