"""Any scan as one static image."""

from ..domain.options import StatedFacts
from ..domain.tracers import FDG
from ..io.facts import stated_tracer
from ..io.reading import ScanSource, opened
from ..io.scan import Scan
from .dynamic import late_mean

_UNSTATED = StatedFacts()


def read_scan(source: ScanSource, stated: StatedFacts = _UNSTATED) -> Scan:
    """Reads a scan. The late frames of a dynamic one are corrected for motion and averaged."""
    with opened(source, stated) as frames:
        if frames.count == 1:
            return Scan(frames.read(0), frames.voxel_to_ras, frames.acquisition)
        # With no tracer stated, anything but FDG is refused later.
        return late_mean(frames, stated_tracer(frames.acquisition, stated.tracer) or FDG)
