"""Builds the extension for Windows on Linux, and runs it in a Windows CPython under Wine."""
