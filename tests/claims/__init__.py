"""Checks every claim of the page's sentence against oracles that share no code with its verdicts.

    PYTHONPATH=tests python -m claims 2000 [SEED]

Each lab has a table of claims: a pattern, and a test on facts that NumPy works out afresh from the true sources or
from `eigh`. A sentence must be used up by the table, so new wording cannot go unchecked.
"""

import re
import warnings

import numpy as np

from claims import ecg, extraction, ica, minor
from eigenscope_app.labs import LABS
from eigenscope_app.web.controls import describe
from eigenscope_app.web.session import Session
from stirring import random_value

ORACLES = {"minor": minor, "extraction": extraction, "ica": ica, "ecg": ecg}
VIEWS = [(name, view.name) for name, lab in LABS.items() for view in lab.views if not view.is_endless]
# Larger values would only make the same claims more slowly.
MOST = {"trials": 5, "sweep_trials": 2, "steps": 20_000, "samples": 12_000, "sources": 10, "sensors": 12}
SLOW_VIEWS = {("minor", "map"), ("ecg", "stages"), ("ecg", "automatic")}


def draws(count, seed):
    """Each view in turn, with a few of its controls moved, some of them live."""
    rng = np.random.default_rng(seed)
    views = [view for round in range(4) for view in VIEWS if not round or view not in SLOW_VIEWS]
    for index in range(count):
        name, view = views[index % len(views)]
        lab = LABS[name]
        session = Session(lab, lab.settings(view=view, seed=int(rng.integers(100))))
        if view == "success":
            session.set({"sweep_trials": 2})
        for _ in range(rng.integers(1, 6)):
            offered = [spec["name"] for spec in describe(session.view) if not spec["reason"]][1:]
            live = [
                each for each in offered if session.view.is_live and session.settings.can_change_live(each)
            ]
            is_live = live and rng.random() < 0.3
            control = rng.choice(live if is_live else offered)
            value = random_value(session.settings.controls[control], rng)
            problem = session.view.problem()
            at = round(rng.uniform(0.05, 0.95) * len(problem) / (problem.rate or 1))
            session.set(
                {str(control): min(value, MOST[control]) if control in MOST else value},
                at if is_live else None,
            )
        yield lab, session.settings


def false_claims(lab, settings):
    """None if the settings are refused."""
    view, oracle = lab.view(settings), ORACLES[lab.name]
    with warnings.catch_warnings(action="ignore"):
        try:
            picture = view.picture()
        except ValueError:
            return None
        sentence, faults = picture.sentence.replace("−", "-"), []
        trial = int(named[1]) - 1 if (named := re.search(r"Trial (\d+):", sentence)) else 0
        outcome = view.result.first[trial] if named else picture.outcome
        facts = oracle.facts(view, trial)
        if outcome and outcome.cause and (words := outcome.cause.words.replace("−", "-")) in sentence:
            # The cause must be the only thing that its rerun lacks, and the rerun must really end as is said.
            rerun, sentence = outcome.cause.rerun, sentence.replace(words, "")
            facts_without = oracle.facts(rerun, trial)
            faults += _unmet(words, [*_moves(view, rerun), *oracle.CLAIMS], facts_without)
            if not oracle.differ(facts, facts_without):
                faults.append("the cause makes no difference")
        faults += _unmet(sentence, oracle.CLAIMS, facts)
        if picture.tone == "good" and not oracle.is_good(facts):
            faults.append("it is green")
        if picture.tone == "bad" and oracle.is_flawless(facts) and "There is no component" not in sentence:
            faults.append("it is red")
    return [f"{fault}, in: {picture.sentence}" for fault in faults]


def _moves(view, rerun):
    """What a cause may say before its rerun's ending. Each number after the colon must be one that was moved."""
    moved = [new for name, new in rerun.settings.values().items() if new != getattr(view.last, name)]
    moved += [getattr(rerun.settings, name) for name in {change.name for change in view.settings.changes}]
    moved += [getattr(rerun.settings, "block_length", 0) * getattr(rerun.settings, "n_blocks", 0)]
    differs = rerun.key != view.key and (rerun.fixed or rerun.settings.key != view.settings.key)

    def is_true(facts, blame, how):
        limit = re.search(r"limit ([\d.e+-]*\d)", blame)
        said = re.findall(r"(?<!source )-?\d[\d,.]*(?:e-?\d+)?", how)
        return (
            differs
            and all(float(number.replace(",", "").rstrip(".")) in moved for number in said)
            and (not limit or np.isclose(float(limit[1]), minor.numerical_limit(view), rtol=0.01))
            and ("is above the limit" not in blame or view.last.eta > 0.999 * float(limit[1]))
        )

    endings = "the lowest|it diverges|it oscillates|the slope|the radius|the peaks|source \\d+ comes|the output|it brings"
    return [(rf"^(.*?): (.*?)(?={endings}|the index|the median|it converges)", is_true)]


def _unmet(text, claims, facts):
    faults = []
    for pattern, is_true in claims:
        for match in re.finditer(pattern, text):
            if not is_true(facts, *(_number(group) for group in match.groups())):
                faults.append(f"“{match[0]}” is false")
        text = re.sub(pattern, "", text)
    return faults + ([f"nothing checks “{text.strip()}”"] if re.search(r"\w", text) else [])


def _number(text):
    return float(text.replace(",", "")) if text and re.fullmatch(r"-?\d[\d,]*\.?\d*", text) else text
