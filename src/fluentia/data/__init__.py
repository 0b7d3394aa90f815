"""Corpora, manifests, and results on disk."""
