"""Secret modes."""
