"""Where a volume in the scene came from."""

import slicer

from .volumes import Node, Scene, is_input, nodes_of


def source_files(volume: Node) -> list[str]:
    """Their headers state the tracer and the patient, which the node does not keep."""
    database = getattr(slicer, "dicomDatabase", None)
    instances = (volume.GetAttribute("DICOM.instanceUIDs") or "").split()
    if database and (files := [file for file in map(database.fileForInstance, instances) if file]):
        return files
    storage = volume.GetStorageNode()
    if not storage or not storage.GetFileName():
        return []
    others = (storage.GetFullNameFromNthFileName(place) for place in range(storage.GetNumberOfFileNames()))
    return list(dict.fromkeys([storage.GetFullNameFromFileName(), *others]))


def own_anatomy(scene: Scene, scan: Node) -> list[Node]:
    """The CT and MR series of the same DICOM study: no other is known to be this patient's."""
    hierarchy = scene.GetSubjectHierarchyNode()

    def study_of(volume: Node) -> int:
        item = hierarchy.GetItemByDataNode(volume)
        parent = item and hierarchy.GetItemParent(item)
        return parent if parent and hierarchy.IsItemLevel(parent, "Study") else 0

    return [
        volume
        for volume in nodes_of(scene, "vtkMRMLScalarVolumeNode")
        if is_input(volume)
        and volume is not scan
        and study_of(volume) == study_of(scan) != 0
        and hierarchy.GetItemAttribute(hierarchy.GetItemByDataNode(volume), "DICOM.Modality") in ("CT", "MR")
    ]
