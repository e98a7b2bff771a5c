"""The named regions, as unions of the CerebrA atlas's parcels. The temporal pole is cut from its temporal gyri."""

REGIONS: dict[str, tuple[str, ...]] = {
    "prefrontal": (
        "superior frontal",
        "rostral middle frontal",
        "caudal middle frontal",
        "pars opercularis",
        "pars triangularis",
    ),
    "orbitofrontal": ("lateral orbitofrontal", "medial orbitofrontal", "pars orbitalis", "basal forebrain"),
    "anterior cingulate": ("rostral anterior cingulate", "caudal anterior cingulate"),
    "sensorimotor": ("precentral", "postcentral", "paracentral"),
    "posterior cingulate": ("posterior cingulate", "isthmus cingulate"),
    "precuneus": ("precuneus",),
    "superior parietal": ("superior parietal",),
    "inferior parietal": ("inferior parietal", "supramarginal"),
    "superior temporal": ("superior temporal", "transverse temporal"),
    "lateral temporal": ("middle temporal", "inferior temporal"),
    "temporal pole": ("temporal pole",),
    "fusiform": ("fusiform",),
    "medial temporal": ("hippocampus", "amygdala", "entorhinal", "parahippocampal"),
    "insula": ("insula",),
    "lateral occipital": ("lateral occipital",),
    "medial occipital": ("pericalcarine", "cuneus", "lingual"),
    "caudate": ("caudate", "accumbens area"),
    "putamen": ("putamen", "pallidum"),
    "thalamus": ("thalamus",),
    "cerebellum": ("cerebellum gray matter", "vermal lobules i-v", "vermal lobules vi-vii", "vermal lobules viii-x"),
    "brainstem": ("brainstem", "ventral diencephalon"),
}

PARCELS: tuple[str, ...] = tuple(parcel for parcels in REGIONS.values() for parcel in parcels)
REGION_OF_PARCEL: tuple[str, ...] = tuple(region for region, parcels in REGIONS.items() for _ in parcels)
SIDED_REGIONS = tuple((region, side) for region in REGIONS for side in ("left", "right"))
