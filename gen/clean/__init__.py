"""Turns a live object into what its author would have written, and says whether that may go to git. No I/O."""
