import dataclasses
import shutil

import numpy as np
import pytest

from pet_alzheimer import Refusal, measure_only
from pet_alzheimer.apps.cli import main
from pet_alzheimer.domain.families import METABOLISM
from pet_alzheimer.quantification.normals import Control, NormalsBuilder, load_normals
from pet_alzheimer.quantification.projections import FACES
from pet_alzheimer.runtime import processes as parallel
from pet_alzheimer.space.atlas import load_atlas
from pet_alzheimer.space.regions import SIDED_REGIONS
from support.scans import lowered, save, subject

AGES = np.linspace(55, 88, 12).round()
FRONTAL = SIDED_REGIONS.index(("prefrontal", "left"))


def aged(person, age):
    """Loses 1.2% of frontal uptake a year."""
    return lowered(person.scan, person.template_to_scan, load_atlas().near("prefrontal"), 0.012 * (age - 55))


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Stand-ins for a site's controls: saved without the mark of simulation, which `normals` would refuse."""
    folder = tmp_path_factory.mktemp("site")
    scans = [save(aged(subject("fdg", 3 * n), age), folder / f"{n}.nii") for n, age in enumerate(AGES)]
    rows = [f"{n};{scan};CN;{age:.0f}" for n, (scan, age) in enumerate(zip(scans, AGES, strict=True))]
    others = [f"0;{scans[1]};CN;60", f"99;{scans[2]};AD;70"]
    (folder / "controls.csv").write_text("\n".join(["subject;scan;diagnosis;age", *rows, *others]))
    assert main(["normals", str(folder / "controls.csv"), "--tracer", "fdg", "--out", str(folder / "fdg.normals")]) == 0
    return folder / "fdg.normals", scans


def test_the_database_records_what_it_was_made_from(site):
    card = load_normals(site[0]).card
    assert (card.tracer, card.reference, card.preprocessing.fwhm_mm, card.count) == ("fdg", "pons", 8, 12)
    assert (card.ages.youngest, card.ages.oldest) == (55, 90)


def test_cores_side_by_side_build_the_same_database_and_name_a_bad_scan(site, command, tmp_path, monkeypatch):
    monkeypatch.setattr(parallel, "processes_for", lambda count: 2)
    (tmp_path / "bad.nii").write_text("not an image")
    (tmp_path / "t.csv").write_text(
        site[0].with_name("controls.csv").read_text().replace("\n", "\nx;bad.nii;CN;70\n", 1)
    )
    monkeypatch.chdir(tmp_path)
    code, said = command("normals", "t.csv", "--tracer", "fdg", "--out", "db")
    assert code == 1 and "Left out bad.nii: The scan is damaged" in said
    for name, values in load_normals(site[0]).statistics.items():
        np.testing.assert_allclose(load_normals(tmp_path / "db").statistics[name], values, atol=1e-3)


def test_regional_z_scores_are_those_of_a_regression_on_age(site):
    database, scans = site
    suvr = np.array([measure_only(scan).measurements.regions[1 + FRONTAL].suvr for scan in scans])
    residuals = suvr - np.polyval(np.polyfit(AGES, suvr, 1), AGES)
    with_age, without = (measure_only(scans[-1], normals=database, age=age).measurements.z_scores for age in (88, None))
    assert with_age.regions[FRONTAL] == pytest.approx(residuals[-1] / residuals.std(ddof=2), abs=1e-3)
    assert without.regions[FRONTAL] == pytest.approx((suvr[-1] - suvr.mean()) / suvr.std(ddof=1), abs=1e-3)


def test_a_lesion_shows_in_the_z_map_and_its_projection(site, tmp_path):
    person, lesion = subject("fdg", 39), load_atlas().near("inferior parietal", side="right")
    result = measure_only(lowered(aged(person, 70), person.template_to_scan, lesion, 0.5), normals=site[0], age=70)
    z_scores, grey = result.measurements.z_scores, load_atlas().grey > 0.6
    assert z_scores.voxels[lesion & grey].mean() < z_scores.voxels[lesion[::-1] & grey].mean() - 2
    lowest = np.nanpercentile(z_scores.projections, 3, axis=(1, 2))
    assert FACES[lowest.argmin()] == "right lateral"
    result.save(tmp_path)
    assert (tmp_path / "zmap.nii.gz").exists() and "Against 12 controls" in (tmp_path / "report.html").read_text(
        "utf-8"
    )


def test_a_database_of_another_tracer_is_refused(site, amyloid):
    with pytest.raises(Refusal, match="is of fdg, and the scan is florbetaben"):
        measure_only(amyloid.scan, normals=site[0])


def test_simulated_controls_are_refused(command, tmp_path):
    command("simulate", "--tracer", "fdg", "--subjects", 3, "--out", tmp_path)
    code, said = command("normals", tmp_path / "cohort.csv", "--tracer", "fdg", "--out", tmp_path / "db")
    assert code == 1 and "simulated controls" in said and not (tmp_path / "db").exists()


def test_an_unrelated_file_is_not_overwritten(command, site):
    table = site[0].with_name("controls.csv")
    code, said = command("normals", table, "--tracer", "fdg", "--out", table)
    assert code == 1 and "would be overwritten" in said and table.read_text().startswith("subject")


@pytest.mark.parametrize(
    ("years", "stored"),
    [([*np.arange(61, 70) + 0.237, 92.237], (60, 90, 67.9, 8.9)), ([93.237] * 10, (90, 90, 90, 0))],
)
def test_a_database_holds_nobodys_age_and_still_predicts_exactly(years, stored):
    builder = NormalsBuilder("fdg", METABOLISM.preprocessing)
    for age in years:
        builder.add(Control(np.array([2 - age / 100]), age))
    normals = builder.build()
    assert dataclasses.astuple(normals.card.ages) == stored
    expected = normals.statistics["mean"] + normals.statistics.get("slope", 0) * (years[0] - stored[2])
    assert expected == pytest.approx(2 - years[0] / 100, abs=1e-6)


def test_patients_copies_early_scans_and_bad_rows_are_no_controls(site, command, tmp_path):
    scans = site[1]
    copy = shutil.copy(scans[0], tmp_path / "copy.nii")
    rows = [
        (f"{scans[0]},CN,70,FDG,30", None),
        (f"{scans[1]},AD,70,FDG,30", "line 3: AD is not a control"),
        (f"{scans[2]},CN,7o,FDG,30", "line 4: the age '7o'"),
        (f"{scans[3]},CN,70,PiB,30", "line 5: it is pib"),
        (f"{scans[4]},CM,70,FDG,30", "line 6: the diagnosis 'CM' is not known"),
        (f"{scans[5]},CN,70,FDG,2", "It is an early scan"),
        (f"{copy},CN,70,FDG,30", "It is the same image as"),
    ]
    (tmp_path / "t.csv").write_text("\n".join(["scan,DX_bl,Age,Tracer,Uptake time", *(row for row, _ in rows)]))
    code, said = command("normals", tmp_path / "t.csv", "--tracer", "fdg", "--out", tmp_path / "db")
    assert code == 1 and "there are 1." in said and "diagnosis from 'DX_bl'" in said
    assert all(cause in said for _, cause in rows[1:])


def test_patients_under_a_heading_that_is_not_known_are_noticed(command, tmp_path):
    (tmp_path / "t.csv").write_text("scan,Befund\na.nii,CN\nb.nii,AD\n")
    code, said = command("normals", tmp_path / "t.csv", "--tracer", "fdg", "--out", tmp_path / "db")
    assert code == 1 and "line 3: 'AD' under 'Befund' seems to be a patient's diagnosis" in said
