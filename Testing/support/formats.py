"""Writes a scan in every format that is read, with other libraries' writers wherever there is one."""

import re
import shutil
from pathlib import Path

import imagecodecs
import nibabel
import numpy as np
import pydicom
import SimpleITK
from nibabel import ecat

from .dicom import as_enhanced, edit_slices, write_series


def written(form, scan, folder):
    folder.mkdir(parents=True)
    return FORMATS[form](scan, folder)


def write_ecat(path, frames, spacing_mm, starts_s=(0,), wait_s=0, corrections=0, **main_fields):
    """nibabel cannot make a new ECAT file, so this fills in its header records. Frames last 5 minutes."""
    main = np.zeros((), ecat.hdr_dtype.newbyteorder(">"))
    main["magic_number"], main["sw_version"], main["file_type"] = b"MATRIX72v", 74, 7
    main["num_frames"], main["patient_orientation"], main["ecat_calibration_factor"] = len(frames), 8, 2
    main["dose_start_time"], main["scan_start_time"] = 10**9, 10**9 + wait_s
    for name, value in main_fields.items():
        main[name] = value
    directory, blocks = np.zeros((32, 4), ">i4"), []
    directory[0] = 31 - len(frames), 2, 0, len(frames)
    for number, (voxels, start_s) in enumerate(zip(frames, starts_s, strict=True), 1):
        sub = np.zeros((), ecat.subhdr_dtype.newbyteorder(">"))
        sub["data_type"], sub["scale_factor"] = 6, (scale := voxels.max() / 32000) / 2
        sub["frame_start_time"], sub["frame_duration"] = 1000 * start_s, 300_000
        sub["corrections_applied"] = corrections
        for axis, count, size_mm in zip("xyz", voxels.shape, spacing_mm, strict=True):
            sub[f"{axis}_dimension"], sub[f"{axis}_pixel_size"] = count, size_mm / 10
        data = (voxels / scale).round().astype(">i2").tobytes("F")
        first = 3 + sum(map(len, blocks)) // 512
        blocks.append(sub.tobytes().ljust(512, b"\0") + data + bytes(-len(data) % 512))
        directory[number] = 0x01010000 + number, first, first + len(blocks[-1]) // 512 - 1, 1
    path.write_bytes(main.tobytes().ljust(512, b"\0") + directory.tobytes() + b"".join(blocks))
    return path


def _nibabel(kind, name, oriented=True):
    def write(scan, folder):
        image = kind(scan.voxels.astype(np.float32), scan.voxel_to_ras if oriented else None)
        image.header.set_zooms(scan.grid.spacing_mm)
        image.to_filename(folder / name)
        return folder / name

    return write


def _as_itk(scan):
    to_lps = np.diag([-1, -1, 1, 1]) @ scan.voxel_to_ras
    image = SimpleITK.GetImageFromArray(scan.voxels.T)
    image.SetSpacing(scan.grid.spacing_mm)
    image.SetOrigin(to_lps[:3, 3])
    image.SetDirection((to_lps[:3, :3] / scan.grid.spacing_mm).ravel())
    return image


def _itk(name, compressed=False, without=None):
    def write(scan, folder):
        SimpleITK.WriteImage(_as_itk(scan), str(folder / name), compressed)
        if without:
            (folder / name).write_bytes(re.sub(*without, (folder / name).read_bytes()))
        return folder / name

    return write


def _with_gdcm(compressor, syntax):
    def compress(image):
        scratch, pixels = Path(f"{image.filename}.dcm"), SimpleITK.GetImageFromArray(image.pixel_array)
        SimpleITK.WriteImage(pixels, str(scratch), True, compressor=compressor)
        coded = pydicom.dcmread(scratch)
        scratch.unlink()
        assert coded.file_meta.TransferSyntaxUID == syntax
        _encapsulate(image, coded.PixelData, syntax)

    return compress


def _with_jpeg_ls(image):
    stream = imagecodecs.jpegls_encode(image.pixel_array.view(np.uint16))
    _encapsulate(image, pydicom.encaps.encapsulate([stream]), pydicom.uid.JPEGLSLossless)


def _encapsulate(image, data, syntax):
    image.PixelData, image.file_meta.TransferSyntaxUID = data, syntax
    image["PixelData"].is_undefined_length, image["PixelData"].VR = True, "OB"


def _compressed(compress):
    return lambda scan, folder: edit_slices(write_series(scan, folder), compress)


def _zipped(scan, folder):
    write_series(scan, folder / "study/PT/1")
    return Path(shutil.make_archive(folder / "study", "zip", folder / "study"))


UNORIENTED = {
    "bare NIfTI": _nibabel(nibabel.Nifti1Image, "a.nii", oriented=False),
    "Analyze": _nibabel(nibabel.AnalyzeImage, "a.hdr", oriented=False),
    "bare MetaImage": _itk("a.mha", without=(rb"(TransformMatrix|AnatomicalOrientation) = .*\n", b"")),
    "bare NRRD": _itk("a.nrrd", without=(rb"space: .*\n", b"space dimension: 3\n")),
    "ECAT": lambda scan, folder: write_ecat(folder / "a.v", [scan.voxels], scan.grid.spacing_mm),
}
FORMATS = {
    "NIfTI": _nibabel(nibabel.Nifti1Image, "a.nii"),
    "compressed NIfTI-2": _nibabel(nibabel.Nifti2Image, "A.NII.GZ"),
    "Analyze with .mat": _nibabel(nibabel.Spm2AnalyzeImage, "a.img"),
    "NRRD": _itk("a.nrrd", compressed=True),
    "detached NRRD": _itk("a.nhdr"),
    "MetaImage": _itk("a.mha", compressed=True),
    "detached MetaImage": _itk("a.mhd"),
    "DICOM": write_series,
    "enhanced DICOM": lambda scan, folder: as_enhanced(write_series(scan, folder / "slices"), folder / "whole"),
    "run-length DICOM": _compressed(lambda image: image.compress(pydicom.uid.RLELossless)),
    "JPEG 2000 DICOM": _compressed(_with_gdcm("JPEG2000", pydicom.uid.JPEG2000Lossless)),
    "lossless JPEG DICOM": _compressed(_with_gdcm("JPEG", pydicom.uid.JPEGLosslessSV1)),
    "JPEG-LS DICOM": _compressed(_with_jpeg_ls),
    "zipped DICOM": _zipped,
    **UNORIENTED,
}
