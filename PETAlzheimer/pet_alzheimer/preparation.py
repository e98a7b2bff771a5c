"""Read, check and align: the steps that classifying and training share."""

from dataclasses import dataclass

import torch

from .quantify.tracer_check import confirmed_tracer, stated_tracer
from .scans.reading import ScanSource, read_scan
from .scans.scan import Acquisition
from .space.aligned import AlignedScan, on_template
from .space.alignment import align
from .space.fit_checks import check_fit, check_orientation
from .space.grid import Grid
from .space.working_copy import working_copy
from .tracers import Tracer


@dataclass(frozen=True, eq=False)
class PreparedScan:
    aligned: AlignedScan
    tracer: Tracer
    acquisition: Acquisition
    own_grid: Grid


def prepare(source: ScanSource, tracer: Tracer | None, device: torch.device) -> PreparedScan:
    """Raises `Refusal` for anything but a whole brain PET that fits the template and its stated tracer."""
    scan = read_scan(source)
    stated = stated_tracer(scan.acquisition, tracer)
    working = working_copy(scan, device)
    alignment = align(working)
    check_orientation(working, alignment)
    aligned = on_template(working, alignment)
    check_fit(aligned)
    return PreparedScan(aligned, confirmed_tracer(aligned, stated), scan.acquisition, scan.grid)
