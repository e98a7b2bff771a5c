"""The real MRML scene and slice pipeline, from Kitware's `slicer-core` wheel, with the worker run in this process."""

import json
import sys

import numpy as np
import pytest

from pet_alzheimer.apps import worker

slicer = pytest.importorskip("slicer", reason="slicer-core is not installed")
import vtk  # noqa: E402
from vtk.util import numpy_support  # noqa: E402

from PETAlzheimerLib.module_logic import ModuleLogic  # noqa: E402
from PETAlzheimerLib.scene.volumes import add_volume  # noqa: E402
from PETAlzheimerLib.worker_client import WorkerClient  # noqa: E402

VIEW_PIXELS = 256


class WaitingWorker:
    """Holds its jobs until it is told to finish them, so that a test can act in between."""

    def __init__(self):
        self.jobs, self.starts = [], 0

    def start(self, arguments, on_output, on_log, on_exit):
        self.starts += 1
        self._on_output, self._on_exit = on_output, on_exit
        return self

    def send(self, line):
        self.jobs.append(json.loads(line))

    def stop(self):
        self.jobs.clear()

    def finish(self):
        while self.jobs:
            worker.serve(self.jobs.pop(0), lambda reply: self._on_output(json.dumps(reply)))

    def die(self):
        self.jobs.clear()
        self._on_exit()


class Host:
    def __init__(self, cache):
        self.scene, self.app_logic = slicer.vtkMRMLScene(), slicer.vtkSlicerApplicationLogic()
        slicer.mrmlScene = self.scene
        manager, io = slicer.vtkCacheManager(), slicer.vtkDataIOManager()
        manager.SetRemoteCacheDirectory(str(cache))
        io.SetCacheManager(manager)
        self.scene.SetCacheManager(manager)
        self.scene.SetDataIOManager(io)
        self.app_logic.SetMRMLScene(self.scene)
        self.app_logic.SetSliceLogics(vtk.vtkCollection())
        self.app_logic.SetViewLogics(vtk.vtkCollection())
        slicer.vtkMRMLSliceNode.AddDefaultSliceOrientationPresets(self.scene, True)
        self.scene.AddNewNodeByClass("vtkMRMLCrosshairNode")
        self._modules = {"Colors": slicer.vtkSlicerColorLogic(), "Volumes": slicer.vtkSlicerVolumesLogic()}
        for name, module in self._modules.items():
            module.SetMRMLApplicationLogic(self.app_logic)
            module.SetMRMLScene(self.scene)
            self.app_logic.SetModuleLogic(name, module)
        self.views = {name: self._add_view(name) for name in ("Red", "Yellow", "Green")}
        self.worker = WaitingWorker()
        self.client = WorkerClient(self.worker.start)
        self.logic = ModuleLogic(self.scene, self.app_logic, self.client)

    def add(self, scan, name="pet"):
        volume = add_volume(self.scene, name, scan.voxels, scan.voxel_to_ras, {})
        volume.CreateDefaultDisplayNodes()
        return volume

    def classified(self, volume, **options):
        self.logic.choose_scan(volume)
        self.logic.classify(options)
        self.worker.finish()
        assert self.logic.current_result, self.logic.problem
        return self.logic.current_result

    def pixels(self, view="Red"):
        """[x, y, RGB] as the view would show them, x to the screen's right."""
        producer = self.views[view].GetImageDataConnection().GetProducer()
        producer.Update()
        rgba = numpy_support.vtk_to_numpy(producer.GetOutputDataObject(0).GetPointData().GetScalars())
        return rgba.reshape(VIEW_PIXELS, VIEW_PIXELS, -1).transpose(1, 0, 2)[..., :3].astype(int)

    def warm_and_cool(self, view="Red"):
        warmth = self.pixels(view)[..., 0] - self.pixels(view)[..., 2]
        return np.argwhere(warmth > 40), np.argwhere(warmth < -40)

    def in_world(self, pixel, view="Red"):
        return np.array(self.views[view].GetSliceNode().GetXYToRAS().MultiplyPoint([*pixel, 0, 1])[:3])

    def _add_view(self, name):
        view = slicer.vtkMRMLSliceLogic()
        view.SetMRMLApplicationLogic(self.app_logic)
        view.SetMRMLScene(self.scene)
        view.AddSliceNode(name)
        view.ResizeSliceNode(VIEW_PIXELS, VIEW_PIXELS)
        self.app_logic.GetSliceLogics().AddItem(view)
        return view


@pytest.fixture
def host(tmp_path, capfd):
    (tmp_path / "cache").mkdir()
    host = Host(tmp_path / "cache")
    yield host
    host.logic.close()
    host.client.close()
    # VTK prints an observer's exception, and carries on.
    errors = capfd.readouterr().err
    sys.stderr.write(errors)
    assert "Traceback" not in errors
