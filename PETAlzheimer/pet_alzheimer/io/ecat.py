"""ECAT 7, with its voxels in the order that nibabel gives them."""

from pathlib import Path

import numpy as np
from nibabel import ecat, openers

from ..domain.options import MINUTES_RANGE
from ..runtime.errors import Refusal
from .scan import MAX_FRAMES, Acquisition, Frames, check_shape

_MS_PER_MINUTE = 60_000


def open_ecat(path: Path) -> Frames:
    _check_directory(path)
    image = ecat.EcatImage.from_file_map(ecat.EcatImage.make_file_map(dict.fromkeys(("header", "image"), str(path))))
    check_shape(image.shape)
    header, subheaders = image.header, image.get_subheaders().subheaders
    order = [place for place, _ in ecat.get_frame_order(image.get_mlist()).values()]
    starts, durations = (
        np.array([subheaders[place][name] for place in order]) / _MS_PER_MINUTE
        for name in ("frame_start_time", "frame_duration")
    )
    # Scanners that were not told of the injection write the scan's own start.
    wait_min = (int(header["scan_start_time"]) - int(header["dose_start_time"])) / 60
    tracer = header["radiopharmaceutical"].item().partition(b"\0")[0].decode("latin-1").strip()
    acquisition = Acquisition(
        tracer=tracer if tracer.lower() not in ("", "unknown") else None,
        minutes_after_injection=wait_min + float(starts.min()) if 0 < wait_min < MINUTES_RANGE[1] else None,
    )
    return Frames(
        len(order),
        lambda frame: image.dataobj[..., frame].astype(np.float32),
        image.affine,
        acquisition,
        "ECAT does not reliably say how an image lies",
        starts - starts.min(),
        durations,
    )


def _check_directory(path: Path) -> None:
    """Its blocks are a linked list, which nibabel would follow round a loop for ever."""
    with openers.ImageOpener(str(path)) as file:
        if not (main := file.read(ecat.BLOCK_SIZE)).startswith(b"MATRIX7"):
            raise Refusal("The file is not ECAT 7.")
        whole_number = np.dtype(f"{ecat.EcatHeader(main).endianness}i4")
        block = 2
        for _ in range(MAX_FRAMES):
            file.seek((block - 1) * ecat.BLOCK_SIZE)
            if (block := int(np.frombuffer(file.read(8), whole_number)[1])) <= 2:
                return
    raise Refusal("The scan is damaged: its list of frames has no end.")
