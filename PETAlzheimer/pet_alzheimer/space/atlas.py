"""The bundled atlas: tissue, named regions and reference regions on a 2 mm MNI grid."""

from dataclasses import dataclass, fields
from functools import cache, cached_property

import numpy as np

from ..runtime.files import DATA_FOLDER
from .grid import Grid
from .regions import REGION_OF_PARCEL, REGIONS, SIDED_REGIONS

ATLAS_FILE = DATA_FOLDER / "atlas.npz"
MNI_GRID = Grid.centred((97, 115, 93), 2.0, (0, -18, 14))
BRAIN_CENTRE_MM = (0.0, -17.0, 5.0)
# Living brains are smaller than the template.
USUAL_SCALE = 0.92

# Each map is stored as bytes; these are the bytes to one unit.
STEPS_PER_FRACTION = 255
STEPS_PER_MM = 4


@dataclass(frozen=True, eq=False)
class Atlas:
    """Maps on `MNI_GRID`. Those without a unit in their name hold the fraction of each voxel, 0 to 1."""

    grey: np.ndarray
    white: np.ndarray
    ventricles: np.ndarray
    brain: np.ndarray  # with the fluid in and around it
    soft_tissue: np.ndarray  # scalp, face and neck
    head: np.ndarray
    centiloid_cortex: np.ndarray
    whole_cerebellum: np.ndarray
    cerebellar_grey: np.ndarray
    pons: np.ndarray  # its core
    outside_brain_mm: np.ndarray
    inside_brain_mm: np.ndarray
    outside_ventricles_mm: np.ndarray
    parcels: np.ndarray  # the nearest parcel: twice its place in `PARCELS`, plus one on the right
    template_to_spm: np.ndarray  # 4 x 4: to SPM's MNI space, whose brain is a little smaller

    @cached_property
    def regions(self) -> np.ndarray:
        """The nearest region: its place in `SIDED_REGIONS`."""
        places = np.array([list(REGIONS).index(region) for region in REGION_OF_PARCEL], np.uint8)
        return (2 * places[:, None] + np.arange(2, dtype=np.uint8)).take(self.parcels)

    def near(self, *regions: str, side: str | None = None, at: np.ndarray | None = None) -> np.ndarray:
        """True wherever one of the regions is the nearest, whatever the tissue: everywhere, or `at` flat indices."""
        wanted = [region in regions and side in (None, each) for region, each in SIDED_REGIONS]
        return np.array(wanted).take(self.regions if at is None else self.regions.take(at))

    def grey_of(self, *regions: str, side: str | None = None) -> np.ndarray:
        return self.grey * self.near(*regions, side=side)


@cache
def load_atlas() -> Atlas:
    with np.load(ATLAS_FILE) as stored:
        return Atlas(**{field.name: _decoded(field.name, stored[field.name]) for field in fields(Atlas)})


def template_to_mni(space: str) -> np.ndarray:
    """To the MNI space that a user's file is in: "spm", or "icbm2009", which is the template's own."""
    return load_atlas().template_to_spm if space == "spm" else np.eye(4)


def _decoded(name: str, stored: np.ndarray) -> np.ndarray:
    if name in ("parcels", "template_to_spm"):
        return stored
    return stored / np.float32(STEPS_PER_MM if name.endswith("_mm") else STEPS_PER_FRACTION)
