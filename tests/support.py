import os

import pytest


def unavailable(reason):
    """Skip for want of a browser or a recording, unless this run promised to have them."""
    if os.environ.get("EIGENSCOPE_NO_SKIPS"):
        pytest.fail(reason)
    pytest.skip(reason)
