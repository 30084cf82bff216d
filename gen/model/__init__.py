"""The stored formats, and the values that the stages pass to each other. No I/O."""
