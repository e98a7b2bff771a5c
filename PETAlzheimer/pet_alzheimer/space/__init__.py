"""From a scan's own space to the MNI template: the atlas, alignment and normalisation."""
