"""What the declarations of the extraction rules share."""

from eigenscope.mathematics import MIXTURE, Declaration, Glossary, Statement

PAPER = "Zhang, Lou and Feng, “Adaptive Quasi-Newton Algorithm for Source Extraction via CCA Approach”, 2013"
COVARIANCES = r"R_0 = E[x_t\,x_t^\top],\quad R_\tau = E[x_t\,x_{t-\tau}^\top]"
MIXED = "The channels mix uncorrelated sources, which differ in how like their own past they are."

FAMILY = Declaration(
    model=Statement(
        rf"x_t = A\,s_t,\quad y_t = w^\top x_t,\quad {COVARIANCES}",
        f"{MIXED} One filter draws out one source.",
    ),
    symbols={
        **MIXTURE,
        "w": "The filter: one weight for each channel.",
        "y": "The output: the estimate of one source.",
        r"\tau": ("The lag, in samples.", "tau"),
        "R_0": "The covariance of the channels.",
        r"R_\tau": "The covariance of the channels with themselves τ samples earlier.",
        "J": "The cost.",
    },
)
WHITENED = Statement(
    r"x_t = A\,s_t,\quad z_t = V x_t,\quad y_t = w^\top z_t",
    f"{MIXED} After whitening, any filter of length 1 gives an output of variance 1.",
)
PREDICTION: Glossary = {
    "b": ("The predictor: one coefficient for each delay.", "predictor"),
    "p": "Counts the delays τ, 2τ and so on.",
    "e": "The prediction error: the part of the output that its past does not predict.",
    r"\hat x": "The sample, less its prediction from the past.",
    r"\hat z": "The whitened sample, less its prediction from the past.",
    r"\mu": ("The step size, which decays from this first value.", "mu"),
    r"\sigma_y": "The running mean of y².",
}


def log_cost(words: str) -> Statement:
    return Statement(
        r"J = w^\top R_0 w - \log w^\top R_\tau w",
        f"J is least for the output of variance 1 that has the highest autocorrelation at lag τ. {words}",
    )


def reconstructed_from(original: str) -> str:
    return f"Reconstructed from {PAPER}, who cite {original}. It may differ from the published form."
