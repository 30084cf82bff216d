"""Chooses what people made from a snapshot, and works out the files that put it into git. No I/O."""
