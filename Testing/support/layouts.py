"""Writes simulated subjects as an ADNI download or a BIDS dataset."""

import csv
import json
from datetime import date, timedelta

import numpy as np

from pet_alzheimer.domain.tracers import FDG
from pet_alzheimer.io.scan import SIMULATED_MARK
from pet_alzheimer.runtime.processes import in_processes
from pet_alzheimer.simulate.subjects import simulate_subject

from .dicom import write_series

UNIFORM = "Coreg, Avg, Std Img and Vox Siz, Uniform Resolution"
COLLECTION = [
    *("Image Data ID", "Subject", "Group", "Sex", "Age", "Visit"),
    *("Modality", "Description", "Type", "Acq Date", "Format", "Downloaded"),
]


def write_rows(path, header, rows, delimiter=","):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=delimiter).writerows([header, *rows])
    return path


def image_folder(root, subject, description, day, last_part):
    return root / "ADNI" / subject / description.replace(" ", "_") / f"{day}_09_30_00.0" / last_part


def collection_row(number, subject, group, description, day, visit="bl", modality="PET", sex="F", age=70):
    acquired = f"{day.month}/{day.day:02d}/{day.year}"
    return [f"I{number}", subject, group, sex, age, visit, modality, description, "Processed", acquired, "DCM", ""]


def write_adni_download(root, sizes, seed):
    """DICOM series of `sizes` (NC, MCI, AD) subjects, with the collection's table and DXSUM."""
    numbers = [3 * turn + place for place, size in enumerate(sizes) for turn in range(size)]
    rows = list(in_processes(_write_subject, [(root, seed, number) for number in numbers], "Writing"))
    write_rows(root / "FDG_1_04_2027.csv", COLLECTION, [row for row, _ in rows])
    write_rows(root / "DXSUM_04Jan2027.csv", ["PTID", "RID", "VISCODE2", "EXAMDATE", "DIAGNOSIS"], [e for _, e in rows])
    return root


def _write_subject(root, seed, number):
    random = np.random.default_rng([seed, number, 1])
    subject, day = f"{900 + random.integers(8)}_S_{number + 1:04d}", date(2006, 1, 1) + timedelta(number)
    folder = image_folder(root, subject, UNIFORM, day, f"I{1000 + number}")
    write_series(simulate_subject(FDG, seed, number).scan, folder, ImageComments=SIMULATED_MARK)
    group = random.choice([["CN", "CN", "SMC"], ["MCI", "EMCI", "LMCI"], ["AD"]][number % 3])
    about = {"sex": random.choice(["F", "M"]), "age": round(random.normal(75, 6))}
    exam = [subject, number + 1, "bl", day - timedelta(int(random.integers(40))), number % 3 + 1]
    return collection_row(1000 + number, subject, group, UNIFORM, day, **about), exam


def add_bids_image(root, subject, session, entities="", tracer="FDG", minutes=None):
    """A stand-in with bytes of its own, for tests that read no image."""
    name = "_".join(filter(None, [subject, session, entities, "pet"]))
    folder = root / subject / session / "pet"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{name}.nii.gz").write_text(name)
    sidecar = {"TracerName": tracer}
    if minutes:
        start, end = (60 * each for each in minutes)
        sidecar |= {"InjectionStart": 0, "ScanStart": start, "FrameTimesStart": [start], "FrameDuration": [end - start]}
    (folder / f"{name}.json").write_text(json.dumps(sidecar))
