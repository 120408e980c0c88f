"""What the declarations of the minor component rules share."""

from eigenscope.mathematics import Declaration, Statement

EIGENVECTORS = r"R = E[x\,x^\top] = U \Lambda\, U^\top"
QUOTIENT = r"\dfrac{w^\top\! R\,w}{w^\top w}"
SUBSPACE_POWER = r"\operatorname{tr}\big[(W^\top W)^{-1}\, W^\top\! R\,W\big]"

PAPER = "“Multiple Minor Components Extraction in Parallel Based on Möller Algorithm”"
ONLY_CITED = (
    f"Reconstructed: {PAPER} cites the rule without printing it, so it may differ from the published form."
)

FAMILY = Declaration(
    model=Statement(
        EIGENVECTORS,
        "The minor components are the eigenvectors with the smallest eigenvalues: the directions in which the "
        "samples vary least.",
    ),
    symbols={
        "R": ("The covariance of the channels: exact, or estimated from the samples so far.", "covariance"),
        "U": "The eigenvectors of R, one a column.",
        r"\Lambda": "The eigenvalues of R on a diagonal: the variance along each eigenvector.",
        "w": "The weights: one number for each channel.",
        "W": "The weights: one column for each component.",
        "D": ("A diagonal matrix. Unequal entries give each column an eigenvector of its own.", "weights"),
    },
)


def quotient(words: str) -> Statement:
    return Statement(QUOTIENT, f"The variance along w, which is least at the first minor component. {words}")


def subspace_power(words: str) -> Statement:
    return Statement(
        SUBSPACE_POWER, f"The variance within the span of W, which is least on the minor subspace. {words}"
    )
