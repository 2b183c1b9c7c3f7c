"""Which frame is to blame, and what follows from that: signatures, and how alike two stacks are."""
