"""The papers' own figures. They come from other data, and are never a result of this program."""

CNN_BGRU_SOURCE = (
    "Liu, Cheng and Yan 2018, Tables 3 and 4: FDG of 339 ADNI subjects, a network for each task, ten folds"
)
PARALLEL_CNN_NOTE = (
    "Baydargil et al. 2020 report an accuracy on three classes of 95.51% in the abstract and 91.51% in the "
    "conclusion, for sagittal slices of florbetaben scans from one hospital. Their formula is that of precision, "
    "and they state no split by subject, so no figure here can be compared with it."
)

# Accuracy, sensitivity, specificity and AUC, in percent: for AD/NC, then for MCI/NC.
_OF_THE_CNN_BGRU = {
    "coronal CNN": ((84.5, None, None, 91.8), (71.2, None, None, 79.8)),
    "sagittal CNN": ((85.0, None, None, 91.2), (74.4, None, None, 77.9)),
    "axial CNN": ((84.5, None, None, 91.4), (74.0, None, None, 78.7)),
    "coronal BGRU": ((88.6, None, None, 94.6), (74.8, None, None, 80.8)),
    "sagittal BGRU": ((90.7, None, None, 94.8), (77.6, None, None, 82.5)),
    "axial BGRU": ((88.1, None, None, 94.7), (76.0, None, None, 83.1)),
    "network": ((91.2, 91.4, 91.0, 95.3), (78.9, 78.1, 80.0, 83.9)),
}
_OF_ITS_BASELINES = {
    "2D CNN": ((84.5, 82.8, 86.0, 91.8), (71.2, 79.5, 51.0, 79.8)),
    "3D CNN": ((87.1, 87.1, 84.0, 93.5), (75.6, 82.2, 66.0, 82.1)),
}
PUBLISHED_MEASURES = ("accuracy", "sensitivity", "specificity", "auc")


def published(architecture: str, task: str, scorer: str) -> dict[str, float]:
    """As shares. Empty where the CNN-BGRU's paper has no such row."""
    rows = _OF_ITS_BASELINES | (_OF_THE_CNN_BGRU if architecture == "cnn-bgru" else {})
    percentages = dict(zip(("AD/NC", "MCI/NC"), rows.get(scorer, ()), strict=False)).get(task, ())
    return {name: value / 100 for name, value in zip(PUBLISHED_MEASURES, percentages, strict=False) if value}
