"""The names of a result's maps. The projections are (faces, y, z), and all others lie on the atlas's grid."""

UPTAKE = "uptake"
PROJECTIONS = "projections"
Z_PROJECTIONS = "z-projections"
Z_MAP = "zmap"
UNSEEN = "unseen"


def heatmap_name(diagnosis: str) -> str:
    return f"heatmap-{diagnosis}"


def activation_name(branch: str) -> str:
    return f"activation-{branch}"
