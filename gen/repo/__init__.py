"""Reads and writes a project's files, and its git repository."""
