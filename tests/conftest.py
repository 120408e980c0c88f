import gc
import os
from pathlib import Path

import pytest

from support import unavailable

# Importing and compiling make millions of objects that last, and the collector would go through them again and again.
gc.set_threshold(100_000, 20, 20)


def pytest_collection_finish():
    gc.freeze()


@pytest.fixture(scope="session")
def recordings():
    """The folder of public recordings."""
    folder = os.environ.get("EIGENSCOPE_DATA")
    if not folder or not Path(folder).is_dir():
        unavailable("no real recordings: point EIGENSCOPE_DATA at a folder of them")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def user_files(recordings):
    """Files as people bring them, kept beside the recordings."""
    folder = recordings.parent / "user-files"
    if not folder.is_dir():
        unavailable("no folder named user-files beside EIGENSCOPE_DATA")
    return folder
