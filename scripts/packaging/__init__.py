"""Builds the packages, installs each into a clean environment, and uses it there."""
