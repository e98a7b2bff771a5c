"""The only crossings between numpy and torch.

Intel builds of Slicer pair torch 2.2 with numpy 2, where `from_numpy` and `.numpy()` raise and DLPack works.
"""

import numpy as np
import torch

CPU = torch.device("cpu")


def to_tensor(array: np.ndarray, device: torch.device = CPU) -> torch.Tensor:
    """Shares memory where it can. Double precision becomes single."""
    dtype = np.float32 if array.dtype == np.float64 else array.dtype
    return torch.from_dlpack(np.require(array, dtype, ["C", "W"])).to(device)


def to_array(tensor: torch.Tensor) -> np.ndarray:
    """Shares memory where it can, so the result may be read-only."""
    return np.from_dlpack(tensor.detach().cpu().contiguous())
