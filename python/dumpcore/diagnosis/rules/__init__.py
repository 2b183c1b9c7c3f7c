"""One kind of finding a file. Each has `find(scene)`, which gives the finding or None."""
