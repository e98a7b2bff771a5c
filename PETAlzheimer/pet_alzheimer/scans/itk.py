"""NRRD and MetaImage files, and SimpleITK images."""

from pathlib import Path

import numpy as np
import SimpleITK

from ..errors import Refusal
from ..space.grid import affine
from .scan import LPS_TO_RAS, Scan, check_shape


def read_with_itk(path: Path) -> Scan:
    reader = SimpleITK.ImageFileReader()
    reader.SetFileName(str(path))
    reader.ReadImageInformation()
    check_shape((*reader.GetSize(), reader.GetNumberOfComponents()))
    if path.suffix.lower() in (".nrrd", ".nhdr"):
        _require_anatomical_space(reader)
    return from_simpleitk(reader.Execute())


def from_simpleitk(image: SimpleITK.Image) -> Scan:
    check_shape((*image.GetSize(), image.GetNumberOfComponentsPerPixel()))
    directions = np.reshape(image.GetDirection(), (image.GetDimension(), -1))
    voxel_to_lps = affine((directions * image.GetSpacing())[:3, :3], np.array(image.GetOrigin()[:3]))
    voxels = SimpleITK.GetArrayFromImage(image).T.reshape(image.GetSize()[:3])
    return Scan(voxels, LPS_TO_RAS @ voxel_to_lps)


def _require_anatomical_space(reader: SimpleITK.ImageFileReader) -> None:
    space = reader.GetMetaData("NRRD_space") if reader.HasMetaDataKey("NRRD_space") else ""
    if not space.startswith(("left", "right")):
        raise Refusal("The file names no anatomical space, so left and right cannot be known.")
