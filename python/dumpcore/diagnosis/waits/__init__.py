"""What each thread waits for, who holds it, and the cycles that this makes."""
