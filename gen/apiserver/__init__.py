"""A model of the API server: what it fills in, keeps, merges and refuses. No I/O."""
