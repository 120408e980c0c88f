"""How what the lab plots is defined."""

from eigenscope_app.core.outcome import Definition

DEFINITIONS = [
    Definition(
        "Amari index",
        r"\dfrac{1}{2n(n-1)} "
        r"\sum_i \Big( \dfrac{\sum_j p_{ij}}{\max_j p_{ij}} + \dfrac{\sum_j p_{ji}}{\max_j p_{ji}} - 2 \Big)",
        "p holds the gain of each of n sources in each output, with rows scaled to length 1. It is 0 when "
        "each output holds one source, and 1 when it holds all equally. On a recording, the method's own last"
        " answer stands for the sources.",
        "stages waves contrast matrices blocks online race stream",
    ),
    Definition(
        "Kurtosis",
        r"\dfrac{E\,y^4}{(E\,y^2)^2} - 3",
        "Of a real, centred output y. It is 0 for a Gaussian, positive for a spiky signal and negative for a "
        "flat one.",
        "race online rebuild stream",
    ),
    Definition(
        "Contrast",
        r"\sum_i \left| E\,G(|y_i|^2) - E\,G(|\nu|^2) \right|",
        "How far the outputs y are from a Gaussian ν of the same variance, as the function G sees it.",
        "contrast",
    ),
    Definition(
        "Share off the diagonals",
        r"\dfrac{\sum_k \sum_{i \ne j} |m_{kij}|^2}{\sum_k \sum_{i,j} |m_{kij}|^2}",
        "Over the matrices k of the stack, as the outputs see them. 0 means that all are diagonal.",
        "matrices",
    ),
    Definition(
        "The rebuilt channels",
        r"x - \sum_{j\ \text{removed}} a_j\,y_j",
        "Each removed output y is subtracted with its pattern a: its share in each channel.",
        "rebuild",
    ),
]
