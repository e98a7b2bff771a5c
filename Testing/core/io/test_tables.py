import pytest

from pet_alzheimer import Refusal
from pet_alzheimer.io.tables import FACT_COLUMNS, columns_used, read_lines, read_table


def cells_of(tmp_path, content, required=("subject", "age"), optional=()):
    (tmp_path / "t.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(tmp_path / "t.csv", required, optional)


@pytest.mark.parametrize(
    "text",
    [
        "subject,age\nZoë,70.5\n",
        "subject,age\nZoë\0,\uff17\uff10\uff0e\uff15\n",
        "\ufeffSubject ID;Age\r\nZoë;70,5\r\n;\r\n",
        "My cohort\n\n age \t participant_id\n70.5\t Zoë \n",
        "subject,age,note\nZoë,70.5,5 µm\n".encode("cp1252"),
        "subject\tage\r\nZoë\t70.5\r\n".encode("utf-16"),
        "\ufeffsubject\tage\rZoë\t70.5\r".encode("utf-16-be"),
        'Patient No.,Age at PET (months),note\nZoë,846,"two\nlines"\n',
        "subject,age\nZoë,70.5\nTotal,70.5\n",
        'sep=,\nnote,subject,age\n"a, b","Zoë","70.5"\nnote,subject,age\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text):
    assert [(row.text("subject"), row.number("age", (1, 120))) for row in cells_of(tmp_path, text)] == [("Zoë", 70.5)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("subject,years\na,1\n", "no header row with the columns subject, age"),
        ("subject,age\n", "no rows"),
        ("subject,age,age\na,1,2\n", "more than one column that may be the age"),
        ("subject,age\na,70,5\n", "line 2: there are more cells"),
        ("subject,age\na,old\n", "line 2: the age 'old' is not a number"),
        ("subject,age\na,N/A\n", "line 2: the age is missing"),
        ("subject,age\nZoe,70\n".encode("utf-16-le"), "garbled"),
        (b"subject,age\n\x81,70\n", "not UTF-8, UTF-16 or Windows-1252"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(Refusal, match=cause):
        [row.number("age", (1, 120)) for row in cells_of(tmp_path, content)]


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        *((encoding, ["患者甲", "患者乙"]) for encoding in ("utf-8", "utf-8-sig", "utf-16")),
        *(("utf-8", [name]) for name in ("Иван", "Ñandú", "Δ1")),
        *(("cp1252", names) for names in (["Müller", "Möller"], ["°"], ["Œuvre", "€5"])),
    ],
)
def test_names_survive_in_even_the_shortest_table_or_list(tmp_path, encoding, names):
    rows = cells_of(tmp_path, "\r\n".join(["subject;age", *(f"{name};70" for name in names)]).encode(encoding))
    (tmp_path / "t.txt").write_bytes("\r\n".join(names).encode(encoding))
    assert [row.text("subject") for row in rows + read_lines(tmp_path / "t.txt", "subject")] == names * 2


@pytest.mark.parametrize(
    ("heading", "cell", "stated"),
    [
        *(
            (heading, "50", {"minutes": 50})
            for heading in (
                *("Minutes after injection", "Uptake time (min)", "uptake_time", "Time post-injection [min]"),
                *("min p.i.", "Scan start (min p.i.)", "Injection-to-scan interval", "PostInjectionTime", "Delay, min"),
                *(
                    "Time from injection to scan start (minutes)",
                    "Uptake (min)",
                    "Uptake duration",
                    "Minutes of uptake",
                    "Minutes post-dose",
                    "Frame start (min)",
                ),
            )
        ),
        ("Uptake time (s)", "3000", {"minutes": 50}),
        ("SecondsSinceInjection", "3000", {"minutes": 50}),
        ("Hours after injection", "1,5", {"minutes": 90}),
        ("minutes", "50 min", {"minutes": 50}),
        ("Uptake time", "1:30:00", {"minutes": 90}),
        ("Acquisition window (min)", "90-110", {"minutes": 90}),
        ("Radiopharmaceutical", "AV45", {"tracer": "AV45"}),
        ("PET tracer (18F)", "AV45", {"tracer": "AV45"}),
        ("Patient's Age", "071Y", {"age": 71}),
        ("Age at scan (yrs)", "71,237", {"age": 71.237}),
        ("AgeDays", "25567.5", {"age": 70}),
        ("Scanner resolution (mm FWHM)", "4.5", {"input_fwhm": 4.5}),
        ("FWHM [cm]", "0.6", {"input_fwhm": 6}),
        *(
            (heading, "20", {})
            for heading in (
                *("Scan duration (min)", "Minutes (duration)", "Injection time", "Uptake", "Scan end (min p.i.)"),
                *("Tracer dose", "Age at onset", "Age (at onset)", "Filter FWHM", "Stage", "PI", "Tracer uptake"),
            )
        ),
    ],
)
def test_a_fact_is_read_under_its_usual_headings_and_in_its_usual_units(tmp_path, heading, cell, stated):
    (row,) = cells_of(tmp_path, f"scan;{heading}\na.nii;{cell}\n", ["scan"], FACT_COLUMNS)
    assert row.stated() == stated


@pytest.mark.parametrize("cell", ["3,000", "50:00", "5_0", "50 mm", "inf", "-5"])
def test_a_time_that_is_not_plain_is_not_guessed(tmp_path, cell):
    (row,) = cells_of(tmp_path, f"scan;Uptake time (s)\na.nii;{cell}\n", ["scan"], FACT_COLUMNS)
    with pytest.raises(Refusal, match="line 2: the minutes"):
        row.stated()


@pytest.mark.parametrize("line", ["b,70,5", 'b,"70', '"b,70'])
def test_a_broken_line_costs_only_itself(tmp_path, line):
    rows = cells_of(tmp_path, f'subject,age\na,70\n{line}\nc,71\n"d",72\n')
    assert [row.number_if_any("age", (1, 120)) for row in rows] == [70, None, 71, 72]


def test_a_title_that_looks_like_a_header_is_passed_over(tmp_path):
    (row,) = cells_of(tmp_path, "File,export.csv\nPath;Tracer\na.nii;PiB\n", ["scan"], FACT_COLUMNS)
    assert row.cells == {"scan": "a.nii", "tracer": "PiB"}


def visits(header, first=1):
    """Four people, twice each."""
    return header + "".join(f"\n{first + n},{n // 2 + 101},{n}.nii" for n in range(8))


@pytest.mark.parametrize("heading", ["RID", "Patient No", "MRN", "PTID", "Subj", "Patient name"])
def test_a_persons_number_is_taken_before_a_rows_and_the_choice_is_shown(tmp_path, heading):
    rows = cells_of(tmp_path, visits(f"ID,{heading},scan"), ["subject", "scan"])
    assert len({row.text("subject") for row in rows}) == 4
    assert columns_used(rows) == f"Columns of t.csv: subject from {heading!r}, scan. Not used: 'ID'."


@pytest.mark.parametrize(
    "text",
    [
        visits("ID,Pseudonym,scan"),
        visits("ID,Chart no.,scan", first=500),
        visits("Subject,RID,scan"),
        visits("Subject ID,MRN,scan", first=500),
        visits("Subject ID,Patient ID,scan"),
        "ID,scan\n1,sub-01_ses-1.nii\n2,sub-01_ses-2.nii",
    ],
)
def test_a_table_that_leaves_open_who_is_who_is_refused(tmp_path, text):
    with pytest.raises(Refusal, match=r"who is who|may be the subject"):
        cells_of(tmp_path, text, ["subject", "scan"])


@pytest.mark.parametrize(
    "text",
    [
        visits("subject,MMSE,scan"),
        visits("Patient ID,Patient name,scan", 500),
        visits("ID,MMSE,scan", 500),
        visits("ID,Site no,scan", 500),
    ],
)
def test_other_columns_that_repeat_do_not_unsettle_the_subject(tmp_path, text):
    assert len({row.text("subject") for row in cells_of(tmp_path, text, ["subject", "scan"])}) == 8


def test_a_path_is_found_however_its_accents_are_composed(tmp_path):
    (tmp_path / "Zo\u00eb.nii").write_text("hers")
    (row,) = cells_of(tmp_path, "scan\nZoe\u0308.nii", ["scan"])
    assert row.scan().read_text() == "hers"
