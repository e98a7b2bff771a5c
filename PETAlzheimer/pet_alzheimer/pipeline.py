"""The one way from a scan to a result, which the panel, the commands and Python callers all take."""

import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .classification import classify_prepared
from .devices import choose_device, cuda_failure, exact_arithmetic, fallback_note, why_not_cuda
from .errors import Refusal
from .networks.model import Model, bundled_model_file, load_model
from .options import Options
from .preparation import prepare
from .quantify.calibration import load_equation
from .quantify.measurements import measure
from .quantify.normals import load_normals
from .quantify.user_masks import read_masks
from .results import Result
from .scans.reading import ScanSource, source_name
from .space.atlas import template_to_mni
from .space.masks import Mask
from .tensors import CPU
from .tracers import Tracer, tracer_named

# Takes the share that is done and the step in hand. It may raise `Cancelled`.
Progress = Callable[[float, str], None]


def classify(scan: ScanSource, tracer: str | None = None, **options: Any) -> Result:
    """Classifies, explains and measures a brain PET: a path, or a nibabel or SimpleITK image.

    `options` are those of `Options`. Raises `Refusal`, with the cause, for a scan that cannot be trusted.
    """
    return Pipeline(Options(tracer=tracer, **options)).run(scan)


def measure_only(scan: ScanSource, tracer: str | None = None, **options: Any) -> Result:
    """As `classify`, with no model."""
    return Pipeline(Options(tracer=tracer, **options), classifies=False).run(scan)


class Pipeline:
    """Opens the files that the options name once, so that a bad one is refused before any scan is read."""

    def __init__(self, options: Options, classifies: bool = True, falls_back_to_measuring: bool = False) -> None:
        """The fall-back is for a tracer that has no bundled model, which is otherwise refused."""
        self.options, self._classifies, self._falls_back = options, classifies, falls_back_to_measuring
        self.device, self._device_note = choose_device(options.device), why_not_cuda(options.device)
        if options.model:
            load_model(Path(options.model), CPU)
        self._calibration = load_equation(Path(options.calibration)) if options.calibration else None
        self._normals = load_normals(Path(options.normals)) if options.normals else None
        self._masks: dict[str, Mask] = {}
        for file in options.masks:
            masks = read_masks(Path(file), template_to_mni(options.mni_space))
            self._masks |= {f"{name} ({file})" if name in self._masks else name: mask for name, mask in masks.items()}
        if options.tracer:
            tracer_named(options.tracer)

    def run(self, source: ScanSource, progress: Progress = lambda share, step: None, **stated: Any) -> Result:
        """`stated` are options for this scan alone."""
        options = dataclasses.replace(self.options, **stated)
        try:
            return self._run(source, options, progress)
        except RuntimeError as error:
            if self.device == CPU or not (cause := cuda_failure(error)):
                raise
        self.device, self._device_note = CPU, fallback_note(cause)
        return self._run(source, options, progress)

    @exact_arithmetic()
    def _run(self, source: ScanSource, options: Options, progress: Progress) -> Result:
        progress(0.1, "Aligning")
        scan = prepare(source, options, self.device)
        progress(0.4, "Measuring")
        measurements = measure(scan, options.reference, self._masks, self._calibration, self._normals)
        classification = None
        if self._classifies and (model := self._model_for(scan.tracer)):
            occlusion = options.occlusion if options.heatmap else None
            classification = classify_prepared(scan, model, occlusion, lambda: progress(0.6, "Classifying"))
        return Result(source_name(source), scan, measurements, classification, options, self._device_note)

    def _model_for(self, tracer: Tracer) -> Model | None:
        model = load_model(Path(self.options.model or bundled_model_file(tracer.kind)), self.device)
        if self.options.model or tracer.name in model.card.tracers:
            return model
        if self._falls_back:
            return None
        raise Refusal(f"No bundled model is made for {tracer.name}. `quantify` measures it without one.")
