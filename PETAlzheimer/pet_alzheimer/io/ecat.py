"""ECAT 7, with its voxels in the order in which they are stored."""

from pathlib import Path

import numpy as np
from nibabel import ecat, openers

from ..runtime.errors import Refusal
from .scan import MAX_FRAMES, Frames, check_shape
from .statements import Stated, Statements, Timing
from .timing import LONGEST_LATE_SCAN_MIN

_MS_PER_MINUTE = 60_000
_UNKNOWN_ORIENTATION = 8
_ATTENUATION_BITS = 0b110  # measured, calculated


def open_ecat(path: Path) -> Frames:
    """By the file's directory, since the main header's count of frames is often wrong."""
    with openers.ImageOpener(str(path)) as file:
        header = _main_header(file)
        directory = ecat.read_mlist(file, header.endianness)
        check_shape((2, 2, 2, len(directory)))
        listed = ecat.EcatSubHeader(header, directory, file)
    order = [place for place, _ in ecat.get_frame_order(directory).values()]
    check_shape((*listed.get_shape(), len(order)))

    def read(frame: int) -> np.ndarray:
        with openers.ImageOpener(str(path)) as listed.fileobj:
            return listed.data_from_fileobj(order[frame]).astype(np.float32)

    return Frames(
        len(order),
        read,
        listed.get_frame_affine(),
        unoriented="ECAT does not reliably say how an image lies",
        statements=_statements(header, np.stack([listed.subheaders[place] for place in order])),
    )


def _main_header(file: openers.ImageOpener) -> ecat.EcatHeader:
    if not (main := file.read(ecat.BLOCK_SIZE)).startswith(b"MATRIX7"):
        raise Refusal("The file is not ECAT 7.")
    header = ecat.EcatHeader(main)
    # nibabel flips the voxels by this code, and mirrors them for some, which would undo the axes that the user states.
    header["patient_orientation"] = _UNKNOWN_ORIENTATION
    # The directory's blocks are a linked list, which nibabel would follow round a loop for ever.
    block = 2
    for _ in range(MAX_FRAMES):
        file.seek((block - 1) * ecat.BLOCK_SIZE)
        if (block := int(np.frombuffer(file.read(8), f"{header.endianness}i4")[1])) <= 2:
            return header
    raise Refusal("The scan is damaged: its list of frames has no end.")


def _statements(header: ecat.EcatHeader, frames: np.ndarray) -> Statements:
    tracer = header["radiopharmaceutical"].item().partition(b"\0")[0].decode("latin-1").strip()
    # Converters that know nothing of the corrections leave the whole mask empty.
    masks = {int(mask) for mask in frames["corrections_applied"]} - {0}
    corrected = tuple(Stated(bool(mask & _ATTENUATION_BITS), "ECAT's processing code") for mask in masks)
    return Statements((Stated(tracer, "ECAT's radiopharmaceutical"),), corrected, (_timing(header, frames),))


def _timing(header: ecat.EcatHeader, frames: np.ndarray) -> Timing:
    starts, durations = (frames[name] / _MS_PER_MINUTE for name in ("frame_start_time", "frame_duration"))
    is_gated = header["num_gates"] > 1 and len(set(starts)) == 1
    dose_s, scan_s = int(header["dose_start_time"]), int(header["scan_start_time"])
    injection = (dose_s - scan_s) / 60 if dose_s and scan_s else None
    # Scanners that were not told of the injection write the scan's own start, even if its first frames are left out.
    if injection == 0 and (starts + durations).max() <= LONGEST_LATE_SCAN_MIN:
        injection = float(starts.min())
    taken = slice(1 if is_gated else None)
    return Timing(
        "ECAT's dose, scan and frame times",
        injection,
        starts[taken].tolist(),
        durations[taken].tolist() if durations.any() else (),
        bool(is_gated),
    )
