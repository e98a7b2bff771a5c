from pathlib import Path

import pytest

from pet_alzheimer import Refusal
from pet_alzheimer.io.finding import Request, find_scans, requests_in
from pet_alzheimer.preprocessing.static_scan import read_scan
from support.dicom import write_series
from support.scans import save


def test_a_damaged_study_does_not_hide_the_others(small, tmp_path):
    studies = [write_series(small, tmp_path / name) for name in "ab"]
    for file in studies[0].iterdir():
        file.write_bytes(file.read_bytes()[:153])
    assert find_scans(str(tmp_path)) == list(map(str, studies))
    with pytest.raises(Refusal, match="damaged"):
        read_scan(studies[0])


def test_a_folder_of_scans_yields_each_file_and_each_study_but_no_result(small, tmp_path):
    expected = [save(small, tmp_path / "a.nii"), *(str(write_series(small, tmp_path / name)) for name in "bc")]
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "result.json").touch()
    save(small, tmp_path / "out" / "heatmap.nii.gz")
    assert find_scans(str(tmp_path)) == expected
    assert find_scans(expected[1]) == expected[1:2]


def test_the_files_of_one_series_and_a_scan_that_is_given_twice_count_once(small, tmp_path):
    files, nifti = sorted(map(str, write_series(small, tmp_path / "a").iterdir())), save(small, tmp_path / "b.nii")
    assert requests_in([*files, nifti, f"{tmp_path}/./b.nii"]) == [Request(files[0]), Request(nifti)]


def test_a_list_and_a_table_name_scans_from_their_own_folder(tmp_path):
    (tmp_path / "list.txt").write_text('# ours\r\n"a b.nii"\r\n\r\nsub\\c,d.nii \r\n', encoding="utf-8-sig")
    (tmp_path / "list.csv").write_text("File;Tracer;Age\ne.nii;AV45;70,5\nf.nii;;\n")
    assert requests_in([str(tmp_path / "list.txt"), str(tmp_path / "list.csv")]) == [
        Request(str(tmp_path / "a b.nii")),
        Request(str(tmp_path / "sub/c,d.nii")),
        Request(str(tmp_path / "e.nii"), {"tracer": "AV45", "age": 70.5}),
        Request(str(tmp_path / "f.nii")),
    ]


def test_bids_yields_its_pet_and_a_pair_its_header(tmp_path):
    for name in ("sub-1/pet/sub-1_pet.nii.gz", "sub-1/anat/sub-1_T1w.nii.gz", "x.hdr", "x.img", "._y.nii"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert find_scans(str(tmp_path)) == [str(tmp_path / "sub-1/pet/sub-1_pet.nii.gz"), str(tmp_path / "x.hdr")]


def test_linked_folders_are_followed_and_a_circle_of_them_ends(small, tmp_path):
    (tmp_path / "batch").mkdir()
    for name in "ab":
        (tmp_path / "batch" / name).symlink_to(write_series(small, tmp_path / name))
    (tmp_path / "a/back").symlink_to(tmp_path / "batch")
    assert find_scans(str(tmp_path / "batch")) == [str(tmp_path / "batch" / name) for name in "ab"]


def test_a_bad_row_of_a_table_costs_only_itself(tmp_path):
    rows = ["a.nii,90+", "b.nii,>89", "c.nii,old", "d.nii,70", "d.nii,71", ",72", "e,f.nii,73", "g.nii,74"]
    (tmp_path / "list.csv").write_text("\n".join(["scan,age", *rows]))
    notes = []
    requests = {Path(each.scan).stem: each for each in requests_in([str(tmp_path / "list.csv")], notes.append)}
    assert {name: each.stated["age"] for name, each in requests.items() if not each.problem} == {
        "a": 90,
        "b": 90,
        "g": 74,
    }
    assert "line 4" in requests["c"].problem and "twice" in requests["d"].problem and "line 8" in requests["e"].problem
    assert "line 7: it names no scan" in notes[-1]


def test_every_patient_in_a_folder_is_a_scan_or_is_named(small, tmp_path):
    def series(folder, patient, modality):
        return write_series(small, tmp_path / folder, PatientID=patient, Modality=modality)

    series("a/pet", "a", "PT"), series("a/mri", "a", "MR"), series("only-ct", "b", "CT")
    # One PET file among many of CT, at a place that a sample of them misses.
    for copy in range(3):
        for file in series("loose", "c", "CT").iterdir():
            file.rename(file.with_name(f"{copy}-{file.name}"))
    next(series(".spare", "c", "PT").iterdir()).rename(tmp_path / "loose/0-IM0000-pet")
    for name in ("d.rar", "emptied/1.dcm", "papers/consent.pdf", "nothing/.keep"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "offline").symlink_to(tmp_path / "share")
    notes = []
    expected = ["a/pet", "d.rar", "emptied", "loose", "offline", "only-ct"]
    assert find_scans(str(tmp_path), notes.append) == [str(tmp_path / name) for name in expected]
    assert len(notes) == 1 and notes[0].endswith(": nothing, papers.")


def test_studies_that_are_sorted_by_series_stay_apart(small, tmp_path):
    folders = [
        write_series(small, tmp_path / kind / patient, StudyInstanceUID=f"1.{patient}", PatientID=patient)
        for kind in ("AC", "NAC")
        for patient in "12"
    ]
    assert find_scans(str(tmp_path)) == list(map(str, folders))


def test_two_subjects_links_to_one_file_are_two_scans_and_a_subject_without_pet_is_named(tmp_path):
    for name in (".annex", "dataset_description.json", "sub-3/anat/sub-3_T1w.nii"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    links, notes = [tmp_path / f"sub-{number}_pet.nii" for number in (1, 2)], []
    for link in links:
        link.symlink_to(tmp_path / ".annex")
    assert requests_in([str(tmp_path)], notes.append) == [Request(str(link)) for link in links]
    assert notes[0].endswith(": sub-3.")
