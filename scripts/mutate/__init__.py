"""Seeded mutation of the fixtures. docs/limits.md says how to run it."""
