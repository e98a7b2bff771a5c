import pytest

from pet_alzheimer import Refusal
from pet_alzheimer.domain.tracers import find_tracer, is_generic, tracer_hinted_by


@pytest.mark.parametrize(
    ("text", "name"),
    [
        *[
            (text, "fdg")
            for text in ("FDG", "18FFDG", "18FDG", "[18F]FDG", "FDG -- fluorodeoxyglucose", "Fluorodeoxyglucose F^18^")
        ],
        *[(text, "fdg") for text in ("Fluordesoxyglukose", "Fludésoxyglucose (¹⁸F)", "2-fluoro-2-deoxy-D-glucose")],
        *[(text, "florbetapir") for text in ("Fluorbetapir", "18Fflorbetapir", "AV-45 florbetapir")],
        *[(text, "florbetapir") for text in ("AV45", "18F-AV-45", "Amyvid", " Florbetapir F^18^ ", "18FAV45")],
        *[(text, "florbetaben") for text in ("FBB", "Neuraceq", "F-18 florbetaben", "AV-1")],
        *[(text, "flutemetamol") for text in ("Vizamyl", "[18F]Flutemetamol", "GE-067")],
        *[(text, "pib") for text in ("PiB", "[11C]PIB", "11CPIB", "Pittsburgh compound B C^11^")],
        *[(text, "nav4694") for text in ("NAV4694", "AZD4694", "flutafuranol")],
    ],
)
def test_a_tracer_is_found_under_its_usual_names(text, name):
    assert find_tracer(text).name == name


@pytest.mark.parametrize("text", ["Other", "F-18", "", "FDG or AV45"])
def test_text_that_names_no_one_tracer_finds_none(text):
    assert find_tracer(text) is None


@pytest.mark.parametrize("text", ["tau", "AV-1451", "[18F]MK6240", "18FMK6240", "18FPI2620", "Flortaucipir", "FDOPA"])
def test_other_tracers_are_refused(text):
    with pytest.raises(Refusal, match="not supported"):
        find_tracer(text)


@pytest.mark.parametrize("text", ["Other", "F-18 Solution", "^18^Fluorine", "UNKNOWN", "n/a", "--", "18F 185.5 MBq"])
def test_a_placeholder_or_an_isotope_states_no_tracer(text):
    assert is_generic(text)


@pytest.mark.parametrize("text", ["SynVesT1", "18F-XYZ", "Ga-68", "Other: FEOBV", "氟多巴", "1451"])
def test_any_other_text_states_one(text):
    assert not is_generic(text)


@pytest.mark.parametrize(
    ("description", "name"),
    [
        ("AV45 Coreg, Avg", "florbetapir"),
        ("PET BRAIN TAU", "tau"),
        ("Brain FBP 3mm", None),
        ("Pittsburgh brain", None),
        ("Amyloid/Tau brain", None),
        ("FDG or AV45", None),
    ],
)
def test_a_description_hints_only_at_a_tracer_that_it_clearly_names(description, name):
    assert tracer_hinted_by(description) == name
