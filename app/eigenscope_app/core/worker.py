"""How a worker process begins. This imports nothing large, so a polite one gives way from its first moment."""

import multiprocessing
import os
import signal
import threading

from eigenscope_app.loading import load


def begin_working(polite: bool) -> None:
    def end_with_parent() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is the parent's to handle
    threading.Thread(target=end_with_parent, daemon=True).start()
    if polite and hasattr(os, "nice"):
        os.nice(15)
    load("eigenscope_app.labs")
