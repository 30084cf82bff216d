"""Chooses what people made from a snapshot, and gives it back as they would have written it. No I/O."""
