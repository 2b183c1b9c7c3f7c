"""Many dumps at once: buckets, saved runs, comparison, pages and clusters."""
