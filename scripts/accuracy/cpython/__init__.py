"""Makes the set of dumps that MSVC-built code is judged on."""
