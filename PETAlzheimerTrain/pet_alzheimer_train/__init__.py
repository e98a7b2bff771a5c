"""Training: from a table of labelled scans to a model file and its measured figures."""
