"""The bundled FDG model, differential, z-scores and heatmap on real patients, with default settings.

python benchmarks/real_patients.py TABLE [--model FILE] [--with-age]

TABLE has the columns scan, diagnosis (NC or AD) and age. Only figures of whole groups are printed.
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np
from scipy.stats import binomtest

from pet_alzheimer import Refusal, classify
from pet_alzheimer.domain.classes import CLASSES, INDETERMINATE, diagnosis_named
from pet_alzheimer.domain.families import AD_SIGNATURE
from pet_alzheimer.domain.maps import heatmap_name
from pet_alzheimer.domain.options import AGE_RANGE_YEARS
from pet_alzheimer.io.tables import read_table
from pet_alzheimer.report.colours import THRESHOLD, overlay_scale
from pet_alzheimer.runtime.processes import in_processes
from pet_alzheimer.space.atlas import load_atlas
from pet_alzheimer.space.regions import SIDED_REGIONS
from pet_alzheimer_train.evaluation.metrics import RESAMPLES, measures_of, point_measures, resampled

OLDER_YEARS = 65
IN_SIGNATURE = np.array([region in AD_SIGNATURE for region, _ in SIDED_REGIONS])


def examined(scan: Path, options: dict) -> dict | None:
    try:
        result = classify(scan, **options)
    except Refusal:
        return None
    scores, heatmap = result.probabilities, result.classification.heatmap
    scale = overlay_scale(heatmap_name("AD"), heatmap, result.classification.heatmap_thresholds)
    return {
        "score": scores["AD"] / (scores["AD"] + scores["NC"]),
        "label": result.label,
        "pattern": result.pattern.label,
        "is_low": np.array(result.measurements.z_scores.regions) < -2,
        "is_quiet": np.abs(heatmap).max() < THRESHOLD * scale.high,
        "heatmap": heatmap.astype(np.float16),
    }


def share(hits: np.ndarray) -> str:
    """With Wilson's 95% confidence interval."""
    low, high = binomtest(int(hits.sum()), len(hits)).proportion_ci(method="wilson")
    return f"{hits.sum()} of {len(hits)}, {hits.mean():.0%} ({low:.0%} to {high:.0%})"


def auc(scores: np.ndarray, has_ad: np.ndarray) -> str:
    """With a 95% confidence interval, from bootstrap resamples of the subjects."""
    pair, labels = np.column_stack([1 - scores, scores]), has_ad.astype(int)
    counted = resampled(list(map(str, range(len(labels)))), labels, np.random.default_rng(0), RESAMPLES)
    low, high = np.percentile(measures_of(pair, labels, counted)["auc"], [2.5, 97.5])
    return f"{point_measures(pair, labels)['auc']:.3f} ({low:.3f} to {high:.3f})"


def report(found: dict[str, np.ndarray], has_ad: np.ndarray) -> None:
    print(f"  AUC of AD / (AD + NC): {auc(found['score'], has_ad)}")
    for group, among in [("AD", has_ad), ("no AD", ~has_ad)]:
        for label in (*CLASSES, INDETERMINATE):
            print(f"  {group}, labelled {label}: {share(found['label'][among] == label)}")
        print(f"  {group}, patterns: {dict(Counter(found['pattern'][among].tolist()))}")
        print(f"  {group}, a signature region under z -2: {share(found['is_low'][among][:, IN_SIGNATURE].any(1))}")
    print(f"  no AD, regions under z -2: {found['is_low'][~has_ad].mean():.1%}")
    for label in ("NC", "AD"):
        print(f"  labelled {label}, the heatmap shows nothing: {share(found['is_quiet'][found['label'] == label])}")
    peak = found["heatmap"][has_ad].mean(0, np.float32).argmax()
    print("  AD, the mean heatmap peaks in: {1} {0}".format(*SIDED_REGIONS[load_atlas().regions.take(peak)]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("--model")
    parser.add_argument("--with-age", action="store_true", help="tell the z-scores and the differential each age")
    arguments = parser.parse_args()
    rows = read_table(arguments.table, ["scan", "diagnosis", "age"])
    ages = np.array([row.number("age", AGE_RANGE_YEARS) for row in rows])
    has_ad = np.array([{"NC": False, "AD": True}[diagnosis_named(row.text("diagnosis"))] for row in rows])
    calls = [
        (row.scan(), {"model": arguments.model, "age": age if arguments.with_age else None})
        for row, age in zip(rows, ages.tolist(), strict=True)
    ]
    outcomes = list(in_processes(examined, calls, "Classifying"))
    accepted = np.array([each is not None for each in outcomes])
    print(f"Refused: {(~accepted).sum()} of {len(rows)}")
    for title, among in [("All", accepted), (f"Aged {OLDER_YEARS} and over", accepted & (ages >= OLDER_YEARS))]:
        chosen = [each for each, is_chosen in zip(outcomes, among, strict=True) if is_chosen]
        print(title)
        report({name: np.array([each[name] for each in chosen]) for name in chosen[0]}, has_ad[among])


if __name__ == "__main__":
    main()
