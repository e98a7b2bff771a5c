"""Simulated PET cohorts. Every figure here is an assumption unless a source stands beside it."""
