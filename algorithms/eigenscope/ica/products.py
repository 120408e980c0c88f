"""The product of two short, wide matrices, where most of the time on a few channels goes."""

from eigenscope.arrays import Array
from eigenscope.compiled import kernel

# With this few rows BLAS spends longer repacking its operands than multiplying them.
FEW_ROWS = 15


def add_inner_products(total: Array, left: Array, right: Array) -> None:
    """total += left @ right^H, for contiguous (k, samples) signals."""
    if len(right) <= FEW_ROWS and right.dtype.kind == "f":
        _add_real_products(total, left, right, left is right)
    else:
        total += left @ right.conj().T


@kernel
def _add_real_products(total: Array, left: Array, right: Array, is_symmetric: bool) -> None:
    for i in range(len(left)):
        for j in range(i if is_symmetric else 0, len(right)):
            a, b, product = left[i], right[j], left.dtype.type(0)
            for t in range(len(a)):
                product += a[t] * b[t]
            total[i, j] += product
            if is_symmetric:
                total[j, i] = total[i, j]
