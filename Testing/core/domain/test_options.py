import pytest

from pet_alzheimer import classify
from pet_alzheimer.domain.options import KEYWORDS, Options


def test_keywords_go_to_their_parts_and_one_mask_needs_no_list():
    options = Options.from_keywords(age=70, masks="roi.nii", heatmap=False, mni_space="icbm2009")
    assert (options.stated.age, options.resources.masks, options.outputs.heatmap) == (70, ("roi.nii",), False)
    assert {part.mni_space for part in vars(options).values()} == {"icbm2009"}


def test_a_misspelt_keyword_is_a_wrong_call():
    with pytest.raises(TypeError, match="no option 'heat_map'"):
        classify("scan.nii", heat_map=False)


def test_the_python_call_documents_every_keyword():
    assert [name for name in KEYWORDS if f" {name}: " not in classify.__doc__] == []


@pytest.mark.parametrize("keywords", [{}, {"mni_space": None}])
def test_an_unstated_mni_space_is_open_for_the_scan_and_spms_for_masks_and_outputs(keywords):
    options = Options.from_keywords(**keywords)
    assert [part.mni_space for part in vars(options).values()] == [None, "spm", "spm"]
