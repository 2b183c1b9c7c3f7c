"""Development tools: fixtures and benchmarks."""
