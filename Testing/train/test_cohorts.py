import shutil
from datetime import date, datetime, timedelta
from operator import itemgetter

import openpyxl
import pytest

from pet_alzheimer import Refusal
from pet_alzheimer_train.cohorts.adni_images import tracer_of
from pet_alzheimer_train.cohorts.cohort import Selection
from pet_alzheimer_train.cohorts.reading import read_cohort
from support.layouts import COLLECTION, UNIFORM, add_bids_image, collection_row, image_folder, write_rows
from support.outputs import rows_in

DAY = date(2011, 3, 4)
LATER = DAY + timedelta(730)
DXSUM = ["PTID", "RID", "VISCODE2", "EXAMDATE", "DIAGNOSIS"]


def taken(cohort):
    return {entry.scan: entry.diagnosis for entry in cohort.entries}


def reasons(cohort):
    return {each.scan: each.reason for each in cohort.excluded}


@pytest.fixture
def plain(tmp_path):
    for name in "abcd":
        (tmp_path / f"{name}.nii").write_text(name)

    def read(text, **selection):
        (tmp_path / "t.csv").write_text(text)
        return read_cohort(tmp_path / "t.csv", Selection(**selection))

    return read


@pytest.fixture
def download(tmp_path):
    """Stand-ins for the images, in both of ADNI's layouts."""
    images = [
        (1, "002_S_0295", "CN", UNIFORM, DAY),
        (2, "002_S_0295", "CN", "Co-registered, Averaged", DAY),
        (3, "002_S_0295", "CN", UNIFORM, LATER, "m24"),
        (4, "002_S_0295", "CN", f"AV45 {UNIFORM}", DAY),
        (5, "002_S_0295", "CN", "MPRAGE", DAY, "bl", "MRI"),
        (6, "011_S_4001", "SMC", "Coreg, Avg, Std Img and Vox Siz, Uniform 6mm Res", DAY),
        (7, "011_S_4002", "EMCI", UNIFORM, DAY),
        (8, "011_S_4003", "LMCI", UNIFORM, LATER, "m24"),
        (9, "011_S_4004", "AD", UNIFORM, DAY),
        (10, "011_S_4005", "AD", UNIFORM, DAY),
        (11, "011_S_4005", "AD", f"AV1451 {UNIFORM}", DAY),
    ]
    for number, subject, _, description, day, *_ in images:
        folder = image_folder(tmp_path, subject, description, day, f"S{number + 50}" if number == 7 else f"I{number}")
        if number != 10:
            folder.mkdir(parents=True)
            (folder / f"ADNI_{subject}_PT_br_raw_1_S{number + 50}_I{number}.dcm").touch()
    rows = [collection_row(*image) for image in images]
    rows[6][0] = "7"
    write_rows(tmp_path / "FDG_1_04_2027.csv", COLLECTION, rows)
    return tmp_path


EXAMS = [
    ("002_S_0295", DAY - timedelta(20), 1),
    ("002_S_0295", LATER - timedelta(100), 1),
    ("002_S_0295", LATER + timedelta(10), 2),
    ("011_S_4001", DAY, 1),
    ("011_S_4002", DAY, 2),
    ("011_S_4003", DAY, 2),
    ("011_S_4003", LATER, 3),
    ("011_S_4004", DAY + timedelta(181), 3),
]
AT_BASELINE = {"I1": "NC", "I6": "NC", "I7": "MCI", "I8": "AD"}


def write_dxsum(folder, exams=EXAMS):
    write_rows(folder / "DXSUM_01Jan2027.csv", DXSUM, [[who, int(who[-4:]), "bl", day, dx] for who, day, dx in exams])


def test_an_adni_download_gives_one_image_of_each_baseline_scan_with_its_nearest_diagnosis(download):
    write_dxsum(download)
    cohort = read_cohort(download, Selection(tracer="fdg"))
    assert taken(cohort) == AT_BASELINE
    assert [(each.fwhm_mm, each.site, each.source.name) for each in cohort.entries[:3]] == [
        (8, "002", "I1"),
        (6, "011", "I6"),
        (8, "011", "S57"),
    ]
    causes = {
        2: "same scan",
        3: "later visit",
        4: "florbetapir",
        5: "MRI",
        9: "181 days",
        10: "not downl",
        11: "not supp",
    }
    assert len(cohort.excluded) == len(causes)
    assert all(cause in reasons(cohort)[f"I{number}"] for number, cause in causes.items())


def test_visits_window_and_mapping_can_be_changed(download):
    write_dxsum(download)
    choices = Selection(tracer="fdg", all_visits=True, window_days=200, mapping={"smc": None, "EMCI": "NC"})
    cohort = read_cohort(download / "FDG_1_04_2027.csv", choices)
    assert taken(cohort) == {"I1": "NC", "I3": "MCI", "I7": "NC", "I8": "AD", "I9": "AD"}
    assert "EMCI as NC (1), SMC as excluded (1)" in " ".join(cohort.notes)


@pytest.mark.parametrize(
    ("name", "header", "row"),
    [
        (
            "DXSUM_PDXCONV.csv",
            ["ID", "RID", "EXAMDATE", "DXCHANGE", "DXCURREN"],
            lambda who, day, dx: [9, int(who[-4:]), day, [7, 4, 5][dx - 1], -4],
        ),
        ("dxsum.csv", ["RID", "EXAMDATE", "DXCURREN"], lambda who, day, dx: [int(who[-4:]), f"{day:%m/%d/%Y}", dx]),
        (
            "ADNIMERGE.csv",
            ["PTID", "EXAMDATE", "DX_bl", "DX"],
            lambda who, day, dx: [who, day, "CN", ["NL", "MCI", "MCI to Dementia"][dx - 1]],
        ),
    ],
)
def test_every_form_of_adnis_diagnoses_gives_the_same_cohort(download, name, header, row):
    write_rows(download / name, header, [row(*exam) for exam in EXAMS])
    assert taken(read_cohort(download, Selection(tracer="fdg"))) == AT_BASELINE


def test_with_no_dated_diagnoses_the_group_labels_only_the_visit_of_enrolment(download):
    cohort = read_cohort(download, Selection(tracer="fdg", all_visits=True))
    assert taken(cohort) == {"I1": "NC", "I6": "NC", "I7": "MCI", "I9": "AD"}


def test_two_diagnoses_on_the_day_that_counts_are_an_error(download):
    write_dxsum(download, [*EXAMS, ("011_S_4001", DAY, 2)])
    with pytest.raises(Refusal, match="011_S_4001 two diagnoses on 2011-03-04"):
        read_cohort(download, Selection())


def test_an_adni_image_under_two_subjects_is_an_error(download):
    shutil.move(download / "ADNI/011_S_4001", download / "ADNI/011_S_4999")
    with pytest.raises(Refusal, match="I6 is under two subjects"):
        read_cohort(download, Selection())


def test_cohort_prints_each_tracers_classes_and_every_exclusion(command, download):
    write_dxsum(download)
    code, said = command("cohort", download, "--map", "SMC=exclude")
    assert code == 0 and said.count("Left out") == 7 and "florbetapir:" in said
    assert "NC       1 subjects     1 scans   age 70.0   1 female, 0 male" in said and "within 180 days" in said


def test_bids_takes_a_sessions_diagnosis_and_one_image_of_the_earliest_session(tmp_path):
    people = [
        ["sub-01", "control", 71, "F"],
        ["sub-02", "MCI", "89+", "M"],
        ["sub-03", "n/a", 60, "M"],
        ["sub-04", "AD", 1, "M"],
    ]
    write_rows(tmp_path / "participants.tsv", ["participant_id", "group", "age", "sex"], people, "\t")
    sessions = [["ses-b", "2020-01-05T10:00:00", "MCI"], ["ses-a", "2022-01-05T10:00:00", "AD"]]
    write_rows(tmp_path / "sub-02/sub-02_sessions.tsv", ["session_id", "acq_time", "diagnosis"], sessions, "\t")
    for subject, session, *more in [
        ("sub-01", "ses-M012"),
        ("sub-01", "ses-M06", "rec-acstat"),
        ("sub-01", "ses-M06", "rec-nacstat"),
        ("sub-01", "ses-M06", "trc-av45", "AV45"),
        ("sub-02", "ses-a"),
        ("sub-02", "ses-b"),
        ("sub-03", ""),
        ("sub-05", ""),
    ]:
        add_bids_image(tmp_path, subject, session, *more)
    cohort = read_cohort(tmp_path, Selection(tracer="fdg"))
    assert [(each.source.name, each.diagnosis, each.age_years) for each in cohort.entries] == [
        ("sub-01_ses-M06_rec-acstat_pet.nii.gz", "NC", 71),
        ("sub-02_ses-b_pet.nii.gz", "MCI", None),
    ]
    assert len(cohort.excluded) == 7
    everything = read_cohort(tmp_path / "participants.tsv", Selection(tracer="fdg", all_visits=True))
    assert [entry.diagnosis for entry in everything.entries] == ["NC", "NC", "AD", "MCI"]


@pytest.mark.parametrize(
    "dates",
    [
        ("2020-03-01", "2020-02-13"),
        ("01/03/2020", "13/02/2020"),
        ("3/1/20", "2/13/20"),
        ("01.03.2020", "02.02.2020"),
        ("1 Mar 2020", "13-Feb-20"),
        ("20200301", "2020/02/13"),
        ("43891", "43874"),
    ],
)
def test_the_baseline_is_the_same_however_dates_are_written(plain, dates):
    text = "subject,scan,diagnosis,date\nx,a.nii,AD,{}\nX,b.nii,MCI,{}\n".format(*dates)
    assert taken(plain(text)) == {"b.nii": "MCI"}
    assert taken(plain(text, all_visits=True)) == {"a.nii": "AD", "b.nii": "MCI"}


@pytest.mark.parametrize(
    ("dates", "cause"),
    [
        (("01/03/2020", "02/02/2020", "02/02/2021"), "two ways"),
        (("13/01/2020", "01/14/2020", "02/03/2020"), "two ways"),
        (("2020", "2021", "2020-13-01"), "not a date"),
    ],
)
def test_dates_that_cannot_be_known_are_refused_only_where_they_matter(plain, dates, cause):
    def text(subjects):
        rows = (f"{who},{scan}.nii,AD,{day}" for who, scan, day in zip(subjects, "abc", dates, strict=True))
        return "\n".join(["subject,scan,diagnosis,date", *rows])

    assert len(plain(text("xyz")).entries) == 3
    with pytest.raises(Refusal, match=cause):
        plain(text("xxx"))


def test_a_plain_table_takes_dated_diagnoses_from_another(plain, tmp_path):
    exams = [["X", "2020-01-01", "NC"], ["x", "2020-04-01", "MCI"]]
    table = write_rows(tmp_path / "dx.csv", ["Subject", "Exam date", "DX"], exams)
    cohort = plain("subject,scan,date\nx,a.nii,2020-03-01\ny,b.nii,2020-03-01\n", diagnoses=table)
    assert taken(cohort) == {"a.nii": "MCI"} and "no dated diagnosis" in reasons(cohort)["b.nii"]


def test_any_label_can_be_mapped_and_a_blank_one_is_left_out(plain):
    text = "subject,scan,diagnosis\nw,a.nii,1.0\nx,b.nii,A+\ny,c.nii,A-\nz,d.nii,\nv,,AD\nTotal,,\n"
    cohort = plain(text, mapping={"1": "MCI", "a+": "AD", "a-": "NC"})
    assert taken(cohort) == {"a.nii": "MCI", "b.nii": "AD", "c.nii": "NC"}
    assert reasons(cohort) == {"line 6": "The row names no scan.", "d.nii": "It has no diagnosis."}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("x,./a.nii,AD", "two diagnoses"),
        ("y,a.nii,NC", "two subjects"),
        ("y,copy.nii,NC", "two subjects"),
    ],
)
def test_a_table_that_contradicts_itself_is_an_error(plain, tmp_path, line, cause):
    shutil.copy(tmp_path / "a.nii", tmp_path / "copy.nii")
    with pytest.raises(Refusal, match=cause):
        plain(f"subject,scan,diagnosis\nx,a.nii,NC\n{line}\n")


def test_a_workbook_is_read_from_whichever_sheet_holds_the_table(plain, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Scans")
    for row in [["Our cohort"], [], [None, "Subject ID", "File", "Group", "Scan date", "Age"]]:
        sheet.append(row)
    sheet.append([None, 17, "a.nii", "AD", datetime(2020, 3, 1), 72])
    sheet.append([None, None, "b.nii", "CN", datetime(2020, 2, 3), 71.5])
    sheet.merge_cells("B4:B5")
    book.save(tmp_path / "t.xlsx")
    (entry,) = read_cohort(tmp_path / "t.xlsx", Selection()).entries
    assert (entry.subject, entry.scan, entry.diagnosis, entry.age_years) == ("17", "b.nii", "NC", 71.5)
    book.copy_worksheet(sheet)
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(Refusal, match="several sheets"):
        read_cohort(tmp_path / "t.xlsx", Selection())


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("y,gone.nii,AD,,,,2020-01-01", "there is no scan"),
        ("y,b.nii,FTD,,,,2020-01-01", "'FTD' is none of NC, MCI, AD"),
        (",b.nii,AD,,,,2020-01-01", "the subject is missing"),
        ("1.23457E+11,b.nii,AD,,,,2020-01-01", "a spreadsheet has turned"),
        ("y,b.nii,AD,six,,,2020-01-01", "the fwhm 'six'"),
        ("y,b.nii,AD,6,5,,,2020-01-01", "more cells"),
        ("y,b.nii,AD,,FGD,,2020-01-01", "the tracer 'FGD' is not known"),
        ("y,b.nii,AD,,,late,2020-01-01", "the minutes 'late'"),
        ("x,b.nii,AD,,,,2020-02-30", "not a date"),
    ],
)
def test_a_bad_cell_costs_its_row_and_the_exit_code(plain, command, tmp_path, line, cause):
    header = "subject,scan,diagnosis,fwhm,tracer,minutes,date"
    assert taken(plain(f"{header}\nx,a.nii,NC,,,,2020-01-01\n{line}\nz,c.nii,AD\n")) == {"a.nii": "NC", "c.nii": "AD"}
    code, said = command("cohort", tmp_path / "t.csv")
    assert code == 1 and "t.csv, line 3: " in said and cause in said


def test_a_row_with_no_place_in_the_tables_own_split_is_left_out(plain, command, tmp_path):
    plain("subject,scan,diagnosis,split\nx,a.nii,NC,train\ny,b.nii,AD,tset\n")
    code, said = command("cohort", tmp_path / "t.csv")
    assert code == 1 and "Left out y, b.nii: The split of b.nii is tset" in said


def test_cohort_shows_its_columns_and_an_age_that_it_cannot_read(plain, command, tmp_path):
    plain("ID,RID,File,DX_bl,Age\n1,007,a.nii,CN,90+\n2,7,b.nii,CN,71\n")
    code, said = command("cohort", tmp_path / "t.csv")
    assert code == 0 and "1 subjects     2 scans" in said and "Taken as one subject: 007 and 7." in said
    assert "subject from 'RID', scan from 'File', diagnosis from 'DX_bl', Age. Not used: 'ID'." in said
    assert "the age in 1 of the rows, as '90+' on line 2" in said


def test_a_tables_tracer_time_and_resolution_count(plain):
    rows = ["x,a.nii,AD,AV45,0,5", "x,b.nii,AD,Amyvid,50,5", "x,c.nii,AD,FDG,30,5", "y,d.nii,NC,raclopride,80,5"]
    text = "\n".join(["subject,scan,diagnosis,Radiotracer,Uptake time (min),Resolution (mm)", *rows])
    cohort = plain(text, tracer="florbetapir")
    assert [(each.scan, each.tracer, each.minutes, each.fwhm_mm) for each in cohort.entries] == [
        ("b.nii", "florbetapir", 50, 5)
    ]
    assert "early" in reasons(cohort)["a.nii"] and "It is fdg" in reasons(cohort)["c.nii"] and not cohort.has_faults


def rewrite_collection(download, name, columns):
    """As another of ADNI's tables. `columns` give its headings and what stands under each."""
    rows = rows_in(download / "FDG_1_04_2027.csv")
    write_rows(download / name, columns, [[cell(row) for cell in columns.values()] for row in rows])


SEARCH = {
    "Subject ID": itemgetter("Subject"),
    "Research Group": itemgetter("Group"),
    "Visit": lambda row: {"bl": "ADNI2 Baseline-New Pt", "m24": "ADNI2 Year 2 Visit"}[row["Visit"]],
    "Study Date": itemgetter("Acq Date"),
    "Modality": itemgetter("Modality"),
    "Description": itemgetter("Description"),
    "Image ID": lambda row: row["Image Data ID"].lstrip("I"),
}
ALL_IMAGES = {
    "image_id": SEARCH["Image ID"],
    "subject_id": itemgetter("Subject"),
    "study_id": lambda row: 1,
    "image_date": itemgetter("Acq Date"),
    "image_description": itemgetter("Description"),
}


def test_adnis_search_and_all_images_give_the_collections_cohort_alone_or_together(download):
    def read(name=""):
        return read_cohort(download / name, Selection(tracer="fdg"))

    rewrite_collection(download, "idaSearch.csv", SEARCH)
    rewrite_collection(download, "All_Images.csv", ALL_IMAGES)
    assert taken(read("idaSearch.csv")) == taken(read("FDG_1_04_2027.csv"))
    write_dxsum(download)
    assert taken(read("idaSearch.csv")) == taken(read("All_Images.csv")) == taken(read()) == AT_BASELINE
    assert "says that it is PET" in reasons(read("All_Images.csv"))["I5"]


@pytest.mark.parametrize(
    ("description", "protocol", "tracer"),
    [
        ("ADNI Brain PET: Raw", "", "fdg"),
        ("ADNI Brain PET: Raw", "Radiopharmaceutical=18F-AV45;Frames=4", "florbetapir"),
        ("ADNI Brain PET: Raw", "Radiopharmaceutical=18F-XY12", None),
        (f"XY12 {UNIFORM}", "", None),
        ("Co-registered Dynamic", "", "fdg"),
    ],
)
def test_an_adni_image_is_fdg_only_if_nothing_names_another_tracer(description, protocol, tracer):
    assert tracer_of(description, protocol) == tracer


def test_a_bad_cell_in_adnis_tables_costs_its_row_if_the_cohort_needs_it(download):
    write_dxsum(download, [*EXAMS, ("011_S_4001", "soon", 1), ("011_S_9999", "soon", 1)])
    table = download / "FDG_1_04_2027.csv"
    table.write_text(table.read_text().replace("011_S_4002", "011S4002"))
    cohort = read_cohort(download, Selection(tracer="fdg"))
    assert taken(cohort) == {"I1": "NC", "I6": "NC", "I8": "AD"}
    assert [each.subject for each in cohort.excluded if each.is_fault] == ["011S4002", "011_S_4001"]


@pytest.mark.parametrize("is_timed", [True, False])
def test_bids_takes_the_late_run_of_the_first_day(tmp_path, is_timed):
    write_rows(tmp_path / "participants.tsv", ["participant_id", "diagnosis"], [["1", "MCI"]], "\t")
    # Where the times are known, they and not the runs' numbers decide.
    runs = {"run-1": (0, 20), "run-2": (50, 70), "run-3": (110, 130)} if is_timed else {"run-1": None, "run-2": None}
    for session in ("ses-d129", "ses-d1000"):
        for run, minutes in runs.items():
            add_bids_image(tmp_path, "sub-01", session, run, "AV45", minutes)
    add_bids_image(tmp_path, "sub-01", "ses-d0", "acq-early", "AV45", runs["run-1"])
    (entry,) = read_cohort(tmp_path, Selection(tracer="florbetapir")).entries
    assert entry.source.name == "sub-01_ses-d129_run-2_pet.nii.gz"


@pytest.mark.parametrize("tracer", [None, "fdg"])
def test_bids_leaves_out_a_tracer_that_is_not_known_and_a_bad_row(tmp_path, tracer):
    write_rows(tmp_path / "participants.tsv", ["participant_id", "dx"], [["sub-01", "AD"], ["sub-02", "A.D?X"]], "\t")
    for name in ("18FFDG", "SynVesT1"):
        add_bids_image(tmp_path, "sub-01", "", f"trc-{name}", name)
    add_bids_image(tmp_path, "sub-02", "")
    cohort = read_cohort(tmp_path, Selection(tracer=tracer))
    assert list(taken(cohort)) == ["sub-01/pet/sub-01_trc-18FFDG_pet.nii.gz"]
    assert [(each.subject, each.is_fault) for each in cohort.excluded] == [("sub-01", False), ("sub-02", True)]
