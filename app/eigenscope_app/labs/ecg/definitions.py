"""How what the lab plots is defined."""

from eigenscope_app.core.outcome import Definition

DEFINITIONS = [
    Definition(
        "Periodicity",
        r"\lambda_1(\tau) = \max_w \dfrac{w^\top R_\tau w}{w^\top R_0 w}",
        "The highest autocorrelation that any combination of leads has at the lag τ, over the whole "
        "recording.",
        "hand rivals",
    ),
    Definition(
        "Height of the beats",
        "",
        "The output's median swing within 50 ms of a heart's beats, over its swing midway between them. From "
        "2 on, the beats are clear.",
        "hand rivals",
    ),
    Definition(
        "The monitor's fetal trace",
        "",
        "It does not come from the rule above. The monitor runs the stages of the Automatic view on the "
        "latest seconds, and that view's panel gives their model and cost.",
        "stream",
    ),
    Definition(
        "Heart rate",
        r"\dfrac{60}{b_j - b_{j-1}}",
        "In beats a minute, from the times b of two beats in seconds. A pause breaks the line."
        " On a stream, the interval is the median of the last four.",
        "automatic stages stream",
    ),
    Definition(
        "F1",
        r"\dfrac{2\,\text{matched}}{\text{found} + \text{reference}}",
        "A beat is matched if it is within 50 ms of a reference beat. The reference scores the method, and "
        "never steers it.",
        "automatic stages stream",
    ),
    Definition(
        "Beat over scatter",
        r"10 \log_{10} \dfrac{\sum_k \bar s_k^2}{\sum_k \sigma_k^2}",
        "The power of the averaged fetal beat, over that of the single beats' scatter σ about it.",
        "automatic stages",
    ),
]
