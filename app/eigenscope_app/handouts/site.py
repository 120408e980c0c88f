"""A whole course as files for any web host. Every link is relative, and leads to one of these files."""

from collections.abc import Mapping
from urllib.parse import quote

from eigenscope_app import lessons
from eigenscope_app.handouts.handout import Handout, usual_sliders
from eigenscope_app.labs import LABS
from eigenscope_app.web.home import poster
from eigenscope_app.web.templates import TEMPLATES

REPORT = "papers.html"
LAB_VALUES = 17
TELLING = {"ecg": ["lag"]}  # where another slider shows more than Tune's first


def handouts() -> dict[str, Handout]:
    """By the name of the file."""
    pages = {}
    for lab in LABS.values():
        first = dict.fromkeys(TELLING.get(lab.name) or usual_sliders(lab, lab.view(lab.settings()))[:1])
        pages[f"{lab.name}.html"] = Handout.of_experiment(lab, lab.settings(), first, LAB_VALUES)
    return pages | {_file_of(name): Handout.of_lesson(each) for name, each in lessons.offered().items()}


def front_files() -> Mapping[str, str]:
    listed = [(quote(_file_of(name)), lesson) for name, lesson in lessons.offered().items()]
    page = TEMPLATES.get_template("home.html").render(in_site=True, lessons=listed)
    return {"index.html": page, **{f"{name}.svg": poster(name) for name in LABS}}


def _file_of(lesson: str) -> str:
    return f"lesson-{lesson}.html"
