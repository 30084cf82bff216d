"""Who needs an object and who owns it: claim annotations and owner references. No I/O."""
