"""The HTML around the labs."""

import jinja2

from eigenscope_app.labs import LABS
from eigenscope_app.page.stage import STATIC

TEMPLATES = jinja2.Environment(loader=jinja2.FileSystemLoader(STATIC), autoescape=True)
TEMPLATES.globals["labs"] = list(LABS.values())
