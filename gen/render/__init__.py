"""Sources in, manifests out. A pure function of the repository: no cluster, clock or randomness."""
