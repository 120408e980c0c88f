"""How what the lab plots is defined."""

from eigenscope_app.core.outcome import Definition

DEFINITIONS = [
    Definition(
        "Direction cosine",
        r"\dfrac{|w^\top u|}{\|w\|\,\|u\|}",
        "Between a column w and the true eigenvector u that it should find. 1 is exact. Where only a subspace"
        " is identified, u is the nearest direction in it. On a recording, the truth is the covariance of all"
        " of it. On a real stream, it is the running covariance.",
        "curves race modes map stream",
    ),
    Definition(
        "Error of the worst column",
        r"1 - \min_j \dfrac{|w_j^\top u_j|}{\|w_j\|\,\|u_j\|}",
        "One less the lowest direction cosine among the columns j. 0 is exact.",
        "race",
    ),
    Definition(
        "Length",
        r"\|w\| = \sqrt{w^\top w}",
        "Of each column. A race shows the columns' mean length over its resting value.",
        "curves race modes map",
    ),
    Definition(
        "Eigenvalue, or Rayleigh quotient",
        r"\dfrac{w^\top R\,w}{w^\top w}",
        "The variance along w, on the true R. At an eigenvector it is the eigenvalue.",
        "curves geometry",
    ),
    Definition(
        "Overlap",
        r"\sqrt{\dfrac{1}{r}\sum_j \dfrac{\|U^\top w_j\|^2}{\|w_j\|^2}}",
        "U holds the eigenvectors that the r columns should avoid. 0 is inside the subspace sought.",
        "curves",
    ),
    Definition(
        "Steps to 0.99",
        "",
        "The first recorded step from which every cosine stays over 0.99 until the end.",
        "race map",
    ),
    Definition(
        "Eigenvalues of the step",
        r"f(W_* + \epsilon) \approx W_* + J\,\epsilon",
        "Near its solution, the update f acts on a small error ε as a matrix J. An error along an eigenvector"
        " of J is multiplied by its eigenvalue at each step. The step limit is the η at which the first "
        "leaves the unit circle.",
        "modes map",
    ),
    Definition(
        "Total least squares",
        r"\min_{\|w\| = 1} E\,(w^\top z)^2",
        "z holds the centred coordinates of a point, and for a circle its squared distance too. The minor "
        "component is the normal of the best fit. Ordinary least squares puts all the error in one "
        "coordinate.",
        "fit",
    ),
    Definition(
        "MUSIC spectrum",
        r"\dfrac{1}{\|W^\top e(f)\|^2}",
        "In dB. e(f) is a tone of frequency f. A tone in the data is at right angles to the minor subspace, "
        "so it makes a peak.",
        "spectrum",
    ),
]
