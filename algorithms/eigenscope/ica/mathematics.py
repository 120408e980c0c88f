"""What the declarations of the separating methods share."""

from eigenscope.mathematics import MIXTURE, Declaration, Statement

CHAPTER = (
    "a chapter on blind separation in “Numerical Methods, Parallel Computing and Information Technologies”, "
    "edited by Vl. V. Voevodin (in Russian)"
)
JACOBI = f"The matrices are those of {CHAPTER}. The rotations use the angles of Cardoso and Souloumiac."
PENCIL = f"Two matrices are diagonalised at once as in {CHAPTER}."
CONTRAST = r"E\big[G(|w^* z|^2)\big],\quad \lVert w \rVert = 1"

FAMILY = Declaration(
    model=Statement(
        r"x = A\,s,\quad z = V x,\quad y = W z",
        "The channels mix independent sources. After whitening only a rotation is left to find, and the order "
        "and scale of the sources stay unknown.",
    ),
    symbols={
        **MIXTURE,
        "y": "The outputs: the estimates of the sources.",
        "W": "The unmixing matrix, with one row for each output.",
        "w": "The weights of one output: w* is a row of W.",
        "G": ("The contrast function. With “auto”, each output takes the one that suits it.", "contrast"),
        r"\tau": ("The lag, in samples.", "tau"),
        r"\lambda": "An eigenvalue.",
        r"\operatorname{off}": "The sum of the squared sizes of the entries off the diagonal.",
        r"\operatorname{cum}": "The fourth-order cumulant, which is zero for Gaussian signals.",
        **dict.fromkeys("ijklmn", "Counts the whitened signals."),
    },
)
