"""Every architecture and preset, by name."""

from . import cnn_bgru, parallel_cnn
from .architecture import Architecture

ARCHITECTURES: tuple[Architecture, ...] = (cnn_bgru.COMPACT, cnn_bgru.PAPER, parallel_cnn.COMPACT, parallel_cnn.PAPER)


def architecture_named(name: str, preset: str) -> Architecture:
    for architecture in ARCHITECTURES:
        if (architecture.name, architecture.preset) == (name, preset):
            return architecture
    raise LookupError(f"this release has no {preset} preset of an architecture {name}")
