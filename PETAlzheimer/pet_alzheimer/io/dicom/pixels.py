"""A file's stored values, before any slope."""

from collections.abc import Callable

import numpy as np
import pydicom
from pydicom import encaps, uid
from pydicom.tag import BaseTag, Tag

from ...runtime.errors import Refusal
from .headers import number_in

_PLAIN = (uid.ImplicitVRLittleEndian, uid.ExplicitVRLittleEndian)
_LAYOUT = [Tag(name) for name in ("Rows", "Columns", "BitsAllocated", "BitsStored", "PixelRepresentation")]
# pydicom has no decoder of its own for these.
_CODECS = {
    **dict.fromkeys(uid.JPEGTransferSyntaxes, "jpeg8_decode"),
    **dict.fromkeys(uid.JPEGLSTransferSyntaxes, "jpegls_decode"),
    **dict.fromkeys(uid.JPEG2000TransferSyntaxes, "jpeg2k_decode"),
}


def pixels_of(image: pydicom.FileDataset) -> Callable[[int], np.ndarray]:
    """Gives (rows, columns) for a frame's number. Nothing is read until then."""
    syntax = image.file_meta.TransferSyntaxUID
    if syntax not in (*_PLAIN, *_CODECS, uid.RLELossless) and syntax.is_compressed:
        raise Refusal(f"The series is compressed as {syntax.name}, which is not read.")

    frames: list[np.ndarray | bytes] = []

    def frame(number: int) -> np.ndarray:
        if not frames:
            frames.extend(_stored_frames(image))
        stored = frames[number]
        return _decoded(stored, image) if isinstance(stored, bytes) else stored

    return frame


def _stored_frames(image: pydicom.FileDataset) -> np.ndarray | list[bytes]:
    syntax, count = image.file_meta.TransferSyntaxUID, int(number_in(image, "NumberOfFrames") or 1)
    if syntax in _CODECS:
        return _streams(image.PixelData, count)
    rows, columns, allocated, used, is_signed = (_short(image, tag) for tag in _LAYOUT)
    if syntax in _PLAIN and allocated == used == 16:
        return np.ndarray((count, rows, columns), "<i2" if is_signed else "<u2", image.PixelData)
    return image.pixel_array.reshape(count, image.Rows, image.Columns)


def _short(image: pydicom.Dataset, tag: BaseTag) -> int:
    value = getattr(image.get_item(tag), "value", 0)
    return int.from_bytes(value, "little") if isinstance(value, bytes) else value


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
