"""Source files: where they lie on this machine, what they say, and whether they match the build."""
