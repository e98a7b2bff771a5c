"""What a scan's files and its user state about it, weighed in one place."""

from ..domain.tracers import FDG, Tracer, find_tracer, tracer_named
from ..runtime.errors import Refusal
from .scan import Acquisition


def stated_tracer(acquisition: Acquisition, name: str | None) -> Tracer | None:
    """Scanners write FDG by default, so the user may overrule that, if the image bears them out."""
    in_file, given = acquisition.tracer, tracer_named(name) if name else None
    found = find_tracer(in_file) if in_file else None
    if in_file and not found and not given:
        raise Refusal(f"The file states the tracer {in_file!r}, which is not known. Name the tracer.")
    if given and found not in (None, given, FDG):
        raise Refusal(f"The tracer was given as {given.name}, but the file states {in_file}.")
    return given or found
