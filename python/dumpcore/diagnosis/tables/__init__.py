"""What Windows, its runtimes and their debug modes are known to do."""
