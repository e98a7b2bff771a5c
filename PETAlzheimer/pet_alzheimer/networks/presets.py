"""Every architecture and preset, by name."""

from ..tracers import Kind
from . import cnn_bgru, parallel_cnn
from .design import Design

DESIGNS: tuple[Design, ...] = (cnn_bgru.COMPACT, cnn_bgru.PAPER, parallel_cnn.COMPACT, parallel_cnn.PAPER)
USUAL_ARCHITECTURE: dict[Kind, str] = {"FDG": "cnn-bgru", "amyloid": "parallel-cnn"}


def design_named(architecture: str, preset: str) -> Design:
    for design in DESIGNS:
        if (design.architecture, design.preset) == (architecture, preset):
            return design
    raise LookupError(f"this release has no {preset} preset of an architecture {architecture}")
