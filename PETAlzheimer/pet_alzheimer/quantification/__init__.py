"""Measurements that need no model."""
