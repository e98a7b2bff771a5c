"""Grids, transforms and sampling, and the atlas with its regions of interest (ROIs)."""
