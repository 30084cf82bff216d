"""Argo CD and Flux."""
