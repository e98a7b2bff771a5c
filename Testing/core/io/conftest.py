import numpy as np
import pytest

from pet_alzheimer.io.scan import Scan
from support.scans import header_moved


@pytest.fixture
def small():
    voxels = np.random.default_rng(0).uniform(0, 9000, (8, 9, 10)).round().astype(np.float32)
    return header_moved(Scan(voxels, np.diag([-2.0, 2.5, 3.0, 1.0])), (10, 5, -8))
