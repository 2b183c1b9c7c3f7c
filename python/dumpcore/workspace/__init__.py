"""Guarded changes to a source tree: patches, builds and tests."""
