"""Turns results into text, Markdown, JSON and commit messages. No I/O."""
