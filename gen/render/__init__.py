"""Turns sources into manifests. It is a pure function of the repository: no cluster, clock or randomness."""
