import numpy as np
import pytest

from pet_alzheimer import Refusal, classify, measure_only
from pet_alzheimer.preprocessing.registration_checks import mean_distance_mm
from pet_alzheimer.runtime.processes import in_processes
from support.hard_scans import KINDS, hard_subject, headless, phantom, with_infarct
from support.scans import subject, with_voxels

# The registration was settled on seed 1.
SEED = 2
WHOLE_BODY = KINDS.index("whole body")


def test_hard_scans_register_and_none_that_is_far_off_is_accepted(long_run):
    def off_mm(number):
        """NaN for a refusal, which counts as a miss."""
        hard = hard_subject(SEED, number)
        try:
            return mean_distance_mm(measure_only(hard.scan).template_to_scan, hard.template_to_scan)
        except Refusal:
            return np.nan

    off = np.array(list(in_processes(off_mm, [(number,) for number in range(500 if long_run else 48)], None)))
    print(f"{(off <= 3).sum()} of {len(off)} within 3 mm, {np.isnan(off).sum()} refused")
    print("median and worst accepted:", np.nanpercentile(off, [50, 100]))
    assert (~(off <= 3)).sum() <= max(1, 0.01 * len(off)) and np.nanmax(off) < 8


@pytest.mark.parametrize("turn", range(2))
def test_a_body_with_no_head_or_with_a_wrong_header_is_refused(turn):
    body = hard_subject(SEED, WHOLE_BODY + turn * len(KINDS))
    with pytest.raises(Refusal, match="No whole brain"):
        measure_only(headless(body))
    with pytest.raises(Refusal, match=["lies front to back", "lies upside down"][turn]):
        measure_only(with_voxels(body.scan, np.flip(body.scan.voxels, 1 + turn)))


def test_a_phantom_of_a_brains_size_is_refused(long_run):
    def reason(number):
        with pytest.raises(Refusal) as refusal:
            measure_only(phantom(number))
        return str(refusal.value)

    reasons = list(in_processes(reason, [(100 + number,) for number in range(90 if long_run else 6)], None))
    assert np.mean(["No whole brain" in each for each in reasons]) > 0.8 and "phantom" in " ".join(reasons)


@pytest.mark.parametrize(("tracer", "number"), [("fdg", 1), ("fdg", 2), ("florbetaben", 4), ("florbetaben", 5)])
def test_a_large_infarct_is_registered_and_measured_and_gets_no_class(tracer, number):
    whole, side = subject(tracer, number), "left" if number % 2 else "right"
    result = classify(with_infarct(whole.scan, whole.template_to_scan, number), heatmap=False)
    assert mean_distance_mm(result.template_to_scan, whole.template_to_scan) < 3
    assert result.label == "indeterminate" and side in " ".join(result.findings)
    assert min(result.measurements.regions, key=lambda region: region.asymmetry_percent or 0).side == side
