"""The Python calls."""

from pathlib import Path
from typing import Any

from ..domain.options import File, Options
from ..io.reading import ScanSource
from ..pipeline.analysis import Analysis
from ..pipeline.single_scan import Pipeline
from ..report.folder import write_result


class Result(Analysis):
    """What `classify` and `measure_only` give for one scan."""

    def save(self, folder: File) -> None:
        """Writes `result.json`, `report.html` and the maps.

        Args:
            folder: Where to write. It is made if need be, and an earlier result in it is replaced.

        Raises:
            Refusal: A file that is not part of a result would be overwritten.
        """
        write_result(self, Path(folder))


def classify(scan: ScanSource, tracer: str | None = None, **options: Any) -> Result:
    """Registers a brain PET to the template, then classifies, explains and measures it.

    Args:
        scan: The path of an image, a DICOM folder or a zip; or a nibabel or SimpleITK image.
        tracer: Such as "fdg" or "florbetaben". By default, the one that the file states.

    Keyword Args:
        input_fwhm: The scan's resolution in millimetres.
        minutes: The time from injection to the start of the scan.
        age: The patient's age in years, for z-scores.
        axes: Where the voxel axes point, such as "LAS", for a file that does not say.
        aligned: Whether the scan is in MNI space already, and is to be measured as it lies.
        mni_space: "spm" or "icbm2009": the space that `aligned`, `masks` and `save_aligned` mean.
        start: A 4 x 4 `template_to_scan` for the registration to start from.
        model: The path of a model, in place of the tracer's bundled one.
        normals: The path of a normal database, for z-scores.
        calibration: The path of a Centiloid calibration.
        masks: The path of a mask or label image in MNI space, or several, for further ROIs.
        device: "auto", "cpu" or "cuda".
        heatmap: Whether to compute the occlusion heatmap.
        occlusion: "control" replaces cubes with the control mean, and "paper" blacks out squares.
        reference: "pons", "whole-cerebellum" or "cerebellar-grey", for the regional SUVR.
        save_aligned: Whether `Result.save` also writes the SUVR image in MNI space.
        anonymous: Whether `Result.save` leaves out the patient and the file's name.
        dicom_report: Whether `Result.save` also writes the report into a DICOM scan's study.

    Returns:
        The label, the scores, the SUVR and the heatmap.

    Raises:
        Refusal: The scan, or a file that an option names, cannot give a trustworthy answer. The message says why.

    Example:
        result = classify("scan.nii.gz", tracer="fdg")
        print(result.label, result.probabilities)
    """
    return Result(**vars(Pipeline(Options.from_keywords(tracer=tracer, **options)).run(scan)))


def measure_only(scan: ScanSource, tracer: str | None = None, **options: Any) -> Result:
    """Registers a brain PET to the template and measures it, with no model.

    Args:
        scan: The path of an image, a DICOM folder or a zip; or a nibabel or SimpleITK image.
        tracer: Such as "fdg" or "pib". By default, the one that the file states.
        **options: The keyword arguments of `classify`.

    Returns:
        The SUVR and, for amyloid, the Centiloid value. The label and the heatmap are None.

    Raises:
        Refusal: The scan, or a file that an option names, cannot give a trustworthy answer. The message says why.
    """
    return Result(**vars(Pipeline(Options.from_keywords(tracer=tracer, **options), classifies=False).run(scan)))
