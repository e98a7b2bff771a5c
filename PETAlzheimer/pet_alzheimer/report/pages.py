"""The templates of every HTML page. All text is escaped."""

import base64
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from ..runtime.files import written_whole

_TEMPLATES = Path(__file__).parent / "templates"


def render(template: Path, **values: Any) -> str:
    """The template may extend `page.html`."""
    return _environment(template.parent).get_template(template.name).render(values)


def write_page(path: Path, template: Path, **values: Any) -> None:
    """Piece by piece, so that a page with a picture of every scan is never in memory."""
    with written_whole(path) as draft:
        page = _environment(template.parent).get_template(template.name).stream(values)
        page.dump(str(draft), "utf-8", "backslashreplace")


@cache
def _environment(folder: Path) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([folder, _TEMPLATES]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    return environment
