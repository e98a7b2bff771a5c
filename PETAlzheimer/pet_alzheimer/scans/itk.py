"""NRRD and MetaImage files, and SimpleITK images."""

import re
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
import SimpleITK

from ..errors import Refusal
from ..space.grid import affine
from .formats import text_header
from .scan import LPS_TO_RAS, Frames, check_shape


def open_with_itk(path: Path) -> Frames:
    reader = SimpleITK.ImageFileReader()
    reader.SetFileName(str(path))
    reader.SetImageIO("NrrdImageIO" if (is_nrrd := path.suffix.lower() in (".nrrd", ".nhdr")) else "MetaImageIO")
    reader.ReadImageInformation()
    if is_nrrd:
        space = reader.GetMetaData("NRRD_space") if reader.HasMetaDataKey("NRRD_space") else ""
        is_oriented = space.startswith(("left", "right"))
    else:
        is_oriented = bool(re.search(rb"^(TransformMatrix|Rotation|Orientation) *=", text_header(path), re.MULTILINE))
    if re.search(rb"^kinds:.*color", text_header(path), re.MULTILINE | re.IGNORECASE):
        raise Refusal("The file holds colours, not PET activity.")
    doubt = None if is_oriented else "The file names no anatomical space"
    return _frames(reader, reader.GetNumberOfComponents(), reader.Execute, doubt)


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
    )
