"""DICOM PET, classic and enhanced, through pydicom."""

from .series import open_dicom, open_series, read_headers

__all__ = ["open_dicom", "open_series", "read_headers"]
