"""What a debugger shows of one frame: variables, expressions and instructions."""
