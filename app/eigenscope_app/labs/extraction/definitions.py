"""How what the lab plots is defined."""

from eigenscope_app.core.outcome import Definition

DEFINITIONS = [
    Definition(
        "Interference-to-signal ratio (ISR)",
        r"10 \log_{10} \dfrac{\frac{1}{n-1}\sum_{j \ne k} g_j^2}{g_k^2},\quad g = A^\top w",
        "The mean power of the other sources in the output, over that of the wanted source k, among n. Lower "
        "is better. It leaves the noise out.",
        "watch race success lags turn stream",
    ),
    Definition(
        "Mark of success",
        r"-(5 + 0.75\,\mathrm{SNR})\ \text{dB}",
        "The paper's mark for the ISR. A run whose output is only noise fails, whatever its ISR.",
        "watch race success lags",
    ),
    Definition(
        "Success rate",
        "",
        "The share of trials whose ISR is under the mark, and whose output is not only noise.",
        "race success",
    ),
    Definition(
        "Lead of the top source",
        r"\rho_1(\tau) - \rho_2(\tau)",
        "The highest of the sources' autocorrelations ρ at the lag τ, less the second highest. Under the "
        "dashed line, there are too few samples to tell the two apart.",
        "lags",
    ),
    Definition(
        "Signal to interference and noise (SINR)",
        r"10 \log_{10} \dfrac{p}{1 - p}",
        "p is the wanted source's share of the output's power. Higher is better.",
        "race success",
    ),
    Definition(
        "Fit error",
        r"10 \log_{10} \left\| \dfrac{w w^\top}{w^\top w} - \dfrac{v v^\top}{v^\top v} \right\|_F",
        "The distance of w from v, the leading generalised eigenvector of the lagged and the plain "
        "covariance. On a recording, v is the batch solution, and both are taken on whitened channels.",
        "watch race lags turn landscapes",
    ),
    Definition(
        "Cost J",
        r"w^\top R_0 w - \log (w^\top R_\tau w)",
        "Its least value is 1 − log λ₁. For a rule that leaves the length of w free, the output is first "
        "scaled to variance 1.",
        "watch turn landscapes",
    ),
    Definition(
        "Autocorrelation",
        r"\dfrac{w^\top R_\tau w}{w^\top R_0 w}",
        "How like the output is to itself τ samples earlier. Its highest value over all w is λ₁, the "
        "periodicity.",
        "watch race lags turn landscapes stream",
    ),
]
