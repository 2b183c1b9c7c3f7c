"""What Unreal Engine's crash data means. `failure`, `hang` and `rendering` are rules of the diagnosis."""
