"""DICOM PET, classic and enhanced, through pydicom."""

from .headers import read_headers
from .series import open_dicom, open_series

__all__ = ["open_dicom", "open_series", "read_headers"]
