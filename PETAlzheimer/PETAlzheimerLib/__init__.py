"""All that touches Slicer. Nothing here imports torch: that runs in a worker process."""
