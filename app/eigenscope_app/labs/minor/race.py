"""Several rules on the same samples and start."""

from typing import Any

from eigenscope_app.core.controls import TRIALS, method_race
from eigenscope_app.core.job import Work
from eigenscope_app.core.outcome import Found, Outcome
from eigenscope_app.core.picture import Axis, Mark, Picture, Plot, Rule, Timeline
from eigenscope_app.core.race import STATUS, Column, Race, Trials, count_of, median_of, race, summed_up
from eigenscope_app.labs.minor.outcome import GOAL_COSINE
from eigenscope_app.labs.minor.rules import END, RACERS
from eigenscope_app.labs.minor.settings import OF_METHODS, RULE, SCENE, SceneView

METHODS = method_race(
    RACERS, ["weighted-moller", "guarded-moller", "inverse-iteration", "mdouglas", "batch-eigh"]
)
FLOOR = 1e-6
ERROR_AXIS, LENGTH_AXIS = (
    Axis("1 − |cos|", FLOOR / 2, 1.5, log=True),
    Axis("‖w‖ over its resting value", 0, 2),
)
PRORATED = f"The time to {GOAL_COSINE} is that of the whole run, prorated by the steps."


def _task(trials: Trials) -> int:
    """How many eigenvectors a rule seeks: none, if only their subspace."""
    return (not trials[0].detail.subspace_only) * len(trials[0].detail.of_weights)


def _milliseconds(outcome: Outcome[Any]) -> float:
    return 1000 * outcome.seconds * outcome.scores["steps"] / outcome.steps[-1]


FINDS = Column(
    "Finds", _task, lambda r, trials: f"{r} eigenvector{'s' * (r > 1)}" if r else "the subspace only"
)
ARRIVED = count_of(f"Stable, over {GOAL_COSINE}", lambda outcome: outcome.found == Found.ANSWER)
STEPS = median_of(f"steps to {GOAL_COSINE}", "steps", missing="never")
TIME = median_of("time, prorated", _milliseconds, 2, " ms")
COLUMNS = [
    FINDS,
    STATUS,
    ARRIVED,
    STEPS,
    TIME,
    median_of("lowest cosine", "cosine", 4, higher_is_better=True),
]


class RuleRace(SceneView):
    name, title = "race", "Race"
    controls = {**SCENE, "trials": TRIALS, "end": END, "methods": METHODS, **RULE, **OF_METHODS}
    order, raced_score = "best", "steps"

    def run(self) -> Work[Race]:
        return race(self.methods, self.settings.trials, self.measure)

    def draw(self, result: Race, playhead: float) -> Picture:
        steps = result.first[0].steps
        errors: list[Mark] = [Rule(y=1 - GOAL_COSINE, text=f"cosine {GOAL_COSINE}", colour="theory")]
        lengths: list[Mark] = [Rule(y=1, colour="theory")]
        for name, trials in result.trials.items():
            worst = [1 - trial.curves["cosines"].min(axis=1) for trial in trials]
            mean = [(trial.curves["norms"] / trial.detail.resting_norms).mean(axis=1) for trial in trials]
            errors += summed_up(
                steps, worst, ERROR_AXIS, self.colours[name], floor=FLOOR, name=self.registry[name].title
            )
            lengths += summed_up(steps, mean, LENGTH_AXIS, self.colours[name], name=self.registry[name].title)
        moving = [name for name, trials in result.trials.items() if not trials[0].detail.rests]
        restless = (
            [f"With no known resting length, {self.titles(moving)} is drawn over its first."]
            if moving
            else []
        )
        across = Axis("step", 0, steps[-1])
        return self.framed(
            result.trials[self.method][0],
            [Plot("Error of the worst column", across, ERROR_AXIS, errors), Plot("Length", across, LENGTH_AXIS, lengths)],
            Timeline(steps[-1]), sentence=_sentence(self, result), tone="neutral", columns=(3, 2), rows=(1,),
            hints=self.hints(), notices=[*self.notices(), *result.notices, PRORATED, *restless],
            table=result.table(COLUMNS, self.registry, self.colours),
        )  # fmt: skip


def _sentence(view: RuleRace, result: Race) -> str:
    # Finding one vector, or only the subspace, is an easier task: compare those that do the hardest.
    hardest = max(result.values(FINDS).values())
    compared = Race({name: trials for name, trials in result.trials.items() if _task(trials) == hardest})
    leaders, steps = compared.best(STEPS)
    among = f" seeking {FINDS.words(hardest, 0)}" * (len(compared.trials) < len(result.trials))
    runs = [trial for trials in result.trials.values() for trial in trials]
    unstable = sum(trial.is_unstable for trial in runs)
    tally = f" {unstable} of {len(runs)} runs diverged or oscillate." if unstable else ""
    typical = " in the median trial" * (len(result.first) > 1)
    if not leaders:
        return f"No method{among} ends stable with all its cosines over {GOAL_COSINE}{typical}.{tally}"
    names = view.titles(leaders) + (" are" if len(leaders) > 1 else " is")
    return f"{names} the first{among} to keep all cosines over {GOAL_COSINE}, from step {steps:,.0f}{typical}.{tally}"
