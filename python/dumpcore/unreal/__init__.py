"""What Unreal Engine's crash data means. `failure`, `stall`, `hang` and `rendering` are rules of the diagnosis."""
