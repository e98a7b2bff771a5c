import dataclasses
import json

import nibabel
import pytest
import SimpleITK

from pet_alzheimer import Refusal
from pet_alzheimer.domain.options import StatedFacts
from pet_alzheimer.io.bids import bids_acquisition
from pet_alzheimer.io.facts import stated_tracer
from pet_alzheimer.io.formats import files_of
from pet_alzheimer.io.reading import open_frames
from pet_alzheimer.io.scan import Acquisition
from pet_alzheimer.preprocessing.static_scan import read_scan
from support.dicom import item, write_series
from support.formats import write_ecat, written
from support.scans import save


@pytest.fixture
def stating(tmp_path):
    def acquisition(name="a", **sidecar):
        (tmp_path / f"{name}.json").write_text(json.dumps(sidecar))
        return bids_acquisition(tmp_path / f"{name}.nii.gz")

    return acquisition


def test_a_scan_inherits_the_sidecars_that_apply_to_it_and_the_nearest_wins(small, tmp_path):
    sidecars = {
        "data/pet.json": {"TracerName": "FDG", "InjectionStart": -60, "FrameDuration": [600]},
        "data/trc-FBB_pet.json": {"TracerName": "florbetaben"},
        "data/sub-1/sub-1_pet.json": {"InjectionStart": -5400},
        "data/sub-1/ses-a/pet/sub-1_ses-a_trc-FBB_pet.json": {"FrameTimesStart": [60], "FrameDuration": "n/a"},
    }
    others = {key: {"Modality": "MR"} for key in ("pet.json", "data/trc-AV45_pet.json", "data/T1w.json")}
    for name, content in (sidecars | others).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(json.dumps(content))
    save(small, path := tmp_path / "data/sub-1/ses-a/pet/sub-1_ses-a_trc-FBB_pet.nii.gz")
    stated = bids_acquisition(path)
    assert (stated.tracer, stated.tracer_origin) == ("florbetaben", "the inherited sidecar's TracerName")
    assert (stated.minutes_after_injection, stated.end_minutes_after_injection) == (91, 101)
    assert read_scan(path).acquisition == read_scan(nibabel.load(path)).acquisition == stated
    assert files_of(path) == [path, *(tmp_path / name for name in sidecars)]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("form", ["NIfTI", "NRRD", "ECAT"])
def test_a_sidecar_in_any_usual_encoding_serves_any_image_file(small, tmp_path, form, encoding):
    path = written(form, small, tmp_path / "a")
    sidecar = '{"TracerName": "FBB", "Units": "µCi", "InjectionStart": "-5400", "FrameTimesStart": ["60"]}'
    path.with_suffix(".json").write_text(sidecar, encoding=encoding)
    stated = open_frames(path).acquisition
    assert (stated.tracer, stated.minutes_after_injection) == ("FBB", 91)


@pytest.mark.parametrize(
    ("name", "sidecar", "given", "tracer"),
    [
        ("sub-1_trc-18FAV45_pet", {}, None, "florbetapir"),
        ("sub-1_acq-PIB_pet", {}, None, "pib"),
        ("sub-1_acq-fast_pet", {"TracerName": "Other"}, "fbb", "florbetaben"),
        ("sub-1_trc-FBB_pet", {"TracerName": "FDG"}, None, "florbetaben"),
        ("a", {"TracerName": "AV45", "Radiopharmaceutical": "Florbetaben"}, None, "florbetapir"),
        ("a", {"Radiopharmaceutical": "FDG", "SeriesDescription": "AV45 brain"}, None, "florbetapir"),
        ("a", {"SeriesDescription": "AV45 brain"}, "fbb", "florbetaben"),
        ("a", {"TracerName": "18F amyloid"}, "fbb", "florbetaben"),
        ("a", {"TracerName": "F-18"}, None, None),
    ],
)
def test_the_tracer_comes_from_the_plainest_statement(stating, name, sidecar, given, tracer):
    assert getattr(stated_tracer(stating(name, **sidecar), given), "name", None) == tracer


@pytest.mark.parametrize(
    ("name", "sidecar", "given", "cause"),
    [
        ("a", {"TracerName": "SynVesT1"}, "fdg", "'SynVesT1', by the sidecar's TracerName.*cannot be overruled"),
        ("sub-1_trc-18FXYZ_pet", {"TracerName": "FDG"}, "fdg", "'18FXYZ', by the trc- entity"),
        ("a", {"TracerName": "FDG", "Radiopharmaceutical": "FEOBV"}, None, "'FEOBV'"),
        ("a", {"TracerName": "FDG", "SeriesDescription": "Mayo FDOPA"}, "fdg", "'fdopa', by the sidecar's SeriesD"),
        ("sub-1_trc-AV45_pet", {}, "fbb", "given as florbetaben, but is 'AV45', by the trc- entity"),
        ("sub-1_trc-AV45_pet", {"TracerName": "FBB"}, "fbb", "'FBB' by the sidecar's TracerName, but 'AV45' by the"),
        ("a", {"TracerName": "amyloid"}, "fdg", "must be of that family"),
    ],
)
def test_a_tracer_that_is_unknown_or_in_conflict_is_refused_with_its_origin(stating, name, sidecar, given, cause):
    with pytest.raises(Refusal, match=cause):
        stated_tracer(stating(name, **sidecar), given)


def test_a_default_code_does_not_hide_the_tracer_that_was_typed(small, tmp_path):
    drug = item(Radiopharmaceutical="SynVesT1", RadiopharmaceuticalCodeSequence=item(CodeMeaning="Fluorodeoxyglucose"))
    folder = write_series(small, tmp_path, RadiopharmaceuticalInformationSequence=drug)
    assert read_scan(folder).acquisition.tracer == "SynVesT1"


@pytest.mark.parametrize(
    ("name", "sidecar"),
    [
        ("sub-1_rec-nacdyn_pet", {"AttenuationCorrection": "CT"}),
        ("3 PET_NAC", {}),
        ("brain-noAC", {}),
        *(("a", {"AttenuationCorrection": text}) for text in ("none", "No attenuation correction", "NAC", False)),
        ("a", {"AttenuationCorrectionMethod": "NONE"}),
        ("a", {"CorrectedImage": ["DECY", "NORM"]}),
        ("a", {"SeriesDescription": "Brain Uncorrected", "AttenuationCorrectionMethod": "measured"}),
    ],
)
def test_an_image_that_its_name_or_sidecar_calls_uncorrected_is_refused(stating, name, sidecar):
    with pytest.raises(Refusal, match="not corrected for attenuation, by the"):
        stating(name, **sidecar)


@pytest.mark.parametrize(
    ("name", "sidecar"),
    [
        *((name, {}) for name in ("NACC012345", "NAC_001", "Nachtigall", "sub-NAC_ses-nac_rec-acstat_pet")),
        ("NAC trial", {"AttenuationCorrection": "CT"}),
        *(("a", {"AttenuationCorrection": text}) for text in ("n/a", "CT, no scatter", "Non-rigid atlas", "0.096/cm")),
    ],
)
def test_an_image_that_only_seems_to_be_called_uncorrected_is_taken(stating, name, sidecar):
    assert stating(name, TracerName="FDG", **sidecar).tracer == "FDG"


def test_an_uncorrected_image_is_refused_by_the_header_of_any_format(small, tmp_path):
    image = SimpleITK.ReadImage(save(small, tmp_path / "a.nii"))
    image.SetMetaData("0028|0051", "DECY\\NORM")
    SimpleITK.WriteImage(image, tmp_path / "a.mha")
    ecat = write_ecat(tmp_path / "a.v", [small.voxels], (2, 2, 2), corrections=513)
    for source in (image, tmp_path / "a.mha", ecat):
        with pytest.raises(Refusal, match="not corrected for attenuation"):
            read_scan(source)
    assert open_frames(write_ecat(ecat, [small.voxels], (2, 2, 2), corrections=515)).count == 1


@pytest.mark.parametrize(
    ("injection", "starts", "durations", "start", "end", "doubt"),
    [
        (0, [0, 600, 3000], [600, 2400, 1200], 0, 70, None),
        (30, [0, 600, 3000], [600, 2400, 1200], -0.5, 69.5, None),
        (-3000, [[0], [300]], 300, 50, 60, None),
        (0, [3000, 3300, 3600], None, 50, 65, None),
        (0, [0, 300, 5400, 5700], None, 0, 100, None),
        (-3000, [0, 600], [600, 0], 50, 60, None),
        (0, [0], [1200], None, None, "very time of injection"),
        (3000, [0], [1200], None, None, "50.0 minutes before the injection"),
        (-3e6, [0, 3e5], [3e5, 3e5], None, None, "50,000 minutes after injection, as if milliseconds"),
        (0, [1200], [600_000], 20, 30, "read as milliseconds"),
        (0, [3000, 3300], [3300, 3600], 50, 60, "overlap"),
        (-3000, [0], [-5], 50, None, "not a positive number"),
        ("09:00", [0], [1200], None, None, "not a number"),
    ],
)
def test_an_impossible_time_is_named_and_the_rest_are_kept(stating, injection, starts, durations, start, end, doubt):
    stated = stating(InjectionStart=injection, FrameTimesStart=starts, FrameDuration=durations)
    assert (stated.minutes_after_injection, stated.end_minutes_after_injection) == (start, end)
    assert doubt in stated.time_note if doubt else stated.time_note is None


@pytest.mark.parametrize(
    "sidecar",
    [
        {"InjectionStart": -1200},
        {"InjectionStart": "09:00:00", "TimeZero": "09:20:00"},
        {"InjectionStart": 0, "ScanStart": 1200},
        {"InjectionStart": 0, "ScanStart": 1200, "FrameTimesStart": [0]},
        {"InjectionStart": 0, "TimeZero": "09:20:00", "RadiopharmaceuticalStartTime": "09:00:00"},
        {"SeriesTime": "09:05:00.000000", "RadiopharmaceuticalStartTime": "090000", "FrameTimesStart": [900]},
    ],
)
def test_every_way_that_a_sidecar_states_the_start_is_read(stating, sidecar):
    assert stating(**sidecar).minutes_after_injection == 20


def test_the_minutes_that_are_given_win_and_the_files_are_named(small, tmp_path, stating):
    stating(InjectionStart=0, FrameTimesStart=[1200], FrameDuration=[600])
    stated = read_scan(save(small, tmp_path / "a.nii.gz"), StatedFacts(minutes=50)).acquisition
    assert (stated.minutes_after_injection, stated.end_minutes_after_injection) == (50, 60)
    assert "given as 50 minutes after injection, and is 20 by the sidecar's InjectionStart" in stated.time_note


def test_an_acquisition_survives_json(small, tmp_path):
    stated = read_scan(write_series(small, tmp_path, ActualFrameDuration=600_000)).acquisition
    assert Acquisition(**json.loads(json.dumps(dataclasses.asdict(stated))) | {"notes": ()}) == stated
