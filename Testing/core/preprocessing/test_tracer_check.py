import pytest

from pet_alzheimer import Refusal, classify, measure_only
from pet_alzheimer.report.cautions import cautions
from support.scans import stating


def test_fdg_is_told_from_the_image_and_that_is_said(fdg):
    result = measure_only(stating(fdg.scan))
    assert result.scan.tracer.name == "fdg" and "looks like FDG" in cautions(result)[0]


def test_the_user_and_the_image_overrule_a_scanners_default_of_fdg(amyloid):
    result = measure_only(stating(amyloid.scan, tracer="FDG"), "Neuraceq")
    assert result.scan.tracer.name == "florbetaben" and "The file states FDG" in cautions(result)[0]


@pytest.mark.parametrize(
    ("kind", "in_file", "given", "cause"),
    [
        ("amyloid", None, None, "Name the tracer"),
        ("amyloid", "FDG", None, "stated as fdg, but the image looks like amyloid"),
        ("amyloid", "AV45", "florbetaben", "given as florbetaben, but is 'AV45'"),
        ("amyloid", "AV-1451", "florbetapir", "not supported"),
        ("fdg", None, "florbetapir", "stated as florbetapir, but the image looks like FDG"),
        ("fdg", "XYZ-12", None, "'XYZ-12'.*cannot be overruled"),
        ("fdg", None, "tau", "not supported"),
    ],
)
def test_a_tracer_in_doubt_is_refused(request, kind, in_file, given, cause):
    with pytest.raises(Refusal, match=cause):
        measure_only(stating(request.getfixturevalue(kind).scan, tracer=in_file), given)


@pytest.mark.parametrize("tracer", ["PiB", "NAV4694"])
def test_a_tracer_with_no_model_is_measured_but_not_classified(amyloid, tracer):
    assert measure_only(stating(amyloid.scan), tracer).measurements.burden.centiloid is not None
    with pytest.raises(Refusal, match="No bundled model"):
        classify(stating(amyloid.scan), tracer)
