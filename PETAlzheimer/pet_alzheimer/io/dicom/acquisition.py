"""What a series says about its tracer, its corrections and its patient."""

import re

import pydicom

from ..identity import KEYWORDS
from ..scan import SIMULATED_MARK, Acquisition
from ..statements import Statements, in_dicom_fields
from .headers import first_item

_STATING = ("AttenuationCorrected", "CorrectedImage", "SeriesDescription")


def dicom_acquisition(image: pydicom.Dataset) -> Acquisition:
    age = re.fullmatch(r"(\d+)Y", image.get("PatientAge") or "")
    return Acquisition(
        age_years=int(age[1]) or None if age else None,
        simulated=image.get("ImageComments") == SIMULATED_MARK,
        identity={keyword: str(image.get(keyword)) for keyword in KEYWORDS if image.get(keyword)},
    )


def dicom_statements(image: pydicom.Dataset) -> Statements:
    drugs = image.get("RadiopharmaceuticalInformationSequence") or []
    names = (drug.get("Radiopharmaceutical") for drug in drugs)
    codes = (first_item(drug, "RadiopharmaceuticalCodeSequence").get("CodeMeaning") for drug in drugs)
    return in_dicom_fields(
        {keyword: image.get(keyword) for keyword in _STATING}
        | {"Radiopharmaceutical": [*filter(None, names)], "RadiopharmaceuticalCodeSequence": [*filter(None, codes)]}
    )


def drug_of(image: pydicom.Dataset) -> pydicom.Dataset:
    return first_item(image, "RadiopharmaceuticalInformationSequence")


def kinds_of(image: pydicom.Dataset) -> set[str]:
    """Such as STATIC, GATED and MIP."""
    values = (image.get(keyword) or () for keyword in ("SeriesType", "ImageType"))
    return {kind for value in values for kind in ([value] if isinstance(value, str) else value)}
