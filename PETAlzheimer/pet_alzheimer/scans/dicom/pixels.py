"""A file's stored values, before any slope."""

from collections.abc import Callable
from functools import cache

import numpy as np
import pydicom
from pydicom import encaps, uid

from ...errors import Refusal

_PLAIN = (uid.ImplicitVRLittleEndian, uid.ExplicitVRLittleEndian)
# pydicom has no decoder of its own for these.
_CODECS = {
    **dict.fromkeys(uid.JPEGTransferSyntaxes, "jpeg8_decode"),
    **dict.fromkeys(uid.JPEGLSTransferSyntaxes, "jpegls_decode"),
    **dict.fromkeys(uid.JPEG2000TransferSyntaxes, "jpeg2k_decode"),
}


def pixels_of(image: pydicom.FileDataset) -> Callable[[int], np.ndarray]:
    """Gives (rows, columns) for a frame's number. Nothing is read until then."""
    syntax = image.file_meta.TransferSyntaxUID
    if syntax.is_compressed and syntax not in (*_CODECS, uid.RLELossless):
        raise Refusal(f"The series is compressed as {syntax.name}, which is not read.")

    @cache
    def frames() -> np.ndarray | list[bytes]:
        shape = (int(image.get("NumberOfFrames") or 1), image.Rows, image.Columns)
        if syntax in _CODECS:
            return _streams(image.PixelData, shape[0])
        if syntax in _PLAIN and image.BitsAllocated == image.get("BitsStored") == 16:
            return np.ndarray(shape, "<i2" if image.PixelRepresentation else "<u2", image.PixelData)
        return image.pixel_array.reshape(shape)

    def frame(number: int) -> np.ndarray:
        stored = frames()[number]
        return _decoded(stored, image) if isinstance(stored, bytes) else stored

    return frame


def _streams(data: bytes, count: int) -> list[bytes]:
    if hasattr(encaps, "generate_frames"):  # pydicom 3
        return list(encaps.generate_frames(data, number_of_frames=count))
    return list(encaps.generate_pixel_data_frame(data, count))


def _decoded(stream: bytes, image: pydicom.Dataset) -> np.ndarray:
    import imagecodecs

    # Decoders fill in the rest of a stream that is cut short, and say nothing.
    if not stream.rstrip(b"\0\xff").endswith(b"\xff\xd9"):
        raise EOFError
    values = getattr(imagecodecs, _CODECS[image.file_meta.TransferSyntaxUID])(stream).reshape(image.Rows, image.Columns)
    if image.PixelRepresentation and values.dtype.kind == "u":
        sign = 1 << (image.BitsStored - 1)
        return (values.astype(np.int32) & (2 * sign - 1) ^ sign) - sign
    return values
