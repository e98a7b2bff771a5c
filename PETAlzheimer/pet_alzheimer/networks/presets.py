"""Every architecture and preset, by name."""

from ..errors import Refusal
from . import cnn_bgru
from .design import Design

DESIGNS: tuple[Design, ...] = (cnn_bgru.COMPACT, cnn_bgru.PAPER)


def design_named(architecture: str, preset: str) -> Design:
    for design in DESIGNS:
        if (design.architecture, design.preset) == (architecture, preset):
            return design
    raise Refusal(f"This release has no {preset!r} preset of an architecture {architecture!r}.")
