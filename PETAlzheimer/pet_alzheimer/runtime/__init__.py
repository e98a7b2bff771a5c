"""Errors, files, digests, devices and processes. Nothing here knows about PET."""
