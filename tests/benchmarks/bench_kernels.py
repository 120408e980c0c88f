"""Each streaming estimator, checks and status sketch included, against a bare per-sample NumPy loop."""

import timeit

import numpy as np

import eigenscope as es


def moller_loop(X, eta=0.002):
    n = X.shape[1]
    W, R, D, identity = np.eye(n)[:, :3] / 2, np.zeros((n, n)), np.diag([3.0, 2, 1]), np.eye(3)
    for count, x in enumerate(X, 1):
        R += (np.outer(x, x) - R) / count
        RW = R @ W
        W += eta * (W @ (W.T @ RW) @ D - RW @ (2 * W.T @ W @ D - identity))


def inverse_iteration_loop(X):
    Q, W = np.eye(X.shape[1]), np.eye(X.shape[1])[:, :3]
    for x in X:
        u = Q @ x
        Q -= np.outer(u, u) / (1 + x @ u)
        W = np.linalg.qr(Q @ W)[0]


def quasi_newton_loop(X):
    Q, Rtau, w = np.eye(X.shape[1]), np.eye(X.shape[1]), np.ones(X.shape[1])
    for x, earlier in zip(X[1:], X, strict=False):
        u = Q @ x
        Q -= np.outer(u, u) / (1 + x @ u)
        lagged = np.outer(x, earlier)
        Rtau += (lagged + lagged.T) / 2
        p = Rtau @ w
        lam, q = w @ p, Q @ p
        w = 3 * lam * q / (lam * lam + 2 * p @ q)


CASES = {
    "weighted Möller": (lambda: es.WeightedMoller(eta=0.002), moller_loop),
    "inverse iteration": (es.InverseIteration, inverse_iteration_loop),
    "quasi-Newton CCA": (es.QuasiNewtonCCA, quasi_newton_loop),
}


def main():
    print(f"{'20,000 samples':<20}{'channels':>9}{'ours, ms':>10}{'NumPy, ms':>11}{'ratio':>7}")
    for name, (make, loop) in CASES.items():
        for channels in (4, 6, 8, 24):
            X = np.random.default_rng(channels).standard_normal((20_000, channels))
            ours = min(timeit.repeat(lambda: make().partial_fit(X), number=1, repeat=9))  # noqa: B023
            theirs = min(timeit.repeat(lambda: loop(X), number=1, repeat=3))  # noqa: B023
            print(f"{name:<20}{channels:>9}{1000 * ours:>10.1f}{1000 * theirs:>11.0f}{theirs / ours:>7.0f}")
