"""Names for the files that are made of a recording or a lesson."""

import re

from eigenscope_data.writers.wfdb_record import ANNOTATION_ENDINGS, record_name

WFDB_ENDINGS = (".hea", *ANNOTATION_ENDINGS)
LONGEST_STEM = 100  # bytes


def portable_stem(name: str, is_wfdb: bool = False) -> str:
    """It keeps the letters of any script, except in WFDB, which takes only ASCII."""
    stem = record_name(name) if is_wfdb else re.sub(r"[^-\w\xa1-\U0010ffff]", "_", name)
    return stem.encode(errors="ignore")[:LONGEST_STEM].decode(errors="ignore")
