"""The interfaces: the Python calls, batches, the command line and Slicer's worker."""
