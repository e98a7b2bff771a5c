"""Read, check and align: the steps that classifying, measuring and training share."""

import dataclasses
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from .devices import exact_arithmetic
from .errors import Refusal
from .options import Options
from .parallel import in_processes
from .quantify.tracer_check import confirmed_tracer, stated_tracer
from .scans.reading import ScanSource, read_scan
from .scans.scan import Acquisition
from .space.aligned import AlignedScan, on_template
from .space.alignment import align
from .space.atlas import template_to_mni
from .space.fit_checks import check_already_aligned, check_fit, check_orientation
from .space.grid import Grid
from .space.modality_check import check_not_a_mask, check_not_ct_or_mri
from .space.working_copy import working_copy
from .tracers import Tracer, tracer_named


@dataclass(frozen=True, eq=False)
class PreparedScan:
    aligned: AlignedScan
    tracer: Tracer
    acquisition: Acquisition  # what the file states, and over it what the user does
    own_grid: Grid


@exact_arithmetic()
def prepare(source: ScanSource, options: Options, device: torch.device) -> PreparedScan:
    """Raises `Refusal` for anything but a whole brain PET that fits the template and its stated tracer."""
    scan = read_scan(source, options)
    stated = stated_tracer(scan.acquisition.tracer, tracer_named(options.tracer) if options.tracer else None)
    working = working_copy(scan, device)
    check_not_a_mask(scan.voxels)
    alignment = align(working, None if options.start is None else np.array(options.start, float))
    check_orientation(working, alignment)
    if options.aligned:
        as_stored = template_to_mni(options.mni_space)
        check_already_aligned(alignment, as_stored)
        alignment = dataclasses.replace(alignment, template_to_scan=as_stored)
    aligned = on_template(working, alignment)
    check_fit(aligned)
    check_not_ct_or_mri(aligned)
    return PreparedScan(aligned, confirmed_tracer(aligned, stated), scan.acquisition, scan.grid)


def measure_each[Answer](
    measure: Callable[[PreparedScan], Answer], scans: Sequence[tuple[Path, Options]], device: torch.device
) -> Generator[Answer | Refusal, None, None]:
    """Of each scan in turn, what `measure` makes of it, or why it is refused. A CPU's cores work side by side."""
    calls = [(measure, path.absolute(), options, device) for path, options in scans]
    return in_processes(_measured, calls, "Measuring", None if device.type == "cpu" else 1)


def _measured[Answer](
    measure: Callable[[PreparedScan], Answer], path: Path, options: Options, device: torch.device
) -> Answer | Refusal:
    try:
        return measure(prepare(path, options, device))
    except Refusal as refusal:
        return refusal
