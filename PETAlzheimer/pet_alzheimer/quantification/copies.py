"""Telling one image that comes twice, in whatever format, by its regional uptake."""

import numpy as np

# Another format moves no region's SUVR by this share, and another scan always moves some region's by far more.
SAME_IMAGE = 0.002


def uptake_signature(regional_suvr: np.ndarray) -> np.ndarray:
    """Those of one image differ nowhere by more than `SAME_IMAGE`."""
    return np.nan_to_num(np.log(regional_suvr.clip(1e-3)))


class SeenImages:
    def __init__(self) -> None:
        self._names: list[str] = []
        self._signatures: list[np.ndarray] = []

    def original_of(self, name: str, regional_suvr: np.ndarray) -> str | None:
        """The name under which the image was seen before. A new one is remembered."""
        signature = uptake_signature(regional_suvr)
        if self._names and (gaps := np.abs(np.array(self._signatures) - signature).max(1)).min() <= SAME_IMAGE:
            return self._names[gaps.argmin()]
        self._names.append(name)
        self._signatures.append(signature)
        return None
