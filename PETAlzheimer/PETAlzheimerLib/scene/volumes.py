"""Between volume nodes and arrays."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import slicer
import vtk
from vtk.util import numpy_support

# VTK objects carry no types that a checker can read.
type Scene = Any
type Node = Any

OUTPUT_MARK = "PETAlzheimer.Output"


@dataclass(frozen=True)
class Fingerprint:
    """Tells whether a volume has been edited or moved."""

    checksum: str
    voxel_to_world: list[list[float]]

    def is_at(self, other: "Fingerprint") -> bool:
        # A saved scene rounds its matrices.
        return np.allclose(self.voxel_to_world, other.voxel_to_world, rtol=1e-5, atol=1e-4)


def voxels_of(volume: Node) -> np.ndarray:
    """[i, j, k], as a view of VTK's memory. See `voxel_to_world` for the order of k."""
    image = volume.GetImageData()
    voxels = numpy_support.vtk_to_numpy(image.GetPointData().GetScalars()).reshape(image.GetDimensions(), order="F")
    return voxels[:, :, ::-1] if _is_left_handed(volume) else voxels


def voxel_to_world(volume: Node) -> np.ndarray:
    """Of `voxels_of`. Slicer reverses k when it loads a left-handed volume, so here it is reversed from the start.

    A warp above the volume is left out, as it would erase what is measured: results go under the same warp instead.
    """
    matrix = voxel_to_ras(volume)
    if _is_left_handed(volume):
        matrix[:, 3] += matrix[:, 2] * (volume.GetImageData().GetDimensions()[2] - 1)
        matrix[:, 2] *= -1
    parent, to_world = volume.GetParentTransformNode(), vtk.vtkMatrix4x4()
    if parent and not warp_above(volume):
        parent.GetMatrixTransformToWorld(to_world)
    return _as_array(to_world) @ matrix


def warp_above(volume: Node) -> Node | None:
    parent = volume.GetParentTransformNode()
    return parent if parent and not parent.IsTransformToWorldLinear() else None


def has_voxels(volume: Node) -> bool:
    """One number for each voxel, which is not so of a colour image, nor halfway through a change of size."""
    image = volume.GetImageData()
    values = image and image.GetPointData().GetScalars()
    return bool(values and 0 < values.GetNumberOfValues() == image.GetNumberOfPoints())


def checksum(volume: Node) -> str:
    voxels, crc = voxels_of(volume), 0
    for plane in voxels.T:
        crc = zlib.crc32(plane, crc)
    return f"{voxels.shape} {crc:08x}"


def add_volume(
    scene: Scene,
    name: str,
    voxels: np.ndarray,
    placing: np.ndarray,
    attributes: Mapping[str, str],
    hidden: bool = False,
) -> Node:
    image = vtk.vtkImageData()
    image.SetDimensions(*voxels.shape)
    image.GetPointData().SetScalars(numpy_support.numpy_to_vtk(voxels.ravel("F"), deep=True))
    volume = slicer.vtkMRMLScalarVolumeNode()
    volume.SetName(scene.GenerateUniqueName(name))
    volume.SetIJKToRASMatrix(as_vtk_matrix(placing))
    volume.SetAndObserveImageData(image)
    volume.SetHideFromEditors(hidden)
    # Set before the scene hears of the node, so that no selector ever offers an output.
    for key, value in attributes.items():
        volume.SetAttribute(key, value)
    return scene.AddNode(volume)


def is_input(node: Node) -> bool:
    return node.GetClassName() == "vtkMRMLScalarVolumeNode" and not node.GetAttribute(OUTPUT_MARK)


def nodes_of(scene: Scene, class_name: str) -> list[Node]:
    return [scene.GetNthNodeByClass(place, class_name) for place in range(scene.GetNumberOfNodesByClass(class_name))]


def as_vtk_matrix(matrix: np.ndarray) -> Any:
    converted = vtk.vtkMatrix4x4()
    converted.DeepCopy(np.ravel(matrix).tolist())
    return converted


def _is_left_handed(volume: Node) -> bool:
    return bool(np.linalg.det(voxel_to_ras(volume)) < 0)


def voxel_to_ras(volume: Node) -> np.ndarray:
    matrix = vtk.vtkMatrix4x4()
    volume.GetIJKToRASMatrix(matrix)
    return _as_array(matrix)


def _as_array(matrix: Any) -> np.ndarray:
    return np.array([[matrix.GetElement(row, column) for column in range(4)] for row in range(4)])
