"""Choosing between CUDA and the CPU."""

import logging
from contextlib import AbstractContextManager
from functools import cache

import torch

from .errors import Refusal
from .options import DEVICES
from .tensors import CPU

log = logging.getLogger(__name__)


def choose_device(name: str) -> torch.device:
    """`name` is "auto", "cpu" or "cuda"."""
    if name not in DEVICES:
        raise ValueError(f"Expected the device auto, cpu or cuda; got {name!r}.")
    if name == "cpu":
        return CPU
    problem = _cuda_problem()
    if problem and name == "cuda":
        raise Refusal(f"CUDA cannot be used: {problem}.")
    return CPU if problem else torch.device("cuda")


def exact_arithmetic() -> AbstractContextManager:
    """By default cuDNN rounds to 10 bits, which is more than the differences that occlusion measures."""
    return torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False)


@cache
def _cuda_problem() -> str | None:
    if not torch.cuda.is_available():
        return "PyTorch finds no GPU"
    # A card can be listed although this build of torch has no kernels for it.
    try:
        image = torch.ones(1, 1, 4, 4, device="cuda")
        torch.nn.functional.conv2d(image @ image, image).item()
    except (RuntimeError, AssertionError) as error:
        problem = str(error).strip().partition("\n")[0]
        log.warning("CUDA is listed but does not work (%s).", problem)
        return problem
    return None
