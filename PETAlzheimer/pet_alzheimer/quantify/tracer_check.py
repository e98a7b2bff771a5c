"""Which tracer a scan was made with: what the user says, what the file says and what the image shows must agree."""

import math

from ..errors import Refusal
from ..space.aligned import AlignedScan
from ..space.masks import atlas_mask, deep_white_matter, grey_matter
from ..tracers import FDG, TRACERS, Kind, Tracer, find_tracer

# White over grey matter: FDG scans lie near 0.7, and amyloid scans near 1.6.
_WHITE_OVER_GREY_OF_AMYLOID = 1.05


def stated_tracer(in_file: str | None, given: Tracer | None) -> Tracer | None:
    """Scanners write FDG by default, so the user may overrule that, if the image bears them out."""
    found = find_tracer(in_file) if in_file else None
    if in_file and not found and not given:
        raise Refusal(f"The file states the tracer {in_file!r}, which is not known. Name the tracer.")
    if given and found not in (None, given, FDG):
        raise Refusal(f"The tracer was given as {given.name}, but the file states {in_file}.")
    return given or found


def confirmed_tracer(scan: AlignedScan, stated: Tracer | None) -> Tracer:
    shown = kind_shown(scan)
    if stated is None and shown == "FDG":
        return FDG
    if stated is None:
        names = ", ".join(tracer.name for tracer in TRACERS if tracer.kind == shown)
        raise Refusal(f"The image looks like amyloid PET, and the file states no tracer. Name the tracer: {names}.")
    if stated.kind != shown:
        why = {
            "FDG": "grey matter is brighter than white, as it also is in the first minutes of an amyloid scan",
            "amyloid": "white matter is bright",
        }[shown]
        raise Refusal(f"The tracer is stated as {stated.name}, but the image looks like {shown} PET: {why}.")
    return stated


def kind_shown(scan: AlignedScan) -> Kind:
    # Plaques brighten the cortex and a stroke darkens the cerebellum, so neither is trusted alone.
    cortex = scan.mean(grey_matter("prefrontal", "sensorimotor", "medial occipital"))
    grey = math.sqrt(max(0, cortex * scan.mean(atlas_mask("cerebellar_grey"))))
    return "amyloid" if scan.mean(deep_white_matter()) > _WHITE_OVER_GREY_OF_AMYLOID * grey else "FDG"
