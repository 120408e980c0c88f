import itertools
from functools import cached_property

import numpy as np

from claims.common import NUMBER as N
from claims.common import Stream, always, median, near, status_claims
from eigenscope_data.scenes import uses
from eigenscope_data.scenes.covariances import EXAMPLE_2, with_spectrum


def true_covariance(view):
    """As the run ends, but for a turning."""
    last = view.last
    if view.name == "geometry" or last.scene == "example-1":
        n = int(last.space) if view.name == "geometry" else last.n
        return last.ar ** np.abs(np.subtract.outer(range(n), range(n))) / (1 - last.ar**2)
    return EXAMPLE_2 if last.scene == "example-2" else with_spectrum([*map(float, last.spectrum.split(","))])


def eigenvectors(view):
    """Values and rows, from the end that is sought."""
    values, vectors = np.linalg.eigh(true_covariance(view))
    order = -1 if getattr(view.registry[view.method], "family", "") == "principal" else 1
    return values[::order], vectors.T[::order]


def numerical_rates(view):
    """From central differences on the rule's text as NumPy reads it, at the steadier of its fixed points."""
    R, model = true_covariance(view), view.registry[view.method](**view.taken_by(view.method, view.last))
    d = np.array(getattr(model, "weights", None) or np.ones(model.size))
    names = {
        "R": R,
        "D": np.diag(d),
        "I": np.eye(len(d)),
        "power": np.trace(R),
        "orth": lambda W: np.linalg.qr(W)[0],
    }
    names |= {"inv": np.linalg.inv, "triu": np.triu, "diag": np.diag, **model.get_params(), "eta": 1.0}

    def rule(W):
        return eval(model.update_text, {**names, "W": W, "w": W[:, 0]}).reshape(W.shape) - W

    def rates(order):
        W = eigenvectors(view)[1][order].T / np.sqrt(d)
        nudges = 1e-6 * np.eye(W.size).reshape(-1, *W.shape)
        found = np.linalg.eigvals([(rule(W + h) - rule(W - h)).ravel() / 2e-6 for h in nudges])
        return found[np.abs(found) > 1e-6 * np.abs(found).max()]

    order = np.argsort(np.argsort(d, kind="stable"))
    return min(rates(order), rates(len(d) - 1 - order), key=lambda found: np.sum(found.real > 0))


def numerical_limit(view):
    if view.method == "sequential":  # each unit follows Möller's rule on what is left
        return view.step_limit(view.method)
    rates = numerical_rates(view)
    return np.min(-2 * rates.real / np.abs(rates) ** 2)


def changes_by(f, fate, percent):
    """A rule with no text, or no step, has only the library's own tests of the linearisation."""
    if not f.model.update_text or "eta" not in f.model.param:
        return True
    change = np.abs(1 + f.model.eta * numerical_rates(f.view)) - 1
    return np.isclose(change.max(), percent / 100 * (1 if "an error grows" in fate else -1), 0.02, 1e-7)


class Facts(Stream):
    def __init__(self, view, trial, method=None):
        self.view, self.trial, self.method = view, trial, method or view.method
        if view.name in ("fit", "spectrum"):
            super().__init__(view.plan(self.method, view.problem(trial)))
        else:
            super().__init__(
                view._plan(trial) if view.name == "geometry" else view.trial_plan(self.method, trial)
            )

    @cached_property
    def has_subspace_only(self):
        weights, several = getattr(self.model, "weights", None), self.path.shape[1] > 1
        return (
            len(set(weights)) < len(weights)
            if weights
            else several and self.method in ("douglas", "moller-subspace", "past")
        )

    @cached_property
    def lowest(self):
        if self.diverged:
            return np.nan
        view, W = self.view, self.path[-1] / np.linalg.norm(self.path[-1], axis=1, keepdims=True)
        values, U = eigenvectors(view)
        way = 1 if values[0] <= values[-1] else -1
        angle = way * (
            0
            if view.name == "geometry"
            else {"rotating": np.pi, "jumping": np.pi / 3}.get(view.last.scene, 0)
        )
        U[0] = np.cos(angle) * U[0] + np.sin(angle) * U[-1] if len(W) < len(U) or not angle else U[0]
        if angle and len(W) == len(U):
            U[[0, -1]] = (
                np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]]) @ U[[0, -1]]
            )
        values, rows = way * values.round(9), range(len(W))
        if self.has_subspace_only:
            return np.linalg.norm(W @ U[values <= values[len(W) - 1]].T, axis=1).min()
        cosines = np.sqrt((W @ U.T) ** 2 @ np.equal.outer(values, values[: len(W)]))
        order = max(itertools.permutations(rows), key=lambda order: cosines[rows, order].sum())
        if hasattr(self.model, "weights") and view.name != "race":
            printed = view.name == "curves" and view.last.printed_order
            order = rows if printed else np.argsort(np.argsort(self.model.weights))
        return cosines[rows, order].min()

    @property
    def smallest_gap(self):
        values = np.sort(eigenvectors(self.view)[0][: self.path.shape[1] + 1])
        return np.min(1 - values[:-1] / values[1:])

    @property
    def has_faded(self):
        return (
            not self.diverged
            and (np.linalg.norm(self.path[-1], axis=1) < 0.1 * self.model.resting_norms).any()
        )

    @property
    def is_unstable(self):
        return self.diverged or self.model.status_.state == "oscillating"

    @property
    def arrived(self):
        return self.lowest > 0.99 and not self.is_unstable and not self.has_faded

    @cached_property
    def others(self):
        trials = range(self.view.settings.trials)
        return {name: [Facts(self.view, trial, name) for trial in trials] for name in self.view.methods}

    def counts(self, method, states):
        runs = self.others[method]
        said = {state: int(count) for count, state in (words.split(" ", 1) for words in states.split(", "))}
        return sum(said.values()) == len(runs) and said.get("diverged", 0) == sum(
            run.diverged for run in runs
        )

    @property
    def fitted(self):
        """The slope or the radius, by total least squares."""
        w, z = self.path[-1, 0], self.problem.samples
        if len(w) == 2:
            return -w[0] / w[1]
        scale = np.median(np.sum(z[:, :2] ** 2, axis=1) / z[:, 2])
        centre = -w[:2] * scale / (2 * w[2])
        return np.sqrt(abs(centre @ centre + w @ z.mean(axis=0) * scale / w[2]))

    @property
    def ordinary(self):
        z = self.problem.samples
        if z.shape[1] == 2:
            return np.polyfit(*z.T, 1)[0]
        a, b, c = np.linalg.lstsq(np.c_[2 * z[:, :2], np.ones(len(z))], np.sum(z[:, :2] ** 2, axis=1))[0]
        return np.sqrt(c + a * a + b * b)

    @cached_property
    def tone_error(self):
        tones = uses.gliding_tones(self.view.settings.noise, 3000, 8, self.view.settings.seed)[1]
        errors = []
        for step in range(0, 3001, 10):
            W = self.path[step] / np.linalg.norm(self.path[step], axis=1, keepdims=True)
            power = (np.abs(np.fft.rfft(W, 500)) ** 2).sum(axis=0)
            dips = 1 + np.flatnonzero((power[1:-1] < power[:-2]) & (power[1:-1] <= power[2:]))
            errors += [
                *np.abs(np.sort(np.resize(dips[np.argsort(power[dips])], 2)) / 500 - tones[max(step, 1) - 1])
            ]
        return np.median(errors)


facts = Facts


def degrees_off(f, said):
    return near(said, np.degrees(np.arccos(min(f.lowest, 1))), 0.1)


def leads(f, names, among, step):
    """Its median trial is there by that step, and no rival's on the same task is there clearly sooner."""
    titles = {kind.title: name for name, kind in f.view.registry.items()}
    leader = f.others[titles[names.replace(" and ", ", ").split(", ")[0]]]

    def arrived_by(runs, step):
        there = []
        for run in runs:
            path, ends_there = run.path, run.arrived
            if (
                ends_there
                and not run.view.settings.changes
                and run.view.last.scene not in ("rotating", "jumping")
            ):
                run.path = path[: int(min(step, run.total)) + 1]
                vars(run).pop("lowest")
                ends_there, run.path = run.lowest > 0.99, path
                vars(run).pop("lowest")
            there.append(ends_there)
        return np.mean(there)

    return arrived_by(leader, np.ceil(step)) >= 0.5


def none_arrives(f):
    def task(runs):
        return 0 if runs[0].has_subspace_only else runs[0].path.shape[1]

    hardest = [runs for runs in f.others.values() if task(runs) == max(map(task, f.others.values()))]
    return all(median([run.arrived - 1.0 for run in runs], 0) < 0 for runs in hardest)


CLAIMS = [
    *status_claims(),
    (
        r"Near the solution (an error grows by|no error grows, and the slowest to decay loses) ([\d.]+) % a step: .*?\.",
        changes_by,
    ),
    ("Near the solution no error grows or decays", lambda f: f.path.shape[1] == f.path.shape[2]),
    ("The length restores itself", lambda f: f.method not in ("oja", "ojan", "peng")),
    (
        "The length does not restore itself",
        lambda f: (
            f.method in ("oja", "ojan", "peng", "douglas", "mdouglas", "sequential")
            or np.abs(1 + f.model.eta * numerical_rates(f.view)).max() > 1
        ),
    ),
    (
        rf"{N} of {N} trials end with cosines over 0\.99 \((.*?)\)\.(?: Trial \d+:)?",
        lambda f, k, n, states: (
            k == sum(run.arrived for run in f.others[f.method]) and f.counts(f.method, states)
        ),
    ),
    (rf"[Tt]he lowest cosine ends at {N}", lambda f, c: near(c, f.lowest, 1e-4)),
    (
        rf"Only the (?:minor|principal) subspace is identified: the lowest cosine with it is {N}",
        lambda f, c: f.has_subspace_only and f.lowest > 0.99 and near(c, f.lowest, 1e-4),
    ),
    (
        rf"The (?:minor|principal) subspace is not reached: the lowest cosine with it is {N}",
        lambda f, c: f.has_subspace_only and f.lowest <= 0.99 and near(c, f.lowest, 1e-4),
    ),
    (
        "No rest was found for the rule's weights and state together, so it is not linearised",
        # P fades for ever with no forgetting, and winds up with a memory shorter than the dimension.
        lambda f: f.method == "past" and not 1e-3 <= 1 - f.model.beta < 0.5 / f.path.shape[2],
    ),
    (
        "The rule's mean step depends on more than the covariance, so it is not linearised",
        lambda f: f.method == "past",
    ),
    (
        "That is for the mean step, and the noise of single samples can upset a far shorter one",
        lambda f: f.method == "past" or f.model.covariance == "sample",
    ),
    ("the length of w is fading to zero", lambda f: f.has_faded),
    ("Two eigenvalues are equal, so either's direction counts", lambda f: f.smallest_gap < 1e-6),
    (
        rf"Two of the true eigenvalues differ by only {N} %",
        lambda f, gap: abs(gap / f.smallest_gap - 100) < 6,
    ),
    ("The tones are not followed closely", lambda f: f.tone_error > 0.009),
    (
        rf"w rolls down the Rayleigh quotient to the short axis of the cloud, "
        rf"and ends {N}° from it",
        lambda f, a: f.arrived and degrees_off(f, a),
    ),
    (
        rf"The two vectors turn onto u₁ and u₂, and end within {N}° of them",
        lambda f, a: f.arrived and not f.has_subspace_only and degrees_off(f, a),
    ),
    (
        rf"With equal weights both vectors end within {N}° of the minor plane",
        lambda f, a: f.arrived and f.has_subspace_only and degrees_off(f, a),
    ),
    (
        rf"(?:w does|The two vectors do) not get to .*? ends {N}° away",
        lambda f, a: not f.arrived and degrees_off(f, a),
    ),
    (
        "Grey is the same run with equal weights|Any right-angled pair in it will do|"
        "Tones are orthogonal to the minor subspace",
        always,
    ),
    (
        rf"The true (slope|radius) is {N}",
        lambda f, name, true: true == (uses.SLOPE if name == "slope" else uses.RADIUS),
    ),
    (
        rf"(?:Total least squares, from the minor component, gives|the slope is|the radius is) {N}",
        lambda f, value: np.isclose(value, f.fitted, 1e-3, 0.006),
    ),
    (
        rf"ordinary least squares, which blames one coordinate, gives {N}",
        lambda f, value: near(value, f.ordinary, 0.01),
    ),
    (
        rf"(?:In the median, )?the peaks miss them by {N}",
        lambda f, error: np.isclose(error, f.tone_error, 0.1, 5e-4),
    ),
    (
        rf"^(.*?) (?:is|are) the first( seeking .*?)? to keep all cosines over 0\.99, "
        rf"from step {N}(?: in the median trial)?",
        leads,
    ),
    (
        r"No method(?: seeking .*?)? ends stable with all its cosines over 0\.99(?: in the median trial)?",
        none_arrives,
    ),
    (
        rf"{N} of {N} runs diverged or oscillate",
        lambda f, k, n: (
            k
            == sum(
                run.diverged or (run.is_unstable and run.swing > 1e-4)
                for runs in f.others.values()
                for run in runs
            )
        ),
    ),
]


def distance(f):
    if f.view.name == "fit":
        return abs(f.fitted - (uses.SLOPE if f.path.shape[-1] == 2 else uses.RADIUS))
    return f.tone_error if f.view.name == "spectrum" else 1 if f.has_faded else 1 - f.lowest


def differ(one, other):
    if one.is_unstable or other.is_unstable:
        return one.is_unstable != other.is_unstable
    return max(distance(one), distance(other)) > 1.8 * min(distance(one), distance(other))


def is_good(f):
    if f.view.name in ("fit", "spectrum"):
        return not f.is_unstable and distance(f) < (0.011 if f.view.name == "spectrum" else 0.15)
    return all(run.arrived for run in f.others[f.method]) if f.view.name == "curves" else f.arrived


def is_flawless(f):
    return f.view.name not in ("fit", "spectrum") and f.arrived
