"""A Python script that recomputes an experiment."""

import inspect
import pprint
import textwrap
from pathlib import Path

from eigenscope_app.web.session import Session

SCRIPT = '''"""Recomputes an Eigenscope experiment, and writes its curves to {name}-curves.csv."""

from pathlib import Path

{imports}from eigenscope_app import curves_csv, print_in_any_encoding, recompute
{rules}
EXPERIMENT = {experiment}
FILE = {file!r}  # where the recording is, if it was your own

picture = recompute(EXPERIMENT, FILE)
print_in_any_encoding()
print(picture.sentence)
Path("{name}-curves.csv").write_bytes(curves_csv(picture).encode())
'''


def script_of(session: Session, name: str) -> str:
    stored = session.experiment()
    document = pprint.pformat(stored.document(), sort_dicts=False)
    imports = "import numpy as np\n\nimport eigenscope as es\n" * bool(stored.rules)
    rules = "".join(dict.fromkeys(_loading(session, rule, file) for rule, file in stored.rules.items()))
    return SCRIPT.format(
        name=name, experiment=document, file=stored.wanted_file, imports=imports, rules=rules
    )


def _loading(session: Session, rule: str, file: object) -> str:
    """A file is named, not copied: its owner has not offered it to visitors. A notebook's rule has no file."""
    if file:
        return f"\nes.load_rules({Path(str(file)).name!r})  # where your rules are\n"
    try:
        return f"\n\n{textwrap.dedent(inspect.getsource(session.settings.added[rule].function))}\n"
    except (KeyError, OSError):
        return f"\n# Define the rule {rule!r} here.\n"
