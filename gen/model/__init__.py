"""What an overlay, the lock and the other stored files are. No I/O."""
