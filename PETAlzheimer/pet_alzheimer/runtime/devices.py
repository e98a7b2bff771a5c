"""Choosing between CUDA and the CPU, and making either repeat its arithmetic."""

import logging
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

import torch

from .tensors import CPU

log = logging.getLogger(__name__)

# How torch opens a message from the card's allocator, driver or libraries. Its complaints about a tensor on the wrong
# device name CUDA too, but further on.
_CARD_FAULT = re.compile(
    r"CUDA (ran )?out of memory|(CUDA|cuDNN|cuFFT|cusolver)( \w+)? error"
    r"|(GET|FIND) was unable to find an engine|Unable to find a valid cuDNN algorithm"
)
# A kernel that rejects its arguments has found a bug, not a bad card.
_BAD_ARGUMENT = re.compile("device-side assert|_BAD_PARAM|_INVALID_VALUE")


def choose_device(name: str) -> torch.device:
    """`name` is "auto", "cpu" or "cuda". Where CUDA cannot be used the CPU is, and `why_not_cuda` says so."""
    if note := why_not_cuda(name):
        log.warning(note)
    return CPU if name == "cpu" or _cuda_problem() else torch.device("cuda")


def why_not_cuda(name: str) -> str | None:
    """Nothing, if nobody expected it."""
    problem = None if name == "cpu" else _cuda_problem()
    return fallback_note(problem) if problem and (name == "cuda" or torch.cuda.is_available()) else None


def fallback_note(problem: str) -> str:
    return f"CUDA cannot be used ({problem}), so the work is done on the CPU."


def cuda_failure(error: RuntimeError) -> str | None:
    """The cause, if the error is the card's: too little memory, or a fault in its driver or libraries."""
    cause = str(error).strip().partition("\n")[0].partition(". ")[0]
    is_fault = _CARD_FAULT.match(cause) and not _BAD_ARGUMENT.search(cause)
    return cause if is_fault or isinstance(error, torch.cuda.OutOfMemoryError) else None


@contextmanager
def exact_arithmetic() -> Iterator[None]:
    """Full single precision, whatever the caller has chosen for their own work, which is then put back.

    TF32, cuDNN's default, rounds to 10 bits. That is coarser than the differences that occlusion measures.
    """
    backends: Any = torch.backends
    settings: list[tuple[Any, str, object]] = [(backends.cudnn, "deterministic", True)]
    settings.append((backends.cudnn, "benchmark", False))
    # Not `backends.fp32_precision`: on an older torch, a caller who sets that has only made the attribute.
    if hasattr(backends.cudnn, "conv"):
        # From general to particular, so that a setting which inherits its value is left to go on inheriting it.
        cudnn, mkldnn = backends.cudnn, backends.mkldnn
        operators = (cudnn.conv, cudnn.rnn, backends.cuda.matmul, mkldnn.conv, mkldnn.rnn, mkldnn.matmul)
        settings += [(owner, "fp32_precision", "ieee") for owner in (backends, cudnn, *operators)]
    else:
        settings += [(owner, "allow_tf32", False) for owner in (backends.cudnn, backends.cuda.matmul)]
    with ExitStack() as restoring:
        for owner, name, value in settings:
            if (before := getattr(owner, name)) != value:
                restoring.callback(setattr, owner, name, before)
                setattr(owner, name, value)
        yield


@contextmanager
def on_threads(count: int | None) -> Iterator[None]:
    """Sums are rounded differently on another number of threads, so what must repeat exactly fixes it."""
    before = torch.get_num_threads()
    torch.set_num_threads(count or before)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@cache
def _cuda_problem() -> str | None:
    if not torch.cuda.is_available():
        return "PyTorch finds no GPU"
    # A card can be listed although this build of torch has no kernels for it.
    try:
        image = torch.ones(1, 1, 4, 4, device="cuda")
        torch.nn.functional.conv2d(image @ image, image).item()
    except (RuntimeError, AssertionError) as error:
        return str(error).strip().partition("\n")[0]
    return None
