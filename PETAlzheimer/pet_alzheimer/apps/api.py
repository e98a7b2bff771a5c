"""The Python calls."""

from pathlib import Path
from typing import Any

from ..domain.filing import Filing
from ..domain.options import File, Options
from ..io.reading import ScanSource
from ..pipeline.analysis import Analysis
from ..pipeline.single_scan import Pipeline
from ..quantification.differential import Pattern
from ..report.cautions import cautions
from ..report.folder import write_result
from ..report.stored import put_in_place
from ..report.wording import findings
from ..runtime.files import draft_folder, remove_draft_folders
from ..runtime.locks import locked
from .pseudonyms import check_not_mixed, check_outside_anonymous_folders
from .recognition import filing_of


class Result(Analysis):
    """What `classify` and `measure_only` give for one scan."""

    @property
    def findings(self) -> list[str]:
        """The result in words, with the leading finding first."""
        return findings(self)

    @property
    def cautions(self) -> list[str]:
        """What a reader should know about the scan, such as that its time after injection is unknown."""
        return cautions(self)

    @property
    def pattern(self) -> Pattern | None:
        """For FDG, the differential: its `label` is normal, AD, DLB, FTD or other, and it has `scores`."""
        return self.measurements.pattern

    def __repr__(self) -> str:
        return f"<Result: {' '.join([*self.findings, *self.cautions, self.notice])}>"

    def save(self, folder: File) -> None:
        """Writes `result.json`, `report.html` and the maps.

        Args:
            folder: Where to write. It is made if need be, and an earlier result in it that differs is set aside
                in `earlier-1`, `earlier-2` and so on.

        Raises:
            Refusal: A file that is not part of a result would be overwritten, or anonymous and named results
                would be mixed.
        """
        path, anonymous = Path(folder), self.options.outputs.anonymous
        about: Filing = {"scan_id": None}
        if anonymous:
            about["anonymous"] = True
        else:
            check_outside_anonymous_folders(path)
            about |= filing_of(Path(self.source), path.parent) if self.source else {}
        path.mkdir(parents=True, exist_ok=True)
        with locked(path):
            remove_draft_folders(path)
            check_not_mixed(path, anonymous)
            with draft_folder(path) as drafts:
                write_result(self, drafts / "result", about, None if anonymous else self.source)
                put_in_place(drafts / "result", path)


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
        mni_space: "spm" or "icbm2009": the space that `aligned`, `masks` and `save_aligned` mean. By default
            `aligned` takes the one that the fit shows, and the others SPM's.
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
        anonymous: Whether `Result.save` leaves out the patient and the names of the scan's and the masks' files.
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
