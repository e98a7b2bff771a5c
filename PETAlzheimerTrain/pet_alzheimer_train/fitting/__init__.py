"""Fitting one network to training and validation scans. Nothing here is ever given a test scan to learn from."""
