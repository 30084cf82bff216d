"""Reads the API server, or a dump in its place. Nothing here sends anything but GET."""
