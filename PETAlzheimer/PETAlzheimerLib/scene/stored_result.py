"""A result kept in the scene: one node with its record, which refers to its scan and to a volume for each map."""

import dataclasses
import json
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import numpy as np

from pet_alzheimer.domain.maps import PROJECTIONS, UPTAKE, Z_PROJECTIONS
from pet_alzheimer.domain.record import ResultRecord
from pet_alzheimer.report.report_data import ReportData, SignOff
from pet_alzheimer.space.atlas import MNI_GRID

from .volumes import OUTPUT_MARK, Fingerprint, Node, Scene, add_volume, nodes_of, voxels_of

FORMAT_VERSION = 1
_FORMAT = "PETAlzheimer.ResultFormat"
# The panel asks for a record many times at every change.
_parsed = lru_cache(maxsize=64)(json.loads)
_OWN_GRID = "own-grid"
_SETTINGS_IN_WORDS = {
    "age": "age {:g}",
    "minutes": "{:g} min",
    "input_fwhm": "{:g} mm",
    "masks": "with masks",
    "occlusion": "{} occlusion",
    "aligned": "as it lies",
    "start": "placed by hand",
}


@dataclass(frozen=True)
class StoredResult:
    node: Node

    @classmethod
    def add(cls, scene: Scene, scan: Node, fingerprint: Fingerprint, reply: dict[str, Any], folder: Path) -> Self:
        """From the worker's reply and the files that came with it."""
        node = scene.AddNewNodeByClass("vtkMRMLScriptedModuleNode", scene.GenerateUniqueName("PETAlzheimer result"))
        node.SetNodeReferenceID("scan", scan.GetID())
        result = cls(node)
        result._put("result", reply | {"fingerprint": dataclasses.asdict(fingerprint)})
        # An output that is saved by itself still says what it is.
        marks = {OUTPUT_MARK: "1", "PETAlzheimer.Notice": reply["record"]["notice"]}
        on_atlas = result.template_to_world @ MNI_GRID.voxel_to_ras
        for name in reply["maps"]:
            placing = np.eye(4) if name in (PROJECTIONS, Z_PROJECTIONS) else on_atlas
            volume = add_volume(
                scene, f"{scan.GetName()} {name}", np.load(folder / f"{name}.npy"), placing, marks, hidden=True
            )
            node.SetNodeReferenceID(name, volume.GetID())
        if own := reply.get("own_grid"):
            name = f"{scan.GetName()} heatmap (research use only)"
            volume = add_volume(scene, name, np.load(folder / f"{_OWN_GRID}.npy"), np.array(own["voxel_to_ras"]), marks)
            node.SetNodeReferenceID(_OWN_GRID, volume.GetID())
        # Last, as this is what makes it a result.
        node.SetAttribute(_FORMAT, str(FORMAT_VERSION))
        return result

    @property
    def scan(self) -> Node:
        """None once it has been deleted."""
        return self.node.GetNodeReference("scan")

    @property
    def record(self) -> ResultRecord:
        return self._get("result")["record"]

    @property
    def title(self) -> str:
        record = self.record
        parts = [
            record["tracer"],
            record["model"]["name"] if "model" in record else None,
            f"over {record['reference']}",
            *_settings_in_words(self.options),
        ]
        return ", ".join(filter(None, [*parts, "signed" if self.is_signed else None]))

    @property
    def options(self) -> dict[str, Any]:
        """As they were given."""
        return self._get("result").get("options", {})

    @property
    def settings(self) -> str | None:
        """A digest of them all. Release 0.1 did not note them, so its results are like no other."""
        return self._get("result").get("settings")

    @property
    def acquisition(self) -> dict[str, Any]:
        return self._get("result")["acquisition"]

    @property
    def fingerprint(self) -> Fingerprint:
        """Of the scan, as it was when it was classified."""
        return Fingerprint(**self._get("result")["fingerprint"])

    @property
    def template_to_world(self) -> np.ndarray:
        return np.array(self.record["template_to_scan"])

    @property
    def sign_off(self) -> SignOff:
        return SignOff(**self._get("sign-off"))

    @property
    def is_signed(self) -> bool:
        return self.sign_off != SignOff()

    def sign(self, sign_off: SignOff) -> None:
        self._put("sign-off", dataclasses.asdict(sign_off))

    @property
    def maps(self) -> dict[str, Node]:
        return {name: volume for name in self._get("result")["maps"] if (volume := self.node.GetNodeReference(name))}

    @property
    def is_whole(self) -> bool:
        """A scene can be saved without some of its volumes."""
        maps = self.maps
        return len(maps) == len(self._get("result")["maps"]) and all(each.GetImageData() for each in maps.values())

    @property
    def layers(self) -> dict[str, Node]:
        """The maps that can be laid over the scan; the main heatmap on the scan's own grid, unless that was deleted."""
        layers = {name: each for name, each in self.maps.items() if name not in (UPTAKE, PROJECTIONS, Z_PROJECTIONS)}
        own = self.node.GetNodeReference(_OWN_GRID)
        return layers | ({self._get("result")["own_grid"]["of"]: own} if own else {})

    def report_data(self) -> ReportData:
        maps = {name: voxels_of(volume) for name, volume in self.maps.items()}
        return ReportData(self.record, maps, self.acquisition["identity"], self.sign_off)

    def remove(self) -> None:
        scene = self.node.GetScene()
        volumes = {*self.maps.values(), *self.layers.values()}
        scene.RemoveNode(self.node)
        for volume in volumes:
            remove_with_dependants(scene, volume)

    def _get(self, name: str) -> dict[str, Any]:
        return _parsed(self.node.GetParameter(name) or "{}")

    def _put(self, name: str, value: dict[str, Any]) -> None:
        self.node.SetParameter(name, json.dumps(value))


def _settings_in_words(options: dict[str, Any]) -> list[str]:
    """So that two results of one scan can be told apart."""
    files = [options.get("normals"), options.get("calibration")]
    return [
        *(Path(file).name for file in files if file),
        *(words.format(options[name]) for name, words in _SETTINGS_IN_WORDS.items() if options.get(name)),
        *["no heatmap"] * (not options.get("heatmap", True)),
    ]


def stored_results(scene: Scene) -> list[StoredResult]:
    """Oldest first. Those of a newer release stay in the scene, unread."""
    nodes = nodes_of(scene, "vtkMRMLScriptedModuleNode")
    return [StoredResult(node) for node in nodes if node.GetAttribute(_FORMAT) == str(FORMAT_VERSION)]


def has_newer_results(scene: Scene) -> bool:
    nodes = nodes_of(scene, "vtkMRMLScriptedModuleNode")
    return any(int(node.GetAttribute(_FORMAT) or 0) > FORMAT_VERSION for node in nodes)


def remove_with_dependants(scene: Scene, volume: Node) -> None:
    displays = [volume.GetNthDisplayNode(place) for place in range(volume.GetNumberOfDisplayNodes())]
    tables = [display.GetColorNode() for display in displays if display and display.GetColorNode()]
    for node in [
        volume,
        *displays,
        volume.GetStorageNode(),
        *(each for each in tables if each.GetAttribute(OUTPUT_MARK)),
    ]:
        if node and node.GetScene():
            scene.RemoveNode(node)
