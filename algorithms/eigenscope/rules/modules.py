"""Running a file of rules as a module that can import its neighbours."""

import importlib
import sys
import threading
from pathlib import Path
from types import ModuleType

NAME = "eigenscope_rules"
_RUNNING = threading.RLock()


def run_file(file: Path) -> None:
    """It and the neighbours that it imports are in `sys.modules` only meanwhile.

    So each load reads them afresh, two folders may each have a `helper.py`, and cloudpickle sends them to
    workers by value, as it does whatever cannot be found by name.
    """
    module, folder = ModuleType(NAME), str(file.parent)
    module.__file__ = str(file)
    with _RUNNING:
        before, wrote_none = dict(sys.modules), sys.dont_write_bytecode
        # A cached .pyc can miss a save within the same second.
        sys.modules[NAME], sys.dont_write_bytecode = module, True
        sys.path.append(folder)  # last, so that a neighbour called signal.py breaks no library
        importlib.invalidate_caches()
        try:
            exec(compile(file.read_bytes(), file, "exec", dont_inherit=True), vars(module))
        finally:
            for name in [name for name in {*sys.modules} - {*before} if _is_in(file.parent, name)]:
                del sys.modules[name]
            sys.path.remove(folder)
            sys.dont_write_bytecode = wrote_none
            if NAME in before:  # one file of rules loaded another
                sys.modules[NAME] = before[NAME]
            else:
                del sys.modules[NAME]


def _is_in(folder: Path, name: str) -> bool:
    top = name.partition(".")[0]
    spec = getattr(sys.modules.get(top), "__spec__", None)
    places = (spec.submodule_search_locations or [spec.origin]) if spec else []
    return any(place in (str(folder / top), str(folder / f"{top}.py")) for place in places)
