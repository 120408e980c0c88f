"""A Python script that recomputes an experiment."""

import pprint

from eigenscope_app.web.session import Session

SCRIPT = '''"""Recomputes an Eigenscope experiment, and writes its curves to {name}-curves.csv."""

from pathlib import Path

from eigenscope_app import curves_csv, print_in_any_encoding, recompute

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
    return SCRIPT.format(name=name, experiment=document, file=stored.wanted_file)
