"""Many dumps at once: signatures, buckets, saved runs, comparison, pages and clusters."""
