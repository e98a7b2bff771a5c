"""Which tracer a scan was made with: what the user says, what the file says and what the image shows must agree."""

import math

from ..errors import Refusal
from ..scans.scan import Acquisition
from ..space.aligned import AlignedScan
from ..space.masks import atlas_mask, deep_white_matter, grey_matter
from ..tracers import FDG, TRACERS, Kind, Tracer, find_tracer

# White over grey matter: simulated FDG scans stay below 0.9 and amyloid scans above 1.2.
_WHITE_OVER_GREY_OF_AMYLOID = 1.05


def stated_tracer(acquisition: Acquisition, given: Tracer | None) -> Tracer | None:
    if acquisition.tracer is None:
        return given
    in_file = find_tracer(acquisition.tracer)
    if in_file is None:
        raise Refusal(f"The file states the tracer {acquisition.tracer!r}, which is not supported.")
    if given not in (None, in_file):
        raise Refusal(f"The tracer was given as {given}, but the file states {in_file}.")
    return in_file


def confirmed_tracer(scan: AlignedScan, stated: Tracer | None) -> Tracer:
    shown = kind_shown(scan)
    if stated is None and shown == "FDG":
        return FDG
    if stated is None:
        names = ", ".join(tracer.name for tracer in TRACERS if tracer.kind == shown)
        raise Refusal(f"The image looks like an amyloid scan and does not state its tracer. Name it: {names}.")
    if stated.kind != shown:
        brighter = "grey matter is brighter than white" if shown == "FDG" else "white matter is brighter than grey"
        raise Refusal(f"The tracer is stated as {stated}, but the image looks like {shown} PET: {brighter}.")
    return stated


def kind_shown(scan: AlignedScan) -> Kind:
    # Plaques brighten the cortex and a stroke darkens the cerebellum, so neither is trusted alone.
    cortex = scan.mean(grey_matter("prefrontal", "sensorimotor", "medial occipital"))
    grey = math.sqrt(max(0, cortex * scan.mean(atlas_mask("cerebellar_grey"))))
    return "amyloid" if scan.mean(deep_white_matter()) > _WHITE_OVER_GREY_OF_AMYLOID * grey else "FDG"
