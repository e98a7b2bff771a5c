"""Read, check and register: the steps that classifying, measuring and training share."""

import dataclasses
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path

import numpy as np
import torch

from ..domain.options import MNI_SPACES, StatedFacts
from ..domain.tracers import Tracer
from ..io.facts import stated_tracer
from ..io.reading import ScanSource
from ..io.scan import Acquisition
from ..runtime.devices import exact_arithmetic
from ..runtime.errors import Refusal
from ..runtime.processes import in_processes
from ..space.atlas import template_to_mni
from ..space.grid import Grid
from .field_of_view import Cut, cropped_at, find_cuts
from .modality_check import check_not_a_mask, check_not_ct_or_mri
from .registered_scan import RegisteredScan, on_template
from .registration import register
from .registration_checks import check_fit, check_orientation, mni_space_shown
from .static_scan import read_scan
from .tracer_check import confirmed_tracer
from .working_copy import WorkingCopy, working_copy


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
    registered, cuts = _registered(working, None if stated.start is None else np.array(stated.start, float))
    acquisition = scan.acquisition
    if stated.aligned:
        space = mni_space_shown(registered.registration, stated.mni_space)
        as_stored = dataclasses.replace(registered.registration, template_to_scan=template_to_mni(space))
        registered = on_template(working, as_stored, cuts)
        if stated.mni_space is None:
            acquisition = acquisition.noting(f"The scan was measured as it lies, in {MNI_SPACES[space]} by its fit.")
    check_fit(registered)
    check_not_ct_or_mri(registered)
    return PreparedScan(registered, confirmed_tracer(registered, tracer), acquisition, scan.grid)


def _registered(scan: WorkingCopy, start: np.ndarray | None) -> tuple[RegisteredScan, list[Cut]]:
    uncut = on_template(scan, register(scan, start))
    latest = uncut
    # A fit takes the emptiness beyond a cut for the head's surroundings, and shrinks away from it. So it is made
    # again without that; and once more, because only a good fit shows the cuts exactly.
    for _ in range(2):
        pose = latest.registration.template_to_scan
        if not (cuts := find_cuts(scan, latest.uptake * latest.in_view, pose)):
            check_orientation(scan, uncut.registration)
            return uncut, []
        fitted = cropped_at(cuts, scan, pose)
        latest = on_template(scan, max((register(fitted, each) for each in (start, pose)), key=attrgetter("r_squared")))
    check_orientation(fitted, latest.registration)
    return on_template(scan, latest.registration, cuts), cuts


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
