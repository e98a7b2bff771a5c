"""One scan, prepared by the same steps as a scan that is classified, and cached by its content and the settings."""

import base64
import dataclasses
import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pet_alzheimer.devices import on_threads
from pet_alzheimer.digests import content_digest, digest_of
from pet_alzheimer.errors import Refusal
from pet_alzheimer.files import write_bytes, write_text, written_whole
from pet_alzheimer.options import Options
from pet_alzheimer.preparation import prepare
from pet_alzheimer.quantify.references import USUAL_REFERENCE
from pet_alzheimer.quantify.suvr import sided_suvr
from pet_alzheimer.report.figures import alignment_strip
from pet_alzheimer.report.pictures import SliceDrawer, thumbnail
from pet_alzheimer.scans.formats import files_of
from pet_alzheimer.scans.scan import Scan
from pet_alzheimer.space.grid import Grid
from pet_alzheimer.space.normalise import normalised
from pet_alzheimer.tensors import CPU, to_array

from .cohorts.cohort import Entry
from .fingerprints import fingerprint_of
from .workplace import training_code_digest


@dataclass(frozen=True)
class Prepared:
    """What stays in memory. The volume and the picture are files."""

    volume: Path
    regional_suvr: np.ndarray
    fingerprint: np.ndarray
    tracer: str
    simulated: bool
    explained: float

    @property
    def picture(self) -> bytes:
        """A JPEG of the template's outline on the scan."""
        return self.volume.with_suffix(".jpg").read_bytes()


def prepared(entry: Entry, tracer: str | None, grid: Grid, cache: Path) -> Prepared | str:
    """Or the reason why the scan is refused. With no `tracer`, the scan states its own."""
    options = Options(tracer=tracer or entry.tracer, input_fwhm=entry.fwhm_mm, axes=entry.axes)
    try:
        with on_threads(1):
            source = entry.source if isinstance(entry.source, Path) else entry.source()
            settings = dataclasses.asdict(options), grid.shape, grid.voxel_to_ras.tolist(), training_code_digest()
            volume = cache / f"{digest_of(_content_of(source), settings)}.npy"
            if not all(volume.with_suffix(suffix).exists() for suffix in (".npy", ".jpg", ".json")):
                _store(source, options, grid, volume)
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


def _store(source: Path | Scan, options: Options, grid: Grid, volume_file: Path) -> None:
    scan = prepare(source, options, CPU)
    aligned, kind = scan.aligned, scan.tracer.kind
    volume = to_array(normalised(aligned, kind, grid, scan.acquisition.fwhm_mm, CPU).half())
    about = {
        "regional_suvr": sided_suvr(aligned, USUAL_REFERENCE[kind]).tolist(),
        "fingerprint": base64.b64encode(fingerprint_of(aligned).tobytes()).decode(),
        "tracer": scan.tracer.name,
        "simulated": scan.acquisition.simulated,
        "explained": aligned.alignment.explained,
    }
    with written_whole(volume_file) as draft:
        np.save(draft, volume)
    write_bytes(volume_file.with_suffix(".jpg"), thumbnail(alignment_strip(SliceDrawer(aligned.uptake)).pictures))
    write_text(volume_file.with_suffix(".json"), json.dumps(about))
