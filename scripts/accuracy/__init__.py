"""How right the stacks and names are, beside minidump-stackwalk."""
