"""The one way from a scan to a result, which the panel, the commands and Python callers all take."""

import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..domain.options import Options
from ..domain.roi_names import numbered_roi
from ..domain.tracers import Tracer, tracer_named
from ..io.formats import scan_stem
from ..io.reading import ScanSource, source_name
from ..networks.model import Model, bundled_model_file, load_model
from ..preprocessing.preparation import prepare
from ..quantification.calibration import load_equation
from ..quantification.measurements import measure
from ..quantification.normals import load_normals
from ..quantification.user_masks import read_masks
from ..runtime.devices import choose_device, cuda_failure, exact_arithmetic, fallback_note, why_not_cuda
from ..runtime.errors import Refusal
from ..runtime.tensors import CPU
from ..space.atlas import template_to_mni
from ..space.masks import Mask
from .analysis import Analysis
from .classification import classify_prepared

# Takes the share that is done and the step in hand. It may raise `Cancelled`.
type Progress = Callable[[float, str], None]


class Pipeline:
    """Opens the resources once, so that a bad file is refused before any scan is read."""

    def __init__(self, options: Options, classifies: bool = True, falls_back_to_measuring: bool = False) -> None:
        """The fall-back is for a tracer that has no bundled model, which is otherwise refused."""
        self.options, self._classifies, self._falls_back = options, classifies, falls_back_to_measuring
        resources = options.resources
        self.device, self._device_note = choose_device(resources.device), why_not_cuda(resources.device)
        if resources.model:
            load_model(Path(resources.model), CPU)
        self._calibration = load_equation(Path(resources.calibration)) if resources.calibration else None
        self._normals = load_normals(Path(resources.normals)) if resources.normals else None
        self._masks: dict[str, Mask] = {}
        for number, file in enumerate(resources.masks, 1):
            masks = read_masks(Path(file), template_to_mni(resources.mni_space))
            if options.outputs.anonymous:
                stem = scan_stem(Path(file))
                masks = {numbered_roi(number, name.removeprefix(stem).strip()): mask for name, mask in masks.items()}
            self._masks |= {f"{name} ({file})" if name in self._masks else name: mask for name, mask in masks.items()}
        if options.stated.tracer:
            tracer_named(options.stated.tracer)

    def run(self, source: ScanSource, progress: Progress = lambda share, step: None, **stated: Any) -> Analysis:
        """`stated` are `StatedFacts` of this scan alone."""
        options = dataclasses.replace(self.options, stated=dataclasses.replace(self.options.stated, **stated))
        try:
            return self._run(source, options, progress)
        except RuntimeError as error:
            if self.device == CPU or not (cause := cuda_failure(error)):
                raise
        self.device, self._device_note = CPU, fallback_note(cause)
        return self._run(source, options, progress)

    @exact_arithmetic()
    def _run(self, source: ScanSource, options: Options, progress: Progress) -> Analysis:
        outputs = options.outputs
        progress(0.1, "Registering")
        scan = prepare(source, options.stated, self.device)
        progress(0.4, "Measuring")
        measurements = measure(scan, outputs.reference, self._masks, self._calibration, self._normals)
        classification = None
        if self._classifies and (model := self._model_for(scan.tracer)):
            occlusion = outputs.occlusion if outputs.heatmap else None
            classification = classify_prepared(
                scan, model, measurements.pattern, occlusion, lambda: progress(0.6, "Classifying")
            )
        return Analysis(source_name(source), scan, measurements, classification, options, self._device_note)

    def _model_for(self, tracer: Tracer) -> Model | None:
        if own := self.options.resources.model:
            return load_model(Path(own), self.device)
        file = bundled_model_file(tracer.family)
        if file.exists() and tracer.name in (model := load_model(file, self.device)).card.tracers:
            return model
        if self._falls_back:
            return None
        raise Refusal(f"No bundled model is made for {tracer.name}. `quantify` measures it without one.")
