"""Makes the sample scan.

python -m pet_alzheimer_train.bundle.sample
"""

from pet_alzheimer.domain.tracers import FDG
from pet_alzheimer.sample import SAMPLE_SCAN
from pet_alzheimer.simulate.cohort import write_simulated_scan
from pet_alzheimer.simulate.subjects import simulate_subject

if __name__ == "__main__":
    # A clear, lopsided case of AD from a sharp scanner, which the bundled model has not seen.
    write_simulated_scan(simulate_subject(FDG, seed=0, number=530).scan, SAMPLE_SCAN)
