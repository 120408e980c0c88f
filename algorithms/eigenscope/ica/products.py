"""The product of two short, wide matrices, where much of a pass over the samples goes."""

import numpy as np

from eigenscope.arrays import Array
from eigenscope.compiled import kernel

# With this few rows BLAS spends longer repacking its operands than multiplying them.
FEW_ROWS = 32


def inner_products(left: Array, right: Array) -> Array:
    """left @ right^H, for contiguous (rows, samples) signals."""
    if len(right) > FEW_ROWS or right.dtype.kind == "c":
        return left @ right.conj().T
    products = np.empty((len(left), len(right)))
    _fill_real_products(products, left, right, left is right)
    return products


@kernel
def _fill_real_products(products: Array, left: Array, right: Array, is_symmetric: bool) -> None:
    """Two rows by two, so that each value read serves twice. An odd last row is paired with itself."""
    for i in range(0, len(left), 2):
        for j in range(i if is_symmetric else 0, len(right), 2):
            p, q = min(i + 1, len(left) - 1), min(j + 1, len(right) - 1)
            a, b, c, d = left[i], left[p], right[j], right[q]
            ac = ad = bc = bd = left.dtype.type(0)
            for t in range(len(a)):
                ac += a[t] * c[t]
                ad += a[t] * d[t]
                bc += b[t] * c[t]
                bd += b[t] * d[t]
            products[i, j], products[i, q], products[p, j], products[p, q] = ac, ad, bc, bd
            if is_symmetric:
                products[j, i], products[q, i], products[j, p], products[q, p] = ac, ad, bc, bd
