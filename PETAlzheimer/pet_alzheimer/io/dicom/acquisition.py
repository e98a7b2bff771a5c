"""What a series says about its tracer, its timing and its patient."""

import re

import pydicom

from ...domain.tracers import find_tracer
from ..identity import KEYWORDS
from ..scan import SIMULATED_MARK, Acquisition
from .planes import Plane, minute_of_day, minutes_between


def dicom_acquisition(image: pydicom.Dataset, planes: list[Plane]) -> Acquisition:
    drug = drug_of(image)
    code = (drug.get("RadiopharmaceuticalCodeSequence") or [pydicom.Dataset()])[0]
    names = [str(name) for name in (drug.get("Radiopharmaceutical"), code.get("CodeMeaning")) if name]
    age = re.fullmatch(r"(\d+)Y", image.get("PatientAge") or "")
    injection = minute_of_day(drug.get("RadiopharmaceuticalStartTime"), drug.get("RadiopharmaceuticalStartDateTime"))
    starts = [plane.start_min for plane in planes if plane.start_min is not None]
    return Acquisition(
        tracer=next((name for name in names if find_tracer(name)), names[0] if names else None),
        minutes_after_injection=None
        if injection is None or len(starts) < len(planes)
        else min(minutes_between(injection, start) for start in starts),
        age_years=int(age[1]) or None if age else None,
        simulated=image.get("ImageComments") == SIMULATED_MARK,
        identity={keyword: str(image.get(keyword)) for keyword in KEYWORDS if image.get(keyword)},
    )


def drug_of(image: pydicom.Dataset) -> pydicom.Dataset:
    return (image.get("RadiopharmaceuticalInformationSequence") or [pydicom.Dataset()])[0]
