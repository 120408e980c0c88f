import re
from functools import cached_property

import numpy as np

from claims.common import NUMBER as N
from claims.common import always, near
from eigenscope.ica import rotation, whiten


def amari(gains):
    P = np.abs(gains) / np.linalg.norm(gains, axis=1, keepdims=True)
    rows, columns = P.shape
    spread = (P.sum(axis=1) / P.max(axis=1) - 1).sum() + (P.sum(axis=0) / P.max(axis=0) - 1).sum()
    return spread / (rows * (columns - 1) + columns * (rows - 1))


class Facts:
    def __init__(self, view, trial, method=None):
        self.view, problem, settings = view, view.problem(trial), view.settings
        self.scene, self.X = problem.truth, problem.samples
        if view.name == "contrast":
            turn = rotation(np.radians(settings.angle), np.radians(settings.phase) * np.iscomplexobj(self.X))
            if not settings.climb:
                self.B = turn @ whiten(self.X, 2).matrix
                return
        plan = view.plan(
            method or view.method, problem, **({"start": turn} if view.name == "contrast" else {})
        )
        self.model = plan.kind(**plan.legs[0].arguments)
        for span, arguments in plan.legs:
            learn = getattr(self.model.set_params(**arguments), "partial_fit", self.model.fit)
            learn(self.X[span])
        self.B, self.steps = self.model.components_, len(self.model.path_.weights) - 1

    @property
    def diverged(self):
        return hasattr(self, "model") and self.model.status_.state == "diverged"

    def diverges(self, title):
        (name,) = (name for name in self.view.methods if self.view.registry[name].title == title)
        return any(Facts(self.view, trial, name).diverged for trial in range(self.view.settings.trials))

    @property
    def error(self):
        if self.diverged:
            return np.inf
        if self.view.name not in ("blocks", "online"):
            return amari(self.B @ self.scene.mixing_at(-1))
        path = self.model.path_
        errors = [
            amari(B[: len(self.B)] @ self.scene.mixing[end - 1])
            for B, end in zip(path.weights, path.steps, strict=True)
            if end
        ]
        changed = max(
            (change.at for change in self.view.settings.changes if change.at < len(self.X)), default=0
        )
        return np.median(errors[-max(3, np.sum(path.steps > changed)) :])

    @property
    def each_holds_a_source(self):
        """Without the noise, which no unmixing removes."""
        S = self.scene.sources
        outputs = S @ (self.B @ self.scene.mixing_at(-1)).T
        r = np.abs(np.corrcoef(outputs.T, S.T)[: len(self.B), len(self.B) :])
        return len(set(r.argmax(axis=1))) == len(self.B) and r.max(axis=1).min() > 0.85

    @cached_property
    def medians(self):
        trials = range(self.view.settings.trials)
        return {
            self.view.registry[name].title: np.median(
                [Facts(self.view, trial, name).error for trial in trials]
            )
            for name in self.view.methods
        }

    def left_of(self, names):
        """In dB: what stays of some sources once the outputs most like them are taken out."""
        mixing, sources = (
            self.scene.mixing_at(-1),
            [int(digit) - 1 for digit in re.findall(r"\d", names.translate(str.maketrans("₁₂₃₄", "1234")))],
        )
        outputs = np.abs(self.B @ mixing)[:, sources].argmax(axis=0)
        left = mixing[:, sources] - self.model.mixing_[:, outputs] @ self.B[outputs] @ mixing[:, sources]
        return 20 * np.log10(np.linalg.norm(left) / np.linalg.norm(mixing[:, sources]) + 1e-6)


facts = Facts


def titles(names):
    return re.split(", | and ", names)


def is_least(f, names, error):
    least = min(f.medians.values())
    return near(error, least, 1e-3) and all(f.medians[name] < least + 1e-6 for name in titles(names))


CLAIMS = [
    (rf"Converged by \w+ {N}", lambda f, n: n == f.steps and f.model.status_.state == "converged"),
    (
        rf"Not converged: (still moving|oscillating) at \w+ {N}",
        lambda f, state, n: n == f.steps and f.model.status_.state == state,
    ),
    (
        r"the sources are separated|you have separated the sources",
        lambda f: f.error < 0.05 and f.each_holds_a_source,
    ),
    ("and the outputs are a little mixed", lambda f: 0.05 <= f.error < 0.15),
    ("and the outputs are mixed", lambda f: f.error >= 0.15),
    (
        rf"No method separates the sources(?: in the median trial)?\. Nearest: (.*?) \(Amari index {N}\)",
        lambda f, names, error: error >= 0.05 and is_least(f, names, error),
    ),
    (rf"Follows most closely(?: in the median trial)?: (.*?) \(median Amari index {N}\)", is_least),
    (r"No method follows the mixture(?: in the median trial)?", lambda f: min(f.medians.values()) >= 0.1),
    (r"Every method diverges(?: in the median trial)?", lambda f: min(f.medians.values()) == np.inf),
    (r"Diverged(?: at times)?: (.*?)\.", lambda f, names: all(map(f.diverges, titles(names)))),
    (rf"Most accurate(?: in the median trial)?: (.*?) \(Amari index {N}\)", is_least),
    (
        r"Quickest to separate: (.*?)\.",
        lambda f, names: all(f.medians[name] < 0.05 for name in titles(names)),
    ),
    (
        r"Not separated: (.*?)\.",
        lambda f, names: titles(names) == [name for name, error in f.medians.items() if error >= 0.05],
    ),
    (
        rf"Tracking( poorly)?, with a median Amari index of {N}(?: since the last live change)?",
        lambda f, poorly, error: near(error, f.error, 1e-3) and bool(poorly) == (f.error >= 0.1),
    ),
    (rf"(?:Amari index|the index is|the median is) {N}", lambda f, error: near(error, f.error, 1e-3)),
    (
        r"Judged by (.*?), some outputs are too alike(?:, so this may be chance)?",
        lambda f, statistic: not f.model.status_.identifiable,
    ),
    (
        rf"At {N}° the contrast is {N} % of its peak",
        lambda f, angle, share: near(angle, f.view.settings.angle, 1) and 0 <= share <= 100,
    ),
    (
        "but it is nearly flat: the outputs are close to Gaussian at every angle",
        lambda f: all(
            abs(np.mean(np.abs(y) ** 4) / np.mean(np.abs(y) ** 2) ** 2 - 3 + np.iscomplexobj(y)) < 1
            for y in f.B @ (f.X - f.X.mean(axis=0)).T
        ),
    ),
    (
        rf"Nothing is removed, so the channels are unchanged\. Click one of the {N} components",
        lambda f, count: count == len(f.B) and not f.view.settings.removed,
    ),
    ("Turn towards a peak, or let FastICA climb", always),
    (
        rf"Without (.*?), what is left of the source \(.*?\) in the channels is at {N} dB",
        lambda f, names, level: near(level, f.left_of(names), 1),
    ),
]


def differ(one, other):
    stopped = [each.model.status_.state != "converged" for each in (one, other)]
    return max(one.error, other.error) > 1.9 * min(one.error, other.error) or stopped == [True, False]


def is_good(f):
    return f.error < (0.1 if f.view.name == "blocks" else 0.05)


def is_flawless(f):
    return is_good(f) and f.model.status_.state != "oscillating"
