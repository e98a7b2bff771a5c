"""NRRD and MetaImage files, and SimpleITK images."""

import dataclasses
import re
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
import SimpleITK

from ..runtime.errors import Refusal
from ..space.grid import affine
from .formats import files_of, text_header
from .scan import LPS_TO_RAS, Frames, check_shape
from .statements import in_dicom_fields

# ITK keeps a DICOM file's elements with the image, and writes them into NRRD and MetaImage.
_DICOM_KEYS = {
    "Radiopharmaceutical": "0018|0031",
    "AttenuationCorrected": "0018|9759",
    "CorrectedImage": "0028|0051",
    "SeriesDescription": "0008|103e",
}


def open_with_itk(path: Path) -> Frames:
    reader = SimpleITK.ImageFileReader()
    reader.SetFileName(str(path))
    reader.SetImageIO("NrrdImageIO" if (is_nrrd := path.suffix.lower() in (".nrrd", ".nhdr")) else "MetaImageIO")
    reader.ReadImageInformation()
    text = text_header(path)
    if is_nrrd:
        space = reader.GetMetaData("NRRD_space") if reader.HasMetaDataKey("NRRD_space") else ""
        is_oriented = space.startswith(("left", "right"))
    else:
        is_oriented = bool(re.search(rb"^(TransformMatrix|Rotation|Orientation) *=", text, re.MULTILINE))
    if re.search(rb"^kinds:.*color", text, re.MULTILINE | re.IGNORECASE):
        raise Refusal("The file holds colours, not PET activity.")
    doubt = None if is_oriented else "The file names no anatomical space"
    frames = _frames(reader, reader.GetNumberOfComponents(), reader.Execute, doubt)
    is_packed = re.search(rb"^(CompressedData *= *true|encoding: *gz)", text, re.MULTILINE | re.IGNORECASE)
    return dataclasses.replace(frames, verify=lambda: _check_stream(path, text)) if is_packed else frames


def _check_stream(path: Path, text: bytes) -> None:
    """ITK goes on with whatever it could unpack."""
    last_line = rb"\n\r?\n" if path.suffix.lower() == ".nrrd" else rb"ElementDataFile *=.*\n"
    header = re.search(last_line, text)
    is_detached = path.suffix.lower() in (".nhdr", ".mhd")
    with (files_of(path)[-1] if is_detached else path).open("rb") as file:
        file.seek(header.end() if header and not is_detached else 0)
        stream = zlib.decompressobj(zlib.MAX_WBITS | 32)  # zlib or gzip
        while not stream.eof:
            if not (packed := stream.unconsumed_tail or file.read(1 << 20)):
                raise EOFError("its data ends too soon")
            stream.decompress(packed, 1 << 24)


def from_simpleitk(image: SimpleITK.Image) -> Frames:
    return _frames(image, image.GetNumberOfComponentsPerPixel(), lambda: image, None)


def _frames(
    header: SimpleITK.Image | SimpleITK.ImageFileReader,
    components: int,
    load: Callable[[], SimpleITK.Image],
    unoriented: str | None,
) -> Frames:
    """Frames are a fourth axis or, as Slicer saves a sequence, the components of each voxel."""
    size = header.GetSize()
    check_shape((*size, components))
    if header.GetPixelID() == SimpleITK.sitkVectorUInt8:
        raise Refusal("The file holds colours, not PET activity.")
    directions = np.reshape(header.GetDirection(), (len(size), -1))
    voxel_to_lps = affine((directions * header.GetSpacing())[:3, :3], np.array(header.GetOrigin()[:3]))

    @cache
    def voxels() -> np.ndarray:
        return SimpleITK.GetArrayFromImage(load()).reshape(-1, *size[2::-1], components)

    return Frames(
        components * int(np.prod(size[3:])),
        lambda frame: voxels()[frame // components, ..., frame % components].T,
        LPS_TO_RAS @ voxel_to_lps,
        unoriented=unoriented,
        statements=in_dicom_fields(
            {name: header.GetMetaData(key).strip() for name, key in _DICOM_KEYS.items() if header.HasMetaDataKey(key)}
        ),
    )
