"""Tracers, classes, settings and the result's record, as plain data. Nothing here imports torch."""
