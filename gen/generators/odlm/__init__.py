"""ODLM."""
