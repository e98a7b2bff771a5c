"""Which tracer a scan was made with: what the user says, what the file says and what the image shows must agree."""

import math

from ..domain.families import FAMILIES, TracerFamily
from ..domain.tracers import Tracer, tracers_of
from ..runtime.errors import Refusal
from ..space.masks import atlas_mask, deep_white_matter, grey_matter, left_and_right, roi_mask
from .registered_scan import RegisteredScan


def confirmed_tracer(scan: RegisteredScan, stated: Tracer | None) -> Tracer:
    """Nothing in an image tells the tracers of one family apart, so only a family's sole tracer can go unstated."""
    shown = family_shown(scan)
    if stated is None:
        if len(candidates := tracers_of(shown)) == 1:
            return candidates[0]
        names = ", ".join(tracer.name for tracer in candidates)
        raise Refusal(
            f"The image looks like {shown.name} PET, and the file states no tracer. Name the tracer: {names}."
        )
    if stated.family != shown:
        raise Refusal(
            f"The tracer is stated as {stated.name}, but the image looks like {shown.name} PET: {shown.appearance}."
        )
    return stated


def family_shown(scan: RegisteredScan) -> TracerFamily:
    """Raises `Refusal` for an image that has the normal anatomy of no family."""
    # Plaques brighten the cortex and a stroke darkens the cerebellum, so neither is trusted alone.
    cortex = scan.mean(grey_matter("prefrontal", "sensorimotor", "medial occipital"))
    cerebellum = max(scan.mean(side) for side in left_and_right(atlas_mask("cerebellar_grey")))
    grey = math.sqrt(max(1e-60, cortex * cerebellum))
    ratio = scan.mean(deep_white_matter()) / grey
    reasons = []
    for family in FAMILIES:
        if family.white_over_grey[0] < ratio <= family.white_over_grey[1]:
            if not (misfit := _misfit(scan, family)):
                return family
            reasons.append(misfit)
    raise Refusal(" ".join(["The image does not look like PET with any supported tracer.", *reasons]))


def _misfit(scan: RegisteredScan, family: TracerFamily) -> str | None:
    """The first way in which the image departs from the family's anatomy, as a sentence."""
    names = {name for ratio in family.anatomy for name in ratio.of + ratio.over}
    uptake = {name: scan.mean(roi_mask(name)) for name in names}
    for ratio in family.anatomy:
        of, over = (max(rois, key=uptake.__getitem__) for rois in (ratio.of, ratio.over))
        if not uptake[over] > 0:
            return f"There is no uptake in the {over.replace('-', ' ')} region."
        if not ratio.least <= (value := uptake[of] / uptake[over]) <= ratio.most:
            limit = f"at least {ratio.least}" if value < ratio.least else f"at most {ratio.most}"
            rois = f"{of} over {over}".replace("-", " ")
            return f"The uptake ratio of {rois} is {value:.2f}, where {family.name} PET gives {limit}."
    return None
