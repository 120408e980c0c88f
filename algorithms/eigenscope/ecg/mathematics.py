"""The declaration of `fetal_ecg`, whose stages stand in the place of an update."""

from eigenscope.mathematics import Declaration, Statement

FETAL_ECG = Declaration(
    Statement(
        r"x_t = m_t + \textstyle\sum_j s_{t - b_j} + \nu_t,\quad e_t = x_t - \hat m_t",
        "The leads hold the mother's ECG, one small fetal complex at each fetal beat, and noise. Her ECG is "
        "estimated from her own beats and subtracted.",
    ),
    Statement(
        r"\textstyle\sum_j \sum_k \big(s_k^\top C^{-1} e_{b_j + k} - \frac{1}{2}\,s_k^\top C^{-1} s_k\big) - P(b)",
        "The train of beats is chosen to make this greatest: the evidence of a matched filter at each beat, less "
        "a penalty for an unsteady rhythm. In use, the evidence is scaled to the noise between the beats and "
        "capped, so that no beat counts as certain. The complex and the beats are estimated by turns, and later "
        "checks may still reject the train.",
    ),
    "This project's own method. Its last stage follows the idea of periodic component analysis, Sameni et "
    "al., 2008.",
    {
        "x": "One sample of all leads, after filtering.",
        "m": "The mother's ECG on each lead.",
        r"\hat m": "Its estimate: her average beat, with each beat's own change of shape.",
        "s": "The fetal complex on each lead, which is learnt from the beats.",
        "b": "The times of the fetal beats.",
        "j": "Counts the beats.",
        r"\nu": "Noise, such as that of muscles.",
        "e": "What is left without the mother. It is whitened before the matched filter.",
        "k": "Counts the samples within a complex.",
        "C": "The covariance of what is left, near the beat. A noisy lead counts for less.",
        "P": "The penalty for an unusual rate and for each change of interval.",
    },
).completed()
