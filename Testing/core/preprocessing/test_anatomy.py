"""Images drawn from the atlas, at their true pose: which of them have a tracer family's anatomy."""

import numpy as np
import pytest
from scipy import ndimage

from pet_alzheimer import Refusal, measure_only
from pet_alzheimer.domain.families import AD_SIGNATURE, AMYLOID, METABOLISM
from pet_alzheimer.io.scan import Scan
from pet_alzheimer.preprocessing.registered_scan import RegisteredScan, on_template
from pet_alzheimer.preprocessing.registration import Registration
from pet_alzheimer.preprocessing.tracer_check import family_shown
from pet_alzheimer.preprocessing.working_copy import working_copy
from pet_alzheimer.runtime.tensors import CPU
from pet_alzheimer.space.atlas import MNI_GRID, load_atlas
from support.scans import lowered

STRIATUM = ("caudate", "putamen")
FRONTAL = ("prefrontal", "orbitofrontal", "anterior cingulate", "temporal pole", "insula", "caudate")
OCCIPITAL = ("lateral occipital", "medial occipital")
HINDBRAIN = ("cerebellum", "brainstem")


def drawn(grey, white, fluid, grey_of=None):
    """With no skull, at 7 mm. `grey_of` gives the grey matter of some regions other values."""
    atlas = load_atlas()
    levels = np.where(atlas.near("brainstem"), white, grey)
    for regions, level in (grey_of or {}).items():
        levels = np.where(atlas.near(*regions), level, levels)
    image = (levels - fluid) * atlas.grey + (white - fluid) * atlas.white + fluid * atlas.brain
    return ndimage.gaussian_filter(image.astype(np.float32), 1.5)


def family_of(image):
    return family_shown(RegisteredScan(image, np.ones(image.shape, bool), Registration(np.eye(4), 1)))


@pytest.mark.parametrize(
    ("levels", "cause"),
    [
        pytest.param((1, 1.2, 0.5, {STRIATUM: 5}), "putamen over", id="dopamine transporter"),
        pytest.param((1, 0.6, 0.2, {STRIATUM: 4}), "putamen over", id="fluorodopa"),
        pytest.param((1, 0.4, 0.1, {("thalamus",): 3}), "thalamus over", id="nicotinic receptors"),
        pytest.param((1, 0.1, 0, {("medial temporal",): 0.7}), "pons over", id="benzodiazepine receptors"),
        pytest.param((3, 0.4, 0, {HINDBRAIN: 0.05}), "over centiloid cortex", id="serotonin 2A receptors"),
        pytest.param((3, 0.4, 0, {HINDBRAIN: -0.5}), "no uptake|over centiloid", id="a negative reference"),
        pytest.param((1.1, 1.2, 0.5, {("cerebellum",): 1}), "over cerebellar grey", id="tau"),
        pytest.param((65, 82, 25), "over cerebellar grey", id="T1 MRI"),
        pytest.param((38, 28, 6, {("brainstem",): 32}), "medial temporal over", id="CT"),
    ],
)
def test_an_image_of_something_else_has_no_family(levels, cause):
    with pytest.raises(Refusal, match=f"any supported tracer.*({cause})"):
        family_of(drawn(*levels))


@pytest.mark.parametrize("tracer", ["fdg", "florbetapir"])
def test_a_smoothed_and_skull_stripped_mri_gets_no_number_whatever_tracer_is_stated(tracer):
    with pytest.raises(Refusal, match="any supported tracer"):
        measure_only(Scan(drawn(65, 82, 25), MNI_GRID.voxel_to_ras), tracer)


@pytest.mark.parametrize(
    "levels",
    [
        pytest.param((4, 2, 0.2, {("cerebellum",): 1, ("medial temporal", "thalamus"): 2}), id="very positive"),
        pytest.param((1.5, 1.9, 0.2, {("cerebellum",): 1.1, STRIATUM: 3.2}), id="striatal, as in familial AD"),
        pytest.param((1, 3, 0.1), id="very bright white matter"),
    ],
)
def test_an_extreme_amyloid_scan_keeps_its_family(levels):
    assert family_of(drawn(*levels)) == AMYLOID


@pytest.mark.parametrize(
    "regions", [AD_SIGNATURE + FRONTAL, AD_SIGNATURE + OCCIPITAL, FRONTAL, STRIATUM], ids=["AD", "DLB", "FTD", "HD"]
)
def test_fdg_with_half_the_uptake_lost_keeps_its_family(fdg, regions):
    scan = lowered(fdg.scan, fdg.template_to_scan, load_atlas().near(*regions), 0.5)
    assert family_shown(on_template(working_copy(scan, CPU), Registration(fdg.template_to_scan, 1))) == METABOLISM


def test_a_cerebellar_infarct_does_not_turn_a_low_contrast_fdg_scan_into_amyloid():
    atlas = load_atlas()
    image = drawn(1, 0.8, 0.1, {("medial temporal",): 0.7})
    assert family_of(image * (1 - 0.9 * atlas.near("cerebellum", side="left"))) == METABOLISM
