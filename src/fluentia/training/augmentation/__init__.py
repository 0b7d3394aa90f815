"""Altered copies of recordings, which teach a network what must and must not move a score."""
