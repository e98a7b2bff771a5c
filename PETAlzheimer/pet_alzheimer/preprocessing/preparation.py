"""Read, check and register: the steps that classifying, measuring and training share."""

import dataclasses
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from ..domain.options import StatedFacts
from ..domain.tracers import Tracer
from ..io.facts import stated_tracer
from ..io.reading import ScanSource
from ..io.scan import Acquisition
from ..runtime.devices import exact_arithmetic
from ..runtime.errors import Refusal
from ..runtime.processes import in_processes
from ..space.atlas import template_to_mni
from ..space.grid import Grid
from .modality_check import check_not_a_mask, check_not_ct_or_mri
from .registered_scan import RegisteredScan, on_template
from .registration import register
from .registration_checks import check_already_aligned, check_fit, check_orientation
from .static_scan import read_scan
from .tracer_check import confirmed_tracer
from .working_copy import working_copy


@dataclass(frozen=True, eq=False)
class PreparedScan:
    registered: RegisteredScan
    tracer: Tracer
    acquisition: Acquisition  # what the file states, and over it what the user does
    own_grid: Grid


@exact_arithmetic()
def prepare(source: ScanSource, stated: StatedFacts, device: torch.device) -> PreparedScan:
    """Raises `Refusal` for anything but a whole brain PET that fits the template and its stated tracer."""
    scan = read_scan(source, stated)
    tracer = stated_tracer(scan.acquisition, stated.tracer)
    working = working_copy(scan, device)
    check_not_a_mask(scan.voxels)
    registration = register(working, None if stated.start is None else np.array(stated.start, float))
    check_orientation(working, registration)
    if stated.aligned:
        as_stored = template_to_mni(stated.mni_space)
        check_already_aligned(registration, as_stored)
        registration = dataclasses.replace(registration, template_to_scan=as_stored)
    registered = on_template(working, registration)
    check_fit(registered)
    check_not_ct_or_mri(registered)
    return PreparedScan(registered, confirmed_tracer(registered, tracer), scan.acquisition, scan.grid)


def measure_each[Answer](
    measure: Callable[[PreparedScan], Answer], scans: Sequence[tuple[Path, StatedFacts]], device: torch.device
) -> Generator[Answer | Refusal, None, None]:
    """Of each scan in turn, what `measure` makes of it, or why it is refused. A CPU's cores work side by side."""
    calls = [(measure, path.absolute(), stated, device) for path, stated in scans]
    return in_processes(_measured, calls, "Measuring", None if device.type == "cpu" else 1)


def _measured[Answer](
    measure: Callable[[PreparedScan], Answer], path: Path, stated: StatedFacts, device: torch.device
) -> Answer | Refusal:
    try:
        return measure(prepare(path, stated, device))
    except Refusal as refusal:
        return refusal
