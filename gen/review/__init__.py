"""Changes and their risks, in words. No I/O."""
