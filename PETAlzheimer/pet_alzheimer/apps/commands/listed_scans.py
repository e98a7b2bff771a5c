"""The scans of a table that `normals` or `calibrate` measures. A bad row or scan costs only itself."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...domain.options import StatedFacts
from ...domain.tracers import Tracer
from ...io.tables import Row
from ...runtime.errors import Refusal
from .arguments import say

if TYPE_CHECKING:
    import numpy as np
    import torch

    from ...preprocessing.preparation import PreparedScan


class ListedScans:
    def __init__(self, tracer: Tracer, facts: Sequence[str], **usual: Any) -> None:
        """`facts` are the columns that count, and `usual` the `StatedFacts` of a row that leaves them blank."""
        self._tracer, self._facts, self._usual = tracer, facts, usual
        self._scans: dict[int, tuple[Path, StatedFacts]] = {}  # by line
        self.has_faults = False

    def usable(self, rows: Iterable[Row], why_not: Callable[[Row], str | None]) -> list[Row]:
        """`why_not` gives the reason why a sound row is not wanted, and refuses one that is not sound."""
        kept = []
        for row in rows:
            # A footer, such as a total, fills one cell.
            if "scan" not in row.cells and len(row.cells) < 2 and not row.problem:
                continue
            try:
                if reason := self._take(row, why_not):
                    say(f"Left out {row.refusal(reason)}")
                else:
                    kept.append(row)
            except Refusal as refusal:
                self._fault(str(refusal))
        return kept

    def measured[Answer](
        self, rows: Sequence[Row], measure: Callable[["PreparedScan"], Answer], device: "torch.device"
    ) -> Iterator[tuple[Row, Answer]]:
        """Of usable rows. An image counts once, however it is stored."""
        from ...preprocessing.preparation import measure_each
        from ...quantification.copies import SeenImages

        scans, seen = [self._scans[row.line] for row in rows], SeenImages()
        outcomes = measure_each(partial(_with_regions, measure), scans, device)
        for row, (path, _), outcome in zip(rows, scans, outcomes, strict=True):
            if isinstance(outcome, Refusal):
                self._fault(f"{path}: {outcome}")
            elif original := seen.original_of(str(path), outcome[1]):
                self._fault(f"{path}: It is the same image as {original}.")
            else:
                yield row, outcome[0]

    def _take(self, row: Row, why_not: Callable[[Row], str | None]) -> str | None:
        row.check()
        if (tracer := row.tracer()) not in (None, self._tracer.name):
            return f"it is {tracer}, not {self._tracer.name}."
        if reason := why_not(row):
            return reason
        stated: dict[str, Any] = self._usual | row.stated(self._facts) | {"tracer": self._tracer.name}
        self._scans[row.line] = row.scan(), StatedFacts(**stated)
        return None

    def _fault(self, message: str) -> None:
        say(f"Left out {message}")
        self.has_faults = True


def _with_regions[Answer](
    measure: Callable[["PreparedScan"], Answer], scan: "PreparedScan"
) -> tuple[Answer, "np.ndarray"]:
    from ...quantification.suvr import regional_suvr

    return measure(scan), regional_suvr(scan.registered, scan.tracer.family.reference)
