"""Writes scans as DICOM series."""

import numpy as np
import pydicom
from pydicom.uid import (
    EnhancedPETImageStorage,
    ExplicitVRLittleEndian,
    PositronEmissionTomographyImageStorage,
    generate_uid,
)

PATIENT = {"PatientName": "Müller^<b>Test</b>", "PatientID": "ID-4711", "PatientBirthDate": "19500102"}
FILE_FORMAT = {"write_like_original": False} if pydicom.__version__ < "3" else {"enforce_file_format": True}


def write_series(scan, folder, tracer="Fluorodeoxyglucose", injected="093000", shuffled=True, **attributes):
    """Each slice has its own slope, the first a whole number, and `shuffled` file names are out of order."""
    folder.mkdir(parents=True, exist_ok=True)
    to_lps = np.diag([-1, -1, 1, 1]) @ scan.voxel_to_ras
    spacing = np.linalg.norm(to_lps[:3, :3], axis=0)
    drug = pydicom.Dataset()
    drug.RadionuclideHalfLife = 6586.2
    drug.Radiopharmaceutical, drug.RadiopharmaceuticalStartTime = tracer, injected
    shared = {
        "SpecificCharacterSet": "ISO_IR 192",
        "SOPClassUID": PositronEmissionTomographyImageStorage,
        "StudyInstanceUID": generate_uid(),
        "SeriesInstanceUID": generate_uid(),
        "Modality": "PT",
        "SeriesDescription": "Brain AC",
        "StudyDate": "20260304",
        "AcquisitionTime": "101500",
        "PatientAge": "076Y",
        "CorrectedImage": ["DECY", "ATTN"],
        "RadiopharmaceuticalInformationSequence": [drug],
        "ImageOrientationPatient": _decimals((to_lps[:3, :2] / spacing[:2]).T.ravel()),
        "PixelSpacing": _decimals(spacing[1::-1]),
        "Columns": scan.voxels.shape[0],
        "Rows": scan.voxels.shape[1],
        "SamplesPerPixel": 1,
        "PhotometricInterpretation": "MONOCHROME2",
        "BitsAllocated": 16,
        "BitsStored": 16,
        "HighBit": 15,
        "PixelRepresentation": 1,
        "RescaleIntercept": 0,
        **PATIENT,
        **attributes,
    }
    count = scan.voxels.shape[2]
    for k, name in enumerate(np.random.default_rng(0).permutation(count) if shuffled else range(count)):
        plane = scan.voxels[:, :, k].T
        slope = float(f"{max(1e-3, plane.max() / 32000):.6g}") if k else 1
        image = pydicom.Dataset()
        image.update(shared)
        image.SOPInstanceUID, image.RescaleSlope, image.InstanceNumber = generate_uid(), slope, k + 1
        image.ImagePositionPatient = _decimals((to_lps @ [0, 0, k, 1])[:3])
        image.PixelData = np.round(plane / slope).astype("<i2").tobytes()
        image.file_meta = pydicom.dataset.FileMetaDataset()
        image.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
        pydicom.dcmwrite(folder / f"IM{name:04d}", image, **FILE_FORMAT)
    return folder


def as_enhanced(folder, path):
    """All the folder's slices as one enhanced multi-frame file, in the order of their file names."""
    slices = [pydicom.dcmread(file) for file in sorted(folder.rglob("IM*"))]

    def sequence(image, **groups):
        item = pydicom.Dataset()
        for name, values in groups.items():
            inner = pydicom.Dataset()
            inner.update(values if isinstance(values, dict) else {key: image[key].value for key in values})
            setattr(item, f"{name}Sequence", [inner])
        return item

    frames = [
        sequence(
            image,
            PlanePosition=["ImagePositionPatient"],
            PixelValueTransformation=["RescaleSlope", "RescaleIntercept"],
            FrameContent={
                "FrameAcquisitionDateTime": f"20260304{image.AcquisitionTime}+0100",
                "FrameAcquisitionDuration": float(image.get("ActualFrameDuration", 0)),
            },
        )
        for image in slices
    ]
    whole = slices[0]
    shared = sequence(whole, PlaneOrientation=["ImageOrientationPatient"], PixelMeasures=["PixelSpacing"])
    whole.PixelData = b"".join(image.PixelData for image in slices)
    for keyword in (
        "ImagePositionPatient",
        "ImageOrientationPatient",
        "PixelSpacing",
        "RescaleSlope",
        "AcquisitionTime",
        "CorrectedImage",
    ):
        del whole[keyword]
    whole.SOPClassUID, whole.NumberOfFrames, whole.AttenuationCorrected = EnhancedPETImageStorage, len(frames), "YES"
    whole.SharedFunctionalGroupsSequence, whole.PerFrameFunctionalGroupsSequence = [shared], frames
    pydicom.dcmwrite(path, whole, **FILE_FORMAT)
    return path


def as_legacy_converted(folder, path):
    """As `as_enhanced`, with the elements that have no functional group kept as the standard's conversion has it."""
    slices = [pydicom.dcmread(file) for file in sorted(folder.rglob("IM*"))]
    whole = pydicom.dcmread(as_enhanced(folder, path))
    shared = ("CorrectedImage", "RadiopharmaceuticalInformationSequence", "DecayCorrection", "ActualFrameDuration")
    kept = {keyword: slices[0][keyword].value for keyword in shared if keyword in slices[0]}
    whole.SharedFunctionalGroupsSequence[0].UnassignedSharedConvertedAttributesSequence = item(**kept)
    for frame, image in zip(whole.PerFrameFunctionalGroupsSequence, slices, strict=True):
        frame.UnassignedPerFrameConvertedAttributesSequence = item(AcquisitionTime=image.AcquisitionTime)
        del frame.FrameContentSequence
    for keyword in {*kept, "AttenuationCorrected"} & {*whole.dir()}:
        del whole[keyword]
    whole.SOPClassUID = pydicom.uid.LegacyConvertedEnhancedPETImageStorage
    pydicom.dcmwrite(path, whole, **FILE_FORMAT)
    return path


def item(**elements):
    """A sequence of one."""
    dataset = pydicom.Dataset()
    dataset.update(elements)
    return [dataset]


def edit_slices(folder, edit):
    for file in sorted(folder.iterdir()):
        image = pydicom.dcmread(file)
        edit(image)
        image.save_as(file)
    return folder


def _decimals(values):
    return [f"{value:.6f}" for value in values]
