"""One scan, prepared by the same steps as a scan that is classified, and cached by its content and the settings."""

import base64
import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pet_alzheimer.domain.early_scans import why_too_early
from pet_alzheimer.domain.options import StatedFacts
from pet_alzheimer.domain.preprocessing import Preprocessing
from pet_alzheimer.io.formats import files_of
from pet_alzheimer.io.scan import Scan
from pet_alzheimer.preprocessing.intensity import network_input
from pet_alzheimer.preprocessing.preparation import prepare
from pet_alzheimer.quantification.differential import pattern_of
from pet_alzheimer.quantification.fdg_reference import Deviation
from pet_alzheimer.quantification.suvr import regional_suvr
from pet_alzheimer.report.figures import registration_strip
from pet_alzheimer.report.pictures import SliceDrawer, thumbnail
from pet_alzheimer.runtime.devices import exact_arithmetic, on_threads
from pet_alzheimer.runtime.digests import content_digest, digest_of
from pet_alzheimer.runtime.errors import Refusal
from pet_alzheimer.runtime.files import write_bytes, write_text, written_whole
from pet_alzheimer.runtime.tensors import CPU, to_array
from pet_alzheimer.space.grid import Grid

from ..cohorts.cohort import Entry
from .fingerprints import fingerprint_of
from .workspace import training_code_digest


@dataclass(frozen=True)
class Prepared:
    """What stays in memory. The volume and the picture are files."""

    volume: Path
    regional_suvr: np.ndarray
    fingerprint: np.ndarray
    tracer: str
    simulated: bool
    r_squared: float  # of the registration
    is_look_alike: bool = False  # by the FDG differential

    @property
    def picture(self) -> bytes:
        """A JPEG of the template's outline on the scan."""
        return self.volume.with_suffix(".jpg").read_bytes()


def prepared(entry: Entry, tracer: str | None, preprocessing: Preprocessing, grid: Grid, cache: Path) -> Prepared | str:
    """Or the reason why the scan is refused. `tracer` is for an entry that states none."""
    stated = StatedFacts(
        tracer=entry.tracer or tracer, minutes=entry.minutes, input_fwhm=entry.fwhm_mm, axes=entry.axes
    )
    try:
        with on_threads(1), exact_arithmetic():
            source = entry.source if isinstance(entry.source, Path) else entry.source()
            settings = stated, preprocessing, grid.shape, grid.voxel_to_ras.tolist(), training_code_digest()
            volume = cache / f"{digest_of(_content_of(source), settings)}.npy"
            if not all(volume.with_suffix(suffix).exists() for suffix in (".npy", ".jpg", ".json")):
                _store(source, stated, preprocessing, grid, volume)
    except Refusal as refusal:
        return str(refusal)
    about = json.loads(volume.with_suffix(".json").read_bytes())
    fingerprint = np.frombuffer(base64.b64decode(about.pop("fingerprint")), np.uint8)
    return Prepared(volume, np.array(about.pop("regional_suvr")), fingerprint, **about)


def _content_of(source: Path | Scan) -> object:
    if isinstance(source, Scan):
        return hashlib.sha256(source.voxels.tobytes()).hexdigest(), source.voxel_to_ras.tolist(), source.acquisition
    try:
        return content_digest(files_of(source))
    except OSError as error:
        raise Refusal(f"The scan cannot be read: {error}") from error


def _store(
    source: Path | Scan, stated: StatedFacts, preprocessing: Preprocessing, grid: Grid, volume_file: Path
) -> None:
    scan = prepare(source, stated, CPU)
    acquisition = scan.acquisition
    if reason := why_too_early(
        scan.tracer, acquisition.minutes_after_injection, acquisition.end_minutes_after_injection
    ):
        raise Refusal(reason)
    registered = scan.registered
    volume = to_array(network_input(registered, preprocessing, scan.acquisition.fwhm_mm, grid, CPU).half())
    about = {
        "regional_suvr": regional_suvr(registered, scan.tracer.family.reference).tolist(),
        "fingerprint": base64.b64encode(fingerprint_of(registered).tobytes()).decode(),
        "tracer": scan.tracer.name,
        "simulated": scan.acquisition.simulated,
        "r_squared": registered.registration.r_squared,
        "is_look_alike": scan.tracer.family.has_differential and pattern_of(Deviation.of(scan)).is_look_alike,
    }
    with written_whole(volume_file) as draft:
        np.save(draft, volume)
    write_bytes(volume_file.with_suffix(".jpg"), thumbnail(registration_strip(SliceDrawer(registered.uptake)).pictures))
    write_text(volume_file.with_suffix(".json"), json.dumps(about))
