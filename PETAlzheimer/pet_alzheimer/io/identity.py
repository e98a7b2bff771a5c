"""Whose scan it is. Identity goes into reports and Slicer's scene, and nowhere else."""

import re
from collections.abc import Mapping

# By DICOM keyword, so that a report can be filed in the same study.
Identity = Mapping[str, str]

PATIENT_AND_STUDY = (
    *("PatientName", "PatientID", "IssuerOfPatientID", "PatientBirthDate", "PatientSex"),
    *("StudyInstanceUID", "StudyDate", "StudyTime", "StudyID", "AccessionNumber", "ReferringPhysicianName"),
)
KEYWORDS = (*PATIENT_AND_STUDY, "SeriesDescription", "SeriesNumber")


def identity_lines(identity: Identity) -> list[str]:
    """The patient, then the series; either is left out if nothing is known of it."""
    name = ", ".join(part for part in identity.get("PatientName", "").split("=")[0].split("^") if part)
    patient = [name, _labelled("ID", identity.get("PatientID")), _labelled("born", _date(identity, "PatientBirthDate"))]
    series = [
        _date(identity, "StudyDate"),
        _labelled("series", identity.get("SeriesNumber")),
        identity.get("SeriesDescription"),
    ]
    return [" · ".join(filter(None, parts)) for parts in ([*patient, identity.get("PatientSex")], series) if any(parts)]


def _labelled(label: str, value: str | None) -> str | None:
    return f"{label} {value}" if value else None


def _date(identity: Identity, keyword: str) -> str:
    return re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", identity.get(keyword, ""))
