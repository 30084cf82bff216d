"""Runs other programs, so that the user's own logins and settings apply."""
