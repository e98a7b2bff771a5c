"""Brain PET pattern classification with occlusion heatmaps. Research use only.

result = pet_alzheimer.classify("scan.nii.gz", tracer="fdg")
"""

from typing import TYPE_CHECKING, Any

from .errors import Refusal

if TYPE_CHECKING:
    from .pipeline import classify, measure_only

__version__ = "0.1.0"
__all__ = ["Refusal", "classify", "measure_only"]


def __getattr__(name: str) -> Any:
    # The pipeline loads torch, which neither `--help` nor Slicer's own process may pay for.
    if name in ("classify", "measure_only"):
        from . import pipeline

        return getattr(pipeline, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
