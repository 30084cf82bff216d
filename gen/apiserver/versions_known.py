"""How far the tables of this package reach."""

# The newest release of Kubernetes whose API the tables describe, as major and minor.
NEWEST_KUBERNETES = (1, 37)
