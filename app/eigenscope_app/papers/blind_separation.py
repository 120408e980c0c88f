"""The chapter on blind separation: its figure in four stages, and what its formulas promise."""

from typing import Any

import numpy as np

from eigenscope_app.labs.ica import PRESETS
from eigenscope_app.labs.ica.outcome import SEPARATED
from eigenscope_app.labs.ica.tracking import TRACKING
from eigenscope_app.papers.claims import Check, Claim, Exhibit, Judge, Source

WHITE = 1e-3  # the largest entry of E[z z*] − I
DIAGONAL = 0.05  # the share of the squares that may stay off the diagonals


def separates(view: Any) -> list[Check]:
    errors = view.result.curves["error"]
    return [
        Check(
            f"The Amari index ends under {SEPARATED}",
            bool(errors[-1] < SEPARATED),
            f"{errors[0]:.3f} at the start, {errors[-1]:.4f} after step {len(errors) - 1}",
        )
    ]


def four_stages(view: Any) -> list[Check]:
    z = view.result.detail.whitened()
    error = np.abs(z.T @ z.conj() / len(z) - np.eye(z.shape[1])).max()
    return [
        Check(
            f"The whitened signals' covariance is within {WHITE} of I", bool(error < WHITE), f"{error:.1e}"
        ),
        *separates(view),
    ]


def needs_circular_sources(view: Any) -> list[Check]:
    printed, corrected = (each.result.scores["amari"] for each in (view, view.but(as_printed=False)))
    return [
        Check(
            f"On real sources the Amari index ends under {SEPARATED} only once the dropped term is restored",
            bool(corrected < SEPARATED <= printed),
            f"{printed:.3f} as printed, {corrected:.4f} with the term",
        )
    ]


def diagonalises(view: Any) -> list[Check]:
    first, last = view.result.detail.off_diagonal[[0, -1]]
    return [
        Check(
            f"Under {DIAGONAL} of the squares stay off the diagonals",
            bool(last < DIAGONAL),
            f"{first:.3f} at the start, {last:.3f} at the end",
        ),
        *separates(view),
    ]


def follows(view: Any) -> list[Check]:
    whole, blocks = float(np.median(view.one_matrix_errors(view.result))), view.result.scores["tracking"]
    return [
        Check(f"The median Amari index is under {TRACKING}", blocks < TRACKING, f"{blocks:.3f}"),
        Check("One matrix for the whole recording does worse", blocks < whole, f"{whole:.3f}"),
    ]


def _exhibit(item: str, title: str, text: str, judge: Judge, values: dict[str, Any]) -> Exhibit:
    return Exhibit(title, "ica", values, [Claim(item, text, judge)])


_LAGS = PRESETS["Lags separate Gaussian sources"]
_PRINTED = {"as_printed": True, "contrast": "sqrt", "algorithm": "deflation"}

SOURCE = Source(
    "Blind separation",
    "A chapter in a volume edited by Vl. V. Voevodin. Our copy holds only its formulas and the labels of one "
    "figure, so the claims are our reading of them, and the signals are our choice",
    [
        _exhibit(
            "The figure", "two sources in four stages",
            "Principal components whiten two mixtures, and ICA then brings back the sources.",
            four_stages, {"view": "waves", "n_sources": 2},
        ),
        _exhibit(
            "Complex FastICA", "radio symbols",
            "The fixed-point rule, with deflation, separates circular complex sources.",
            separates, {**PRESETS["Constellations come into focus"], **_PRINTED, "n_sources": 2},
        ),
        _exhibit(
            "Circularity", "the printed rule on real sources",
            "The rule rests on E[z zᵀ] = 0, which real sources do not meet.",
            needs_circular_sources, PRESETS["The printed rule fails on real sources"],
        ),
        _exhibit(
            "Two matrices", "a generalised eigenproblem",
            "Two matrices of the form A D A* are enough to find the mixing A.",
            diagonalises, {**_LAGS, "solver": "pencil"},
        ),
        _exhibit(
            "Many matrices", "the trilinear fit",
            "Diagonalising a whole stack in least squares is a trilinear decomposition, and it finds A.",
            diagonalises, {**_LAGS, "solver": "parafac"},
        ),
        _exhibit(
            "Time windows", "sources of changing power",
            "The covariances of time windows share the factor A, and so reveal it.",
            diagonalises, PRESETS["Windows separate changing power"],
        ),
        _exhibit(
            "Lagged covariances", "Gaussian sources with different spectra",
            "Covariances at several lags share the factor A, and so reveal it.",
            diagonalises, _LAGS,
        ),
        _exhibit(
            "Cumulants", "white non-Gaussian sources",
            "The fourth-order cumulants of the whitened signals, cut into matrices and fitted trilinearly, reveal A.",
            diagonalises, {"view": "matrices", "scene": "white", "family": "cumulants", "solver": "parafac"},
        ),
        _exhibit(
            "Block by block", "a moving mixture",
            "Solving on the last N blocks, each time from the last answer, keeps a changing mixture separated.",
            follows, {"view": "blocks"},
        ),
    ],
)  # fmt: skip
