"""Speed of the ICA methods against their peers, at equal accuracy. Run: python tests/benchmarks/bench_ica.py

For each problem the target is the worst of the contenders' errors at their tightest tolerance, plus a margin.
Every contender, ours included, is then timed at the loosest tolerance that reaches the target.
Real recordings, from EIGENSCOPE_DATA and the user-files beside it, have no truth: there defaults meet defaults.
"""

import os
import time
import warnings
from pathlib import Path

import numpy as np
import tensorly
from picard import picard
from pyriemann.geometry.ajd import rjd
from scipy.stats import differential_entropy
from sklearn.decomposition import FastICA as SklearnFastICA
from tensorly.decomposition import parafac as tensorly_parafac
from threadpoolctl import threadpool_limits

from eigenscope import ica
from eigenscope_data import read

RECORDINGS = (
    "../user-files/mne_test.edf", "../user-files/mne_test.bdf", "eeg/EEGdata2.mat",
    "../user-files/OpenBCI_GUI-v6-blinks-jawClench-alpha.txt", "daisy/foetal_ecg.dat", "adfecgdb/r04.edf",
    "challenge-2013/a07.hea", "tokarev/signal_18.mat", "nifea/ARR_07.hea", "nifecgdb/ecgca900.edf",
)  # fmt: skip


def cpu_seconds(runs):
    """The least time of each run, taking turns so that a busy spell hits all alike."""
    best = dict.fromkeys(runs, np.inf)
    began, rounds = time.process_time(), 0
    while rounds < 2 or time.process_time() - began < 0.4:
        for name, run in runs.items():
            for _ in range(1 if best[name] > 0.02 else 3):
                start = time.process_time()
                run()
                best[name] = min(best[name], time.process_time() - start)
        rounds += 1
    return best


def race(label, contenders, error, tolerances, margin):
    """`contenders` maps names, ours first, to functions of a tolerance; `tolerances` go loose to tight."""
    limits = {name: error(run(tolerances[-1])) for name, run in contenders.items()}
    target = margin * max(limits.values())
    runs = {}
    for name, run in contenders.items():
        tolerance = next(value for value in tolerances if error(run(value)) <= target)
        runs[name] = lambda run=run, tolerance=tolerance: run(tolerance)
    seconds = cpu_seconds(runs)
    ours, *peers = seconds.values()
    details = "; ".join(f"{name} {1e3 * seconds[name]:.2f} ms, best {limits[name]:.3g}" for name in runs)
    print(f"  {label:28} {min(peers) / ours:6.1f} x   target {target:.3g}   ({details})")


def race_fastica(kind, channels, samples):
    generator = np.random.default_rng([channels, samples])
    shape = (samples, channels)
    sources = generator.uniform(-1, 1, shape) if kind == "uniform" else generator.laplace(size=shape)
    mixing = generator.standard_normal((channels, channels))
    X = sources @ mixing.T

    def with_picard(tol):
        whitener, rotation, _ = picard(X.T, tol=tol, random_state=0)
        return rotation @ whitener

    contenders = {
        "eigenscope": lambda tol: ica.FastICA(tol=tol).fit(X).components_,
        # Its tolerance is on 1 − cos of the angle that ours measures.
        "scikit-learn": lambda tol: (
            SklearnFastICA(whiten_solver="eigh", tol=tol**2 / 2, random_state=0).fit(X).components_
        ),
        "picard": with_picard,
    }
    label = f"{kind} {channels} x {samples:,}"
    race(label, contenders, lambda B: ica.amari_index(B, mixing), (0.3, 0.1, 0.03, 0.01, 1e-3, 1e-4), 1.05)


def information_removed(X, unmixing):
    """In bits a sample: the mutual information among the whitened signals, less that among the outputs.

    The channels' own cannot be estimated so, since rounding gives them many equal values.
    """
    before, after = (
        differential_entropy(X @ B.T, axis=0).sum() - np.linalg.slogdet(B)[1]
        for B in (ica.whiten(X).matrix, unmixing)
    )
    return (before - after) / np.log(2)


def race_on_recording(path, starts=10):
    """At most 32 channels and 60,000 samples. The ratio and the iterations are medians over the starts."""
    recording = read(path)
    X = recording.samples[
        :60_000, [recording.channels.index(name) for name in recording.default_channels[:32]]
    ]
    X = np.ascontiguousarray(X[np.isfinite(X).all(axis=1)], dtype=float)
    rows = []
    for seed in range(starts):
        ours, peer = ica.FastICA(seed=seed), SklearnFastICA(random_state=seed)
        seconds = cpu_seconds({model: lambda model=model: model.fit(X) for model in (ours, peer)})
        removed = [information_removed(X, model.components_) for model in (ours, peer)]
        rows.append([seconds[peer] / seconds[ours], ours.status_.step, peer.n_iter_, *removed])
    (ratio, steps, peer_steps), (bits, peer_bits) = np.median(rows, axis=0)[:3], np.mean(rows, axis=0)[3:]
    print(
        f"  {path.name[:16]:16} {X.shape[1]:2} x {len(X):6,} {ratio:6.1f} x, least {min(rows)[0]:.1f}   "
        f"{steps:.0f} iterations against {peer_steps:.0f}; removes {bits:.3f} bits against {peer_bits:.3f}"
    )
    return ratio, bits, peer_bits


def race_jacobi(count, size):
    generator = np.random.default_rng([count, size])
    basis = np.linalg.qr(generator.standard_normal((size, size))).Q
    noise = 0.01 * generator.standard_normal((count, size, size))
    stack = basis * generator.standard_normal((count, 1, size)) @ basis.T + noise + noise.mT
    contenders = {
        "eigenscope": lambda tol: ica.joint_diagonalize(stack, tol=tol).diagonalized,
        "rjd": lambda tol: rjd(stack, eps=tol)[1],
    }
    race(f"{count} of {size} x {size}", contenders, ica.off_diagonal_share, 10.0 ** -np.arange(1, 9), 1.001)


def race_parafac(shape, rank):
    generator = np.random.default_rng([*shape, rank])
    tensor = np.einsum("ia,ja,ka->ijk", *(generator.standard_normal((size, rank)) for size in shape))
    tensor += 0.05 * tensor.std() * generator.standard_normal(shape)
    contenders = {
        "eigenscope": lambda tol: ica.parafac(tensor, rank, tol=tol).to_tensor(),
        "tensorly": lambda tol: tensorly.cp_to_tensor(
            tensorly_parafac(tensor, rank, tol=tol, n_iter_max=2000, random_state=0)
        ),
    }

    def error(model):
        return np.linalg.norm(tensor - model) / np.linalg.norm(tensor)

    race(f"{shape}, rank {rank}", contenders, error, 10.0 ** -np.arange(1, 11), 1.001)


def main():
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        print("FastICA against the faster peer (goal 2 x). Error: Amari index, margin 5 %.")
        for channels, samples in ((4, 5000), (5, 7000), (7, 3000), (8, 20_000), (13, 31_000), (32, 100_000)):
            for kind in ("uniform", "laplace"):
                race_fastica(kind, channels, samples)
        print(
            "FastICA() against scikit-learn's defaults on recordings (goal 2 x, removing as much information)."
        )
        for name in RECORDINGS:
            if (path := Path(os.environ.get("EIGENSCOPE_DATA", "."), name)).exists():
                race_on_recording(path)
            else:
                print(f"  No {name}: point EIGENSCOPE_DATA at the folder of recordings.")
        print("Jacobi against pyriemann's rjd (goal 5 x). Error: off-diagonal share, margin 0.1 %.")
        for count, size in ((10, 4), (20, 8), (50, 16), (100, 32)):
            race_jacobi(count, size)
        print("parafac against tensorly (goal 2 x). Error: relative residual, margin 0.1 %.")
        for shape, rank in (
            ((4, 4, 16), 4),
            ((8, 8, 64), 8),
            ((30, 40, 50), 5),
            ((32, 32, 200), 16),
            ((6, 7, 8), 9),
        ):
            race_parafac(shape, rank)


if __name__ == "__main__":
    main()
