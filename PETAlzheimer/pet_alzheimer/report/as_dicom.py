"""The report of one scan as a Secondary Capture image in the patient's study, which any PACS can show."""

import datetime
import textwrap
import unicodedata
from pathlib import Path

import numpy as np
import pydicom
from PIL import Image, ImageDraw, ImageFont
from pydicom.uid import ExplicitVRLittleEndian, SecondaryCaptureImageStorage, generate_uid

from ..io.identity import PATIENT_AND_STUDY
from ..runtime.errors import Refusal
from ..runtime.files import written_whole
from ..runtime.version import __version__
from .as_text import closing, region_table, report_text, summary
from .colours import coloured
from .figures import Strip, strips_of
from .report_data import ReportData

_WIDTH, _MARGIN, _LINE, _PICTURE_HEIGHT = 1400, 30, 25, 240
_MOST_COMMENT_BYTES = 10240
_FONT = ImageFont.load_default(19)
# Slicer 5.10 has pydicom 2, which names this argument otherwise.
_FILE_FORMAT: dict = {"write_like_original": False} if pydicom.__version__ < "3" else {"enforce_file_format": True}

_SECONDARY_CAPTURE = {
    "SOPClassUID": SecondaryCaptureImageStorage,
    "Modality": "OT",
    "ConversionType": "WSD",
    "ImageType": ["DERIVED", "SECONDARY"],
    "SeriesDescription": "PETAlzheimer report - research use only",
    "SeriesNumber": 9001,
    "InstanceNumber": 1,
    "PatientOrientation": "",
    "BodyPartExamined": "BRAIN",
    "SecondaryCaptureDeviceManufacturerModelName": "PETAlzheimer",
    "SecondaryCaptureDeviceSoftwareVersions": __version__,
    "BurnedInAnnotation": "YES",
    "SamplesPerPixel": 3,
    "PhotometricInterpretation": "RGB",
    "PlanarConfiguration": 0,
    "BitsAllocated": 8,
    "BitsStored": 8,
    "HighBit": 7,
    "PixelRepresentation": 0,
}


def write_dicom_report(report_data: ReportData, path: Path) -> None:
    if not report_data.has_study:
        raise Refusal("A DICOM report belongs in the patient's study, and this scan names none.")
    now, page = datetime.datetime.now(), _page(report_data)
    attributes = {
        "SpecificCharacterSet": "ISO_IR 192",
        **{keyword: report_data.identity.get(keyword, "") for keyword in PATIENT_AND_STUDY},
        **_SECONDARY_CAPTURE,
        "SOPInstanceUID": generate_uid(None),
        "SeriesInstanceUID": generate_uid(None),
        "ContentDate": now.strftime("%Y%m%d"),
        "ContentTime": now.strftime("%H%M%S"),
        "ImageComments": report_text(report_data).encode()[:_MOST_COMMENT_BYTES].decode(errors="ignore"),
        "Rows": page.height,
        "Columns": page.width,
    }
    image = pydicom.Dataset()
    for keyword, value in attributes.items():
        setattr(image, keyword, value)
    image.file_meta = pydicom.dataset.FileMetaDataset()
    image.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
    image.add_new("PixelData", "OB", page.tobytes())
    with written_whole(path) as draft:
        pydicom.dcmwrite(draft, image, **_FILE_FORMAT)


def _page(report_data: ReportData) -> Image.Image:
    strips = strips_of(report_data)
    meaning = report_data.record.get("heatmap_meaning")
    blocks = [
        _paragraphs(summary(report_data)),
        _strip(strips["registration"]),
        *([_strip(strips["heatmap"]), _paragraphs([meaning])] if meaning else []),
        _rows(region_table(report_data.record)),
        _paragraphs(closing(report_data)),
    ]
    return Image.fromarray(np.vstack([np.asarray(block) for block in blocks]))


def _paragraphs(paragraphs: list[str]) -> Image.Image:
    lines = [line for text in paragraphs for part in text.splitlines() for line in textwrap.wrap(part, 135)]
    return _rows([[line] for line in lines])


def _rows(rows: list[list[str]]) -> Image.Image:
    block = Image.new("RGB", (_WIDTH, _LINE * (len(rows) + 1)))
    for line, row in enumerate(rows):
        for column, cell in enumerate(row):
            _write(block, (_MARGIN + 110 * (column > 0) + 200 * column, _LINE * (line + 0.5)), cell)
    return block


def _strip(strip: Strip) -> Image.Image:
    block, left = Image.new("RGB", (_WIDTH, _PICTURE_HEIGHT + 2 * _LINE)), _MARGIN
    aspects = [picture.image.width / picture.image.height for picture in strip.pictures]
    height = int(min(_PICTURE_HEIGHT, (_WIDTH - 2 * _MARGIN) / sum(aspects)))
    for picture in strip.pictures:
        block.paste(image := picture.marked(height), (left, 0))
        _write(block, (left + image.width / 2, height), picture.caption, "ma")
        left += image.width
    if scale := strip.scale:
        bar = coloured(np.tile(np.linspace(scale.low, scale.high, 200), (_LINE - 8, 1)), scale)
        block.paste(Image.fromarray(bar.astype(np.uint8)), (_MARGIN, height + _LINE + 4))
        _write(block, (_MARGIN + 210, height + _LINE), f"{scale.low:.2g} to {scale.high:.2g} {scale.unit}")
    return block.crop((0, 0, _WIDTH, height + 2 * _LINE))


def _write(block: Image.Image, place: tuple[float, float], text: str, anchor: str = "la") -> None:
    # Pillow's own font has no accents; the header and the comment hold the exact text.
    plain = "".join(each for each in unicodedata.normalize("NFKD", text) if not unicodedata.combining(each))
    ImageDraw.Draw(block).text(place, plain, "white", _FONT, anchor)
