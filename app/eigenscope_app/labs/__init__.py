"""The labs. Each turns settings into pictures, with no Panel in sight."""

from eigenscope_app.labs import ecg, extraction, ica, minor

LABS = {lab.name: lab for lab in (minor.LAB, extraction.LAB, ica.LAB, ecg.LAB)}
