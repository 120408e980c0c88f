"""The textbook rules, written as anyone's own would be."""

from typing import Any

import numpy as np
import param

from eigenscope.arrays import Floats
from eigenscope.compiled import inlined
from eigenscope.mathematics import Declaration, Statement
from eigenscope.minor.mathematics import QUOTIENT, SUBSPACE_POWER
from eigenscope.rules.decorator import rule

# In samples: how long an ICA rule remembers whether an output is sub- or super-Gaussian.
SHAPE_MEMORY = 500


def _step(default: float, softbounds: tuple[float, float], label: str, doc: str) -> Any:
    return param.Number(
        default, bounds=(0, None), inclusive_bounds=(False, False), softbounds=softbounds, label=label, doc=doc,
        metadata={"live": True, "scale": "log"},
    )  # fmt: skip


def _eta() -> Any:
    doc = "How far each update moves, in units of 1/(total power). On single samples, try 0.005."
    return _step(0.3, (1e-4, 2), "Step η", doc)


def _mu(default: float) -> Any:
    return _step(default, (1e-4, 0.1), "Step μ", "Larger follows a moving mixture sooner, and is noisier.")


@rule(
    "principal", eta=_eta(), title="Oja, principal",
    equation=r"w \leftarrow w + \dfrac{\eta}{\mathrm{power}}\,[\,R\,w - (w^\top\! R\,w)\,w\,]",
)  # fmt: skip
def OjaPrincipal(w: Floats, R: Floats, power: float, eta: float) -> Floats:
    """Hebb's growth R w, less the decay that holds w at length 1. With R = x x' the bracket is y (x − y w)."""
    Rw = R @ w
    return w + eta / power * (Rw - (w @ Rw) * w)


@rule(
    "principal", eta=_eta(), title="GHA",
    equation=r"W \leftarrow W + \dfrac{\eta}{\mathrm{power}}\,[\,R\,W - W \operatorname{triu}(W^\top\! R\,W)\,]",
)  # fmt: skip
def GHA(W: Floats, R: Floats, power: float, eta: float) -> Floats:
    """Sanger's rule: each column follows Oja's rule on what the columns before it leave."""
    RW = R @ W
    return W + eta / power * (RW - W @ np.triu(W.T @ RW))


OjaPrincipal.update_text = "w + eta/power*(R @ w - (w @ R @ w)*w)"
GHA.update_text = "W + eta/power*(R @ W - W @ triu(W.T @ R @ W))"


@rule(
    "principal", state={"P": lambda W: np.eye(W.shape[1])}, title="PAST",
    equation=r"y = W^\top x,\quad g = \dfrac{P y}{\beta + y^\top\! P y},\quad "
    r"P \leftarrow (P - g\,y^\top\! P)/\beta,\quad W \leftarrow W + (x - W y)\,g^\top",
)  # fmt: skip
def PAST(W: Floats, x: Floats, P: Floats, t: int, power: float, beta: float) -> tuple[Floats, Floats]:
    """Yang's projection approximation subspace tracking. It finds a basis of the principal subspace."""
    if t == 1:
        P = P / power  # a start in the unit of the data
    y = W.T @ x
    h = P @ y
    gain = 1 / (beta + y @ h)  # g = gain h
    P = (P - gain * np.outer(h, h)) / beta  # exactly symmetric, or rounding would grow by 1/β a sample
    # Where the samples have a lower rank than W, forgetting would wind P up without end.
    P = P * min(1.0, 1e12 / (power * np.trace(P)))
    return W + gain * np.outer(x - W @ y, h), P


@inlined
def _score(y: Floats, means: Floats, t: int, sub_slope: float, sub_tanh: float) -> Floats:
    """2 tanh y for a super-Gaussian output, and `sub_slope` y − `sub_tanh` tanh y for a sub-Gaussian one.

    The sign of E[sech² y] E[y²] − E[y tanh y] tells which. Those three `means` are brought up to date.
    """
    g, gain = np.empty(len(y)), 1 / min(t, SHAPE_MEMORY)
    for i in range(len(y)):
        tanh = np.tanh(y[i])
        for row, value in enumerate((1 - tanh * tanh, y[i] * y[i], y[i] * tanh)):
            means[row, i] += gain * (value - means[row, i])
        is_super = means[0, i] * means[1, i] > means[2, i]
        g[i] = 2 * tanh if is_super else sub_slope * y[i] - sub_tanh * tanh
    return g


_MEANS = {"means": lambda B: np.zeros((3, len(B)))}


@rule(
    "ica", mu=_mu(0.006), state=_MEANS, title="Natural gradient",
    equation=r"\varphi = 2 \tanh y\ \text{or}\ y - \tanh y,\quad "
    r"B \leftarrow B + \mu\,\dfrac{I - \varphi\,y^\top}{1 + \mu\,\varphi^\top y}\,B",
)  # fmt: skip
def NaturalGradient(B: Floats, y: Floats, means: Floats, t: int, mu: float) -> tuple[Floats, Floats]:
    """Amari's rule, with the switch of extended Infomax. The divisor, as in EASI, bounds the step on outliers.

    Extended Infomax has y + tanh y for super-Gaussian outputs, which turns them too slowly to follow a mixture.
    """
    phi = _score(y, means, t, 1.0, 1.0)
    return B + mu / (1 + mu * (phi @ y)) * (B - np.outer(phi, y @ B)), means


@rule(
    "ica", mu=_mu(0.004), state=_MEANS, title="EASI",
    equation=r"g = \pm 2 \tanh y,\quad B \leftarrow B - \mu \Big[ \dfrac{y y^\top - I}{1 + \mu\,y^\top y} + "
    r"\dfrac{g y^\top - y g^\top}{1 + \mu\,|y^\top g|} \Big] B",
)  # fmt: skip
def EASI(B: Floats, y: Floats, means: Floats, t: int, mu: float) -> tuple[Floats, Floats]:
    """Cardoso and Laheld's rule: one term whitens and the other turns. g has a sign for each output's shape."""
    g, yB = _score(y, means, t, 0.0, 2.0), y @ B
    whiten = (np.outer(y, yB) - B) / (1 + mu * (y @ y))
    turn = (np.outer(g, yB) - np.outer(y, g @ B)) / (1 + mu * abs(y @ g))
    return B - mu * (whiten + turn), means


_UNCHECKED = "It was written without the original at hand, and may differ from it."
OjaPrincipal._declared = Declaration(
    cost=Statement(
        QUOTIENT,
        "The variance along w, which is greatest at the first principal component. At length 1 the rule steps "
        "up its gradient, and it holds that length by itself.",
    ),
    source=f"Oja's rule, with the step divided by the power. {_UNCHECKED}",
)
GHA._declared = Declaration(
    cost=Statement(
        SUBSPACE_POWER,
        "The variance within the span of W, which is greatest on the principal subspace. The rule is not its "
        "gradient: it rests where this is greatest, and the triangle puts the eigenvectors in order.",
    ),
    source=f"Sanger's generalised Hebbian algorithm, with the step divided by the power. {_UNCHECKED}",
)
PAST._declared = Declaration(
    cost=Statement(
        r"\textstyle\sum_{i \le t} \beta^{\,t-i}\,\lVert x_i - W y_i \rVert^2",
        "The error of rebuilding each sample from its outputs. The rule keeps past outputs as they were, and "
        "so can make this least by recursive least squares.",
    ),
    source=f"Yang's projection approximation subspace tracking. {_UNCHECKED}",
    symbols={
        "i": "Counts the samples so far.",
        "y": "The outputs: the sample's coordinates in the subspace.",
        "P": "The inverse of the running sum of y y′.",
        "g": "The gain: how far this sample moves each column.",
    },
)
NaturalGradient._declared = Declaration(
    cost=Statement(
        r"-\log |\det B| + \textstyle\sum_i E[G(y_i)],\quad G' = \varphi",
        "The negative log-likelihood of independent outputs. Each step follows one sample's gradient times B′B, "
        "downhill, and the divisor shortens it on outliers.",
    ),
    source=f"Amari's rule, with the switch of extended Infomax but 2 tanh y for its y + tanh y. {_UNCHECKED}",
    symbols={
        "i": "Counts the outputs.",
        "G": "The negative logarithm of the density that is assumed for an output.",
        r"\varphi": "The score of each output: the first form for heavy tails, the second for light ones.",
    },
)
EASI._declared = Declaration(
    cost=Statement(
        r"\textstyle\sum_i E[G(y_i)],\quad G' = g,\quad E[y\,y^\top] = I",
        "The rule is the gradient of no single cost. Its first term draws the outputs towards being white, and "
        "its second turns them so that this sum falls.",
    ),
    source=f"Cardoso and Laheld's rule, with a sign for each output's shape. {_UNCHECKED}",
    symbols={
        "i": "Counts the outputs.",
        "G": "The contrast function.",
        "g": "The score of each output: plus for heavy tails, minus for light ones.",
    },
)

PRINCIPAL_METHODS: dict[str, type[Any]] = {"oja-principal": OjaPrincipal, "gha": GHA, "past": PAST}
ONLINE_ICA_METHODS: dict[str, type[Any]] = {"natural-gradient": NaturalGradient, "easi": EASI}
