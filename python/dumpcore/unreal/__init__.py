"""What Unreal Engine's crash data means. The modules with a `find` are rules of the diagnosis."""
