"""Sets, changes and drops each field of each built-in kind, and compares `plan` with what the real server then does."""
