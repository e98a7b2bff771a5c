"""Brain PET pattern classification with occlusion heatmaps. Research use only.

result = pet_alzheimer.classify("scan.nii.gz", tracer="fdg")
"""

from typing import TYPE_CHECKING, Any

from .runtime.errors import Refusal
from .runtime.version import __version__

if TYPE_CHECKING:
    from .apps.api import Result, classify, measure_only

__all__ = ["Refusal", "Result", "__version__", "classify", "measure_only"]


def __getattr__(name: str) -> Any:
    # These load torch, which neither `--help` nor Slicer's own process may pay for.
    if name in __all__:
        from .apps import api

        return getattr(api, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
