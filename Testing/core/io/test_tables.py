import pytest

from pet_alzheimer import Refusal
from pet_alzheimer.io.tables import read_table


def cells_of(tmp_path, content):
    (tmp_path / "t.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(tmp_path / "t.csv", ["subject", "age"])


@pytest.mark.parametrize(
    "text",
    [
        "subject,age\nZoë,70.5\n",
        "subject,age\nZoë\0,\uff17\uff10\uff0e\uff15\n",
        "\ufeffSubject ID;Age\r\nZoë;70,5\r\n;\r\n",
        "My cohort\n\n age \t participant_id\n70.5\t Zoë \n",
        b"subject,age,note\nZo\xc3\xab,70.5,5 \xb5m\n",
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
        ("subject,age,age\na,1,2\n", "more than one column 'age'"),
        ("subject,age\na,70,5\n", "line 2: there are more cells"),
        ("subject,age\na,old\n", "line 2: the age 'old' is not a number"),
        ("subject,age\na,N/A\n", "line 2: the age is missing"),
        ("subject,age\nZoë,70\n".encode("cp1252"), "not UTF-8"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(Refusal, match=cause):
        [row.number("age", (1, 120)) for row in cells_of(tmp_path, content)]
