import struct
import zlib

import numpy as np
import pytest
from scipy.io import savemat

from eigenscope_data import read


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("inner", [np.zeros((7, 3), dtype=object), np.zeros((7, 3), dtype=[("a", object)])])
def test_a_nested_array_that_claims_a_huge_shape_is_refused_before_it_is_allocated(
    tmp_path, inner, compressed
):
    savemat(path := tmp_path / "x.mat", {"outer": {"inner": inner}})
    content = path.read_bytes()
    header, body = (
        content[:128],
        content[128:].replace(struct.pack("<ii", 7, 3), struct.pack("<ii", 40_000, 40_000)),
    )
    if compressed:
        body = struct.pack("<II", 15, len(packed := zlib.compress(body))) + packed
    path.write_bytes(header + body)
    with pytest.raises(ValueError, match="claims more than it holds"):
        read(path)
