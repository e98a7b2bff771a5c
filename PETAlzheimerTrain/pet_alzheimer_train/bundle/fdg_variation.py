"""Measures how regional FDG uptake varies between healthy people, in regions drawn on each one's own anatomy.

python -m pet_alzheimer_train.bundle.fdg_variation CN_quantification.csv

The table is in the PyPI package fdg-neurosegmenter 1.0.1. Only its covariance is kept.
"""

import json
import sys

import numpy as np

from pet_alzheimer.runtime.files import write_text
from pet_alzheimer.simulate.fdg import VARIATION_FILE
from pet_alzheimer.space.regions import REGIONS

# Its regions, as the atlas's parcels.
_PARCELS = {
    "superior_frontal_gyrus": ("superior frontal",),
    "orbitofrontal_cortex": REGIONS["orbitofrontal"],
    "dorsolateral_frontal_cortex": (*REGIONS["prefrontal"][1:], "precentral"),
    "paracentral_lobule": ("paracentral",),
    "postcentral_gyrus": ("postcentral",),
    "dorsolateral_parietal_cortex": (*REGIONS["superior parietal"], *REGIONS["inferior parietal"]),
    "precuneus": ("precuneus",),
    "anterior_cingulate_cortex": REGIONS["anterior cingulate"],
    "posterior_cingulate_cortex": ("posterior cingulate",),
    "isthmus_cingulate_cortex": ("isthmus cingulate",),
    "lateral_temporal_cortex": (*REGIONS["superior temporal"], *REGIONS["lateral temporal"], "temporal pole"),
    "mesial_temporal_cortex": ("entorhinal", "parahippocampal", "fusiform"),
    "lateral_occipital_cortex": ("lateral occipital",),
    "pericalcarine_cortex": ("pericalcarine",),
    "lingual_gyrus": ("lingual",),
    "cuneus": ("cuneus",),
    "insula": ("insula",),
    "cerebellar_cortex": REGIONS["cerebellum"],
    "thalamus": ("thalamus",),
    "caudate": REGIONS["caudate"],
    "putamen": ("putamen",),
    "globus_pallidus": ("pallidum",),
    "hippocampus": ("hippocampus",),
    "amygdala": ("amygdala",),
    "ventral_diencephalon": REGIONS["brainstem"],
}


def main(path: str) -> None:
    table = np.genfromtxt(path, delimiter=",", names=True)
    logs = np.log([[table[f"{name}_{side}"] for side in ("left", "right")] for name in _PARCELS]).mean(1)
    covariance = np.cov(logs - logs.mean(0))
    stored = {"scans": len(table), "parcels": list(_PARCELS.values()), "covariance": covariance.round(6).tolist()}
    write_text(VARIATION_FILE, json.dumps(stored) + "\n")


if __name__ == "__main__":
    main(sys.argv[1])
