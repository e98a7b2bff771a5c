"""The three views, and the axis of MNI space that each one's slices are stacked along."""

VIEW_AXES = {"axial": 2, "sagittal": 0, "coronal": 1}
