"""The API server. Nothing here sends anything but GET."""

from gen.cluster.kubeconfig import Target
from gen.cluster.reading import connect

__all__ = ["Target", "connect"]
