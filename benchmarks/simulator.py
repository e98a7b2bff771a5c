"""Simulated FDG groups beside the real ones that the simulator was fitted to: `python benchmarks/simulator.py [N]`."""

import sys

import numpy as np

from pet_alzheimer.quantification.fdg_groups import REGIONAL, Group, load_fdg_groups
from pet_alzheimer.space.regions import REGIONS
from pet_alzheimer_train.bundle.fit_simulator import simulated_groups

# The fit used the seeds below 10.
SEED = 99


def statistics(controls: Group, patients: Group) -> dict[str, np.ndarray]:
    """For each region, in percent."""

    def both_sides(profile: np.ndarray) -> np.ndarray:
        return 100 * profile[REGIONAL].reshape(-1, 2).mean(1)

    return {
        "controls' mean": both_sides(controls.mean),
        "change in ten years": both_sides(10 * controls.per_year),
        "controls' SD": both_sides(controls.sd),
        "AD less controls": both_sides(patients.mean - controls.mean),
        "patients' SD": both_sides(patients.sd),
        "patients' asymmetry SD": 100 * patients.asymmetry_sd,
    }


def correlations(group: Group) -> np.ndarray:
    sd = np.sqrt(group.covariance.diagonal())
    return (group.covariance / np.outer(sd, sd))[np.triu_indices(len(sd), 1)]


if __name__ == "__main__":
    groups = load_fdg_groups()
    real, simulated = (groups.controls, groups.patients), simulated_groups(int([*sys.argv, 60][1]), SEED)
    ours, theirs = statistics(*simulated), statistics(*real)
    print("| Real, simulated |", " | ".join(theirs), "|")
    for place, region in enumerate(REGIONS):
        print(f"| {region} |", " | ".join(f"{theirs[n][place]:.1f}, {ours[n][place]:.1f}" for n in theirs), "|")
    for name in theirs:
        print(f"{name}: RMS difference {np.sqrt(np.mean((ours[name] - theirs[name]) ** 2)):.1f} points, ", end="")
        print(f"correlation over regions {np.corrcoef(ours[name], theirs[name])[0, 1]:.2f}")
    for name, one, other in zip(("controls", "patients"), real, simulated, strict=True):
        agreement = np.corrcoef(correlations(one), correlations(other))[0, 1]
        print(f"Correlations between regions, {name}: real and simulated agree with r = {agreement:.2f}")
