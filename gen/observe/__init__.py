"""Says what to read from a cluster, and turns what was read into `cluster.lock` and `state/`. No I/O."""
